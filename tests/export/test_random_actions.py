"""Random actions in the browser, against a case that Python keeps beside it."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import ward
from browsing import click, give, save
from cwcf.cli import main
from cwcf.export.formats import export
from service import serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]
VALUES = {
    ward.FEVER: ["39", "38.5", "38", "40", "37"],
    ward.PAIN: ward.PAINS,
    ward.SMOKER: ["0", "1"],
    **{name: ["0.5", "1.2", "2.5", "<2"] for name in (ward.IRON, ward.SUGAR, ward.SCAN)},
}
ACTIONS = ["answer"] * 6 + ["correct"] * 3 + ["back", "move", "move", "move", "new"]


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """The model's file, and the addresses of its two pages."""
    folder = tmp_path_factory.mktemp("actions")
    export(ward.in_own_words(), folder / "ward.html", "Ward")
    ward.in_own_words().save(folder / "ward.cwcf")
    with serving(folder / "ward.cwcf") as service:
        yield folder / "ward.cwcf", [(folder / "ward.html").as_uri(), service.address]


def shown(name, question=False):
    wording = ward.in_own_words().wording
    feature = wording.schema.features.index(name)
    return (question and wording.words(feature).question) or wording.name(feature)


def enter(page, values):
    """None cannot be had."""
    ticks = {None: "Cannot be had", "Pending": "Pending"}
    give(page, {shown(name, own not in ticks): ticks.get(own, own) for name, own in values.items()})


def replayed(history):
    """A Python case after the same answers and corrections."""
    case = ward.in_own_words().new_case()
    for action, values in history:
        if action == "answer":
            case.ask_all()
        for name, value in values.items():
            if value != "Pending":
                (case.tell if action == "answer" else case.correct)(name, value)
    return case


def assert_alike(page, case):
    asked = case.ask_all()
    expect(page.locator("#step")).to_have_attribute("aria-busy", "false")
    on_page = page.evaluate(
        """() => [".field > label", "#reason li", ".aside span > bdi", "#bill"].map(
          (part) => [...document.querySelectorAll(part)].map((own) => own.textContent))"""
    )
    assert sorted(on_page[0]) == sorted(shown(name, question=True) for name in asked)
    assert on_page[1] == case.reason().lines and on_page[2] == list(map(shown, case.set_aside))
    assert on_page[3][0].startswith(f"Spent: {case.spent:.10g}.") and case.waits <= 1
    assert on_page[3][0].endswith(f"Waits: {case.waits}.")


@pytest.mark.parametrize("seed", range(4))
def test_a_case_is_the_same_wherever_it_is_taken_up(seed, places, page, tmp_path, capsys):
    random, (model_file, addresses) = np.random.default_rng(seed), places
    history, steps_back = [], 0
    has_drafts = False  # Back leaves the fields filled, and saving would enter them
    page.goto(addresses[seed % 2])

    def draw(name):
        return None if random.random() < 0.1 else str(random.choice(VALUES[name]))

    for action in random.choice(ACTIONS, 30):
        case = replayed(history)
        told = [*case.bought, *case.unavailable]
        if action == "answer" and (asked := case.ask_all()):
            values = {name: draw(name) for name in asked}
            values |= {name: "Pending" for name in case.pending if random.random() < 0.3}
            enter(page, values)
            history, steps_back = [*history, ("answer", values)], steps_back + 1
        elif action == "correct" and told:
            click(page, f"Correct {shown(name := str(random.choice(told)))}")
            enter(page, values := {name: draw(name)})
            history, steps_back = [*history, ("correct", values)], steps_back + 1
        elif action == "back" and steps_back:
            click(page, "Back")
            history, steps_back, has_drafts = history[:-1], steps_back - 1, True
        elif action == "new":
            click(page, "New case")
            history, steps_back, has_drafts = [], 0, False
        elif action == "move" and not has_drafts:
            opened = ward.in_own_words().open_case(path := save(page, tmp_path))
            assert main(["next", str(model_file), str(path)]) == 0
            row = capsys.readouterr().out.splitlines()[1].split(",")
            assert (row[0], float(row[4]), int(row[5])) == (
                opened.name,
                pytest.approx(case.spent),
                case.waits,
            )
            assert bool(row[3]) == (not replayed(history).ask_all()) and row[3] in ("", case.label)
            opened.save(path)
            page.goto(str(random.choice(addresses)))
            expect(page.locator("#spent")).to_have_text("0")
            page.locator("#file").set_input_files(path)
            expect(page.locator("#name")).to_have_value(json.loads(path.read_text())["name"])
            steps_back = 0
        assert page.locator("#back").is_visible() == bool(steps_back)
        assert_alike(page, replayed(history))
