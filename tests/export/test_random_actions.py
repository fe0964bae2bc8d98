"""Random actions in the browser, against the limits and a case that Python keeps too."""

import json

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


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """The model's file, and the addresses of its two pages."""
    folder = tmp_path_factory.mktemp("actions")
    export(ward.limited(), folder / "ward.html", "Ward")
    ward.limited().save(folder / "ward.cwcf")
    with serving(folder / "ward.cwcf") as service:
        yield folder / "ward.cwcf", [(folder / "ward.html").as_uri(), service.address]


def shown(name, question=False):
    wording = ward.limited().wording
    feature = wording.schema.features.index(name)
    return (question and wording.words(feature).question) or wording.name(feature)


def enter(page, values):
    """None cannot be had."""
    ticks = {None: "Cannot be had", "Pending": "Pending"}
    give(page, {shown(name, own not in ticks): ticks.get(own, own) for name, own in values.items()})


def seen(page):
    expect(page.locator("#step")).to_have_attribute("aria-busy", "false")
    return dict(zip(PARTS, page.evaluate(TEXTS, list(PARTS.values())), strict=True))


def assert_alike(on_page, case):
    passed, asked = case.passed_limits, case.ask_all()
    assert sorted(on_page["asked"]) == sorted(shown(name, question=True) for name in asked)
    assert on_page["reason"] == case.reason().lines
    assert sorted(on_page["aside"]) == sorted(map(shown, case.set_aside))
    assert on_page["bill"][0].startswith(f"Spent: {case.spent:.10g} of a budget of 15.")
    assert on_page["bill"][0].endswith(f"Waits: {case.waits} of at most 1.")
    assert on_page["notices"][: len(passed)] == passed
    assert asked or on_page["lead"][0].endswith(case.why_it_stops)


def take(page, walk, action, values):
    """Takes a step on the page and in Python, where `Walk` checks it against the limits."""
    if action != "answer":
        click(page, f"Correct {shown(*values)}")
    if action == "remove":
        click(page, "Remove it")
    else:
        enter(page, values)
    if refusal := walk.take(action, values):
        assert seen(page)["complaints"][0].startswith(refusal)
        click(page, "Cancel")
        click(page, f"Discard {shown(*values)}")
    return not refusal


def move(page, walk, places, random, folder, capsys):
    """Saves the case, takes it up on the command line, and opens it on either page."""
    (model_file, addresses), case = places, walk.case()
    opened = walk.model.open_case(path := save(page, folder))
    expect(page.locator("#saved")).to_contain_text(path.name)
    assert main(["next", str(model_file), str(path)]) == 0
    name, _, _, label, spent, waits, *_ = capsys.readouterr().out.splitlines()[1].split(",")
    assert (name, float(spent), int(waits)) == (opened.name, pytest.approx(case.spent), case.waits)
    assert label == ("" if case.ask_all() else case.label)
    if "drafts" not in json.loads(path.read_text()):
        opened.save(path)
    questions = len(page.questions)
    page.goto(str(random.choice(addresses)))
    assert len(page.questions) == questions  # saved means saved
    seen(page)
    page.locator("#file").set_input_files(path)
    expect(page.locator("#name")).to_have_value(opened.name)


@pytest.mark.parametrize("seed", range(4))
def test_a_case_keeps_its_limits_and_its_typing_wherever_it_goes(
    seed, places, page, tmp_path, capsys
):
    random, walk = np.random.default_rng(seed), Walk(ward.limited(), OPENINGS[seed])
    steps_back, is_saved, typed = 0, True, {}  # `typed` holds the corrections that were left open
    has_open_drafts = False  # Back leaves the fields filled, and saving would enter them
    page.goto(places[1][seed % 2])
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
        assert_alike(on_page := seen(page), walk.case())
        assert bool(on_page["back"]) == bool(steps_back)
        for name, text in typed.items():
            if shown(name) in on_page["asked"]:
                expect(field(page, shown(name))).to_have_value(text)
            else:
                assert f"{shown(name)}: {text}" in on_page["drafts"]
