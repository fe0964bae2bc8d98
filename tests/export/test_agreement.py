"""What is exported gives the model's answers, on random rows with thresholds and holes."""

import json
from datetime import date
from functools import partial
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import ward
from benchmarks.sweep.routes import by_the_manual
from cwcf.export.formats import export
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps
from readers import WALK
from ward import FEVER, IRON

ROOT = Path(__file__).parents[2]
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),  # random rows look shifted
]

MODELS = {f"protocol, {each}": partial(ward.fitted, "protocol", each) for each in ward.TERMS}
MODELS |= {f"panel, {each}": partial(ward.fitted, "panel", each) for each in ("plain", "rules")}
MODELS |= {
    "own words": ward.in_own_words,
    "scorecard": partial(ward.scorecard, 3),
    "running score": lambda: ward.under(ward.running_score(3), budget=4),
    "written": ward.written,
    "limited": ward.limited,
    "by hand": ward.by_hand,
    "conditions": ward.with_conditions,
    "bands": ward.scorecards_by_band,
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


def in_days(row):
    seen = row[ward.SEEN]
    return row | {ward.SEEN: seen and (date.fromisoformat(seen) - date(1970, 1, 1)).days}


def test_the_manuals_evaluator_gives_the_models_answers(model, tmp_path):
    export(model, tmp_path / "m.json", "")
    document = json.loads((tmp_path / "m.json").read_text("utf-8"))
    jsonschema.validate(document, json.loads((ROOT / "cwcf/export/schema.json").read_text()))
    rows = ward.random_rows(model, 10_000)
    answers = [by_the_manual(document, in_days(row))[0] for row in rows]
    assert answers == model.acquire(rows).label.tolist() and len(set(answers)) > 1


def test_the_page_gives_the_models_answers_bills_and_waits(model, page, tmp_path):
    export(model, tmp_path / "m.html", "", hints=False)
    page.goto((tmp_path / "m.html").as_uri())
    in_full = model in (ward.fitted("protocol"), ward.scorecard(3))
    rows = ward.random_rows(model, 10_000 if in_full else 1000)
    labels, _, spent, waits = zip(*json.loads(page.evaluate(WALK, json.dumps(rows))), strict=True)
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
        if len(cases) % 2:
            names = random.permutation(list(row)).tolist()
            case["rounds"], case["waited"] = [names[:2], names[2:3], names[3:6]], names[1::3]
        for name in {FEVER, IRON} & case["bought"].keys() if len(cases) % 3 == 0 else ():
            case["bought"][name] = f"{random.choice(['<', '>=', '≤'])}{round(row[name], 1) + 0.0:g}"
        cases.append(case)
    steps = Steps(model)
    for case, step in zip(cases, page.evaluate("(all) => all.map(nextStep)", cases), strict=True):
        served = steps.after(read_request(json.dumps(case).encode(), model))
        for key in ("spent", "ordered", "price", "proba"):
            assert step.pop(key) == pytest.approx(served.pop(key)), case
        assert step == served, case
