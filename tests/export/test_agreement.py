"""What is exported gives the model's answers, on random rows with thresholds and holes."""

import json
import re
from datetime import date
from functools import partial
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import ward
from cwcf.export.flowchart.steps import first_box
from cwcf.export.formats import export
from cwcf.serve.requests import read_entries
from cwcf.serve.steps import Steps

ROOT = Path(__file__).parents[2]
pytestmark = [
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),  # random rows look shifted
]

# Takes each row through the page's own steps, as a person would who answers what is asked.
WALK = """(text) => JSON.stringify(JSON.parse(text).map((row) => {
  const told = { bought: {}, unavailable: [] };
  for (;;) {
    const { next, label, spent, waits } = nextStep(told);
    if (label !== null) return [label, spent, waits];
    for (const name of next) {
      if (row[name] === null) told.unavailable.push(name);
      else told.bought[name] = row[name];
    }
  }
}))"""


MODELS = {f"protocol, {each}": partial(ward.fitted, "protocol", each) for each in ward.TERMS}
MODELS |= {f"panel, {each}": partial(ward.fitted, "panel", each) for each in ("plain", "rules")}
MODELS |= {"scorecard": partial(ward.scorecard, 3), "by hand": ward.by_hand}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


def in_days(row):
    seen = row[ward.SEEN]
    return row | {ward.SEEN: seen and (date.fromisoformat(seen) - date(1970, 1, 1)).days}


def test_the_manuals_evaluator_gives_the_models_answers(model, tmp_path):
    manual = (ROOT / "docs/handing-over.md").read_text("utf-8")
    [source] = re.findall(r"```python\n(.*?)```", manual, re.S)
    assert len([line for line in source.splitlines() if line]) <= 20
    exec(source, names := {})
    export(model, tmp_path / "m.json", "")
    document = json.loads((tmp_path / "m.json").read_text("utf-8"))
    jsonschema.validate(document, json.loads((ROOT / "cwcf/export/schema.json").read_text()))
    rows = ward.random_rows(model, 10_000)
    answers = [names["answer"](document, in_days(row)) for row in rows]
    assert answers == model.acquire(rows).label.tolist() and len(set(answers)) > 1


def test_the_page_gives_the_models_answers_bills_and_waits(model, page, tmp_path):
    export(model, tmp_path / "m.html", "")
    page.goto((tmp_path / "m.html").as_uri())
    in_full = model in (ward.fitted("protocol"), ward.scorecard(3))
    rows = ward.random_rows(model, 10_000 if in_full else 1000)
    labels, spent, waits = zip(*json.loads(page.evaluate(WALK, json.dumps(rows))), strict=True)
    expected = model.acquire(rows)
    assert list(labels) == expected.label.tolist() and list(waits) == expected.waits.tolist()
    assert spent == pytest.approx(expected.spent)


def test_both_pages_take_up_any_case_alike(model, page, tmp_path):
    """Corrections leave cases that no walk would: results in any mix, asked for or not."""
    export(model, tmp_path / "m.html", "")
    page.goto((tmp_path / "m.html").as_uri())
    random, cases = np.random.default_rng(2), []
    for row in ward.random_rows(model, 100):
        case = {"known": {}, "bought": {}, "unavailable": [], "pending": []}
        for name, value in row.items():
            status = random.choice(["known", "bought", "pending", ""], p=[0.1, 0.4, 0.05, 0.45])
            if status in ("known", "bought") and value is not None:
                case[status][name] = value
            elif status:
                case["pending" if status == "pending" else "unavailable"].append(name)
        cases.append(case)
    steps = Steps(model)
    for case, step in zip(cases, page.evaluate("(all) => all.map(nextStep)", cases), strict=True):
        served = steps.after(read_entries(json.dumps(case).encode(), model.schema))
        for key in ("spent", "price", "proba"):
            assert step.pop(key) == pytest.approx(served.pop(key)), case
        assert step == served, case


def is_result(words, value):
    """Reads an arrow's words as a person would."""
    if value is None or words in ("cannot be had", "in hand"):
        return words == ("cannot be had" if value is None else "in hand")
    if value in ward.PAINS:
        return value in re.split(", | or ", words)
    if words in ("0 (no)", "1 (yes)"):
        return value == int(words[0])
    ends = dict(re.findall(r"(above|at most) (.+?)(?: and |$)", words))
    ends = {word: type(value)(end) for word, end in ends.items()}  # ISO dates sort as text
    return ("above" not in ends or value > ends["above"]) and value <= ends.get("at most", value)


@pytest.mark.parametrize("terms", ["plain", "budget", "one wait", "refer", "bundle"])
def test_following_the_flowcharts_words_gives_the_models_answers(terms):
    model = ward.fitted("protocol", terms)
    start, rows, answers = first_box(model), ward.random_rows(model, 2000), []
    for row in rows:
        box = start
        while box.branches:
            [box] = (each.box for each in box.branches if is_result(each.result, row[each.subject]))
        answers.append(box.lines[0].text)
    assert answers == model.acquire(rows).label.tolist()


@pytest.mark.parametrize("classes", [2, 3])
def test_adding_up_the_flowcharts_points_gives_the_models_answers(classes):
    model = ward.scorecard(classes)
    start, rows, answers = first_box(model), ward.random_rows(model, 2000), []
    for row in rows:
        box, sums = start, 0
        while not (heading := box.lines[0].text).startswith("Add up"):
            *results, onward = box.branches
            if results and (value := row[heading.removeprefix("Points for ")]) is not None:
                [text] = (
                    each.box.lines[0].text for each in results if is_result(each.result, value)
                )
                sums += np.array(re.findall(r"[+-]\d+", text), float)
            box = onward.box
        if classes == 2:
            [end] = (each for each in box.branches if is_result(each.result, float(np.sum(sums))))
        else:
            head_starts = np.array(re.findall(r"[+-]\d+\.\d+", box.lines[1].text), float)
            end = box.branches[np.argmax(sums + head_starts)]
        answers.append(end.box.lines[0].text)
    assert answers == model.acquire(rows).label.tolist()
