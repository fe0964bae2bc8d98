"""Random actions in the browser, against the limits and a case that Python keeps too."""

import csv
import json
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from playwright.sync_api import expect

import ward
from browsing import click, field, give, save
from corrections import OPENINGS, VALUES, Walk
from cwcf.cli import main
from cwcf.export.formats import export
from service import serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]
ACTIONS = ["step"] * 10 + ["type"] * 2 + ["back", "back", "move", "move", "new"]
PARTS = {
    "asked": ".field > label",
    "reason": "#why li",
    "aside": ".aside span > bdi",
    "bill": "#bill",
    "lead": "#price",
    "notices": "#warnings p",
    "complaints": ".complaint",
    "drafts": "#drafts span",
    "back": "#back:not([hidden])",
}
TEXTS = """(parts) =>
  parts.map((part) => [...document.querySelectorAll(part)].map((it) => it.textContent))"""


MODELS = {
    "protocol": ward.limited,
    "running score": lambda: ward.under(ward.running_score(3), budget=5.2, max_waits=1),
    "numeric score": ward.estimate,
}


@pytest.fixture(scope="module")
def places(request, tmp_path_factory):
    """The model, its file, and the addresses of its pages. Only the protocol is also served."""
    folder, model = tmp_path_factory.mktemp("actions"), MODELS[request.param]()
    export(model, folder / "ward.html", "Ward")
    model.save(path := folder / "ward.cwcf")
    with serving(path) if request.param == "protocol" else nullcontext() as service:
        exported = (folder / "ward.html").as_uri()
        yield model, path, [exported, service.address if service else exported]


def named(model, name, question=False):
    wording = model.wording
    feature = wording.schema.features.index(name)
    return (question and wording.words(feature).question) or wording.name(feature)


def enter(page, model, values):
    """None cannot be had."""
    ticks, shown = {None: "Cannot be had", "Pending": "Pending"}, partial(named, model)
    give(page, {shown(name, own not in ticks): ticks.get(own, own) for name, own in values.items()})


def seen(page):
    expect(page.locator("#step")).to_have_attribute("aria-busy", "false")
    return dict(zip(PARTS, page.evaluate(TEXTS, list(PARTS.values())), strict=True))


def assert_alike(on_page, walk):
    case, shown, budget = walk.case(), partial(named, walk.model), walk.model.terms.budget
    passed, asked = case.passed_limits, case.ask_all()
    assert sorted(on_page["asked"]) == sorted(shown(name, question=True) for name in asked)
    assert on_page["reason"] == case.reason().lines
    assert sorted(on_page["aside"]) == sorted(map(shown, case.set_aside))
    assert on_page["bill"][0].startswith(f"Spent: {case.spent:.10g} of a budget of {budget:g}.")
    assert on_page["bill"][0].endswith(f"Waits: {case.waits} of at most 1.")
    assert on_page["notices"][: len(passed)] == passed
    assert asked or on_page["lead"][0].endswith(case.why_it_stops)


def take(page, walk, action, values):
    """Takes a step on the page and in Python, where `Walk` checks it against the limits."""
    shown = partial(named, walk.model)
    if action != "answer":
        click(page, f"Correct {shown(*values)}")
    if action == "remove":
        click(page, "Remove it")
    else:
        enter(page, walk.model, values)
    if refusal := walk.take(action, values):
        assert seen(page)["complaints"][0].startswith(refusal)
        click(page, "Cancel")
        click(page, f"Discard {shown(*values)}")
    return not refusal


def move(page, walk, places, random, folder, capsys):
    """Saves the case, takes it up on the command line, and opens it on either page."""
    (_, model_file, addresses), case = places, walk.case()
    opened = walk.model.open_case(path := save(page, folder))
    expect(page.locator("#saved")).to_contain_text(path.name)
    assert main(["next", str(model_file), str(path)]) == 0
    [row] = csv.DictReader(capsys.readouterr().out.splitlines())
    assert (row["case"], int(row["waits"])) == (opened.name, case.waits)
    assert float(row["spent"]) == pytest.approx(case.spent)
    answer = row["value" if case.estimate else "label"]
    if case.ask_all():
        assert not answer
    else:
        assert (float(answer) if case.estimate else answer) == pytest.approx(case.label, abs=1e-4)
    if "drafts" not in json.loads(path.read_text()):
        opened.save(path)
    questions = len(page.questions)
    page.goto(str(random.choice(addresses)))
    assert len(page.questions) == questions  # saved means saved
    seen(page)
    page.locator("#file").set_input_files(path)
    expect(page.locator("#name")).to_have_value(opened.name)


@pytest.mark.parametrize(
    ("places", "seed"),
    [*(("protocol", seed) for seed in range(4)), ("running score", 4), ("numeric score", 5)],
    indirect=["places"],
    scope="module",
)
def test_a_case_keeps_its_limits_and_its_typing_wherever_it_goes(
    seed, places, page, tmp_path, capsys
):
    model, _, addresses = places
    random, shown = np.random.default_rng(seed), partial(named, model)
    walk = Walk(model, OPENINGS[seed] if seed < len(OPENINGS) else [])
    steps_back, is_saved, typed = 0, True, {}  # `typed` holds the corrections that were left open
    has_open_drafts = False  # Back leaves the fields filled, and saving would enter them
    page.goto(addresses[seed % 2])
    for number, action in enumerate(random.choice(ACTIONS, 30)):
        if action == "step" and (step := walk.draw(random)):
            if take(page, walk, *step):
                steps_back, is_saved = steps_back + 1, False
            if step[0] != "remove":
                typed = {name: text for name, text in typed.items() if name not in step[1]}
        elif action == "type" and (names := [f for f in walk.case().bought if "<2" in VALUES[f]]):
            click(page, f"Correct {shown(name := str(random.choice(names)))}")
            page.keyboard.type(text := f"7.{number}1")
            click(page, "Cancel")
            typed, is_saved = typed | {name: text}, False
        elif action == "back" and steps_back:
            click(page, "Back")
            walk.files.pop()
            steps_back, has_open_drafts, is_saved = steps_back - 1, True, None
        elif action == "new":
            questions = len(page.questions)
            click(page, "New case")
            assert is_saved is None or len(page.questions) == questions + (not is_saved)
            walk.files, steps_back, has_open_drafts, is_saved, typed = [], 0, False, True, {}
        elif action == "move" and not has_open_drafts and not typed.keys() & walk.case().pending:
            move(page, walk, places, random, tmp_path, capsys)
            steps_back, is_saved = 0, True
        assert_alike(on_page := seen(page), walk)
        assert bool(on_page["back"]) == bool(steps_back)
        for name, text in typed.items():
            if shown(name) in on_page["asked"]:
                expect(field(page, shown(name))).to_have_value(text)
            else:
                assert f"{shown(name)}: {text}" in on_page["drafts"]
