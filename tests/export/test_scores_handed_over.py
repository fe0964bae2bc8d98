"""A model of a score on the page, in the service, as JSON and on paper."""

import json
import re
from datetime import date
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

import cwcf
import ward
from benchmarks.sweep.routes import by_the_manual
from corrections import Walk
from cwcf.core.evaluator import replay
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from cwcf.export.reading import read_export
from cwcf.plans.steps import Add
from cwcf.plans.working_in import worked_in
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps
from made_up_scores import fitted, table

SCHEMA = Path(__file__).parents[2] / "cwcf/export/schema.json"
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("scores")]


@pytest.fixture(params=["running_score", "protocol"])
def model(request):
    return fitted(request.param).model_


def rows_with_holes(count):
    X = table(count, 101)[0]
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.2)


def test_the_json_gives_the_models_estimates_and_intervals(model, tmp_path):
    export(model, tmp_path / "m.json", "")
    jsonschema.validate(
        json.loads((tmp_path / "m.json").read_text("utf-8")), json.loads(SCHEMA.read_text("utf-8"))
    )
    _, plan, terms = read_export(tmp_path / "m.json")
    x = model.encode(rows_with_holes(300))
    expected = model.target.fields(*[getattr(model.replay(x), own) for own in ("label", "proba")])
    for own in (plan, worked_in(plan, terms)):
        outcome = replay(own, terms, x)
        low, high = terms.loss.interval(outcome.label, terms.loss.moments(outcome.proba)[1])
        assert np.allclose([outcome.label, low, high], list(expected.values()))


@pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")  # the training rows had no holes
def test_the_manuals_evaluator_gives_the_models_estimates(model, tmp_path):
    export(model, tmp_path / "m.json", "")
    document, X = json.loads((tmp_path / "m.json").read_text("utf-8")), rows_with_holes(300)
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    values, _, bills, _ = zip(*(by_the_manual(document, row) for row in rows), strict=True)
    expected = model.acquire(X)
    assert values == pytest.approx(expected.value) and bills == pytest.approx(expected.spent)
    assert len(set(values)) > 3


def test_the_page_and_the_service_take_the_same_steps(model, page, tmp_path):
    export(model, tmp_path / "m.html", "")
    page.goto((tmp_path / "m.html").as_uri())
    steps, random = Steps(model), np.random.default_rng(1)
    for row in rows_with_holes(40).to_dict("records"):
        told = {name: own for name, own in row.items() if random.random() < 0.85}
        bought = {name: own for name, own in told.items() if own == own}
        case = {"bought": bought, "unavailable": [name for name in told if name not in bought]}
        served, shown = (
            steps.after(read_request(json.dumps(case).encode(), model)),
            page.evaluate("nextStep", case),
        )
        assert shown["estimate"] == pytest.approx(served["estimate"])
        assert shown["label"] == pytest.approx(served["label"]) and served["proba"] == {}
        assert [shown[key] for key in ("next", "reason")] == [served["next"], served["reason"]]


def test_the_text_and_the_chart_give_estimates_with_intervals(model, tmp_path):
    export(model, tmp_path / "m.svg", "")
    for text in (model.describe(), (tmp_path / "m.svg").read_text("utf-8")):
        assert "90% interval" in text
        # No answer is a stratum's name, though an interval may happen to read like one.
        assert model.classes[1] not in re.sub(r"90% interval \S+ to [-\d.]+", "", text)


def sheets_of(model):
    """The rows of each worksheet."""
    start = chart_of(model, "").start
    boxes = [own.box.target for own in start.branches if own.box.target] or [start]
    return [[row for block in box.worksheet.blocks for row in block] for box in boxes]


def test_each_worksheets_example_multiplies_and_ends_in_its_estimate():
    by_stake = sheets_of(ward.estimate("amount"))
    assert len(by_stake) > 1
    for rows in [*sheets_of(fitted("running_score").model_), *by_stake]:
        assert_the_example_adds_up(rows)


def test_a_date_is_counted_from_a_month_nearby():
    model = ward.estimate()
    pattern = r"days since (\S+) \(negative if before\) times: (\S+)\s+then, for any date.*: (\S+)"
    since, slope, rest = re.search(pattern, model.describe()).groups()
    assert "2024-01-01" <= since <= "2024-03-01"
    place = model.features.index(ward.SEEN)
    [step] = (own for own in model.plan.steps if isinstance(own, Add) and own.feature == place)
    days = (date(2024, 3, 15) - date.fromisoformat(since)).days
    assert days * float(slope) + float(rest) == pytest.approx(19797 * step.slope)


def test_the_example_skips_a_test_that_the_budget_does_not_allow():
    [rows] = sheets_of(model := ward.under(ward.running_score(3), budget=5.2))
    examples = [row.example for row in rows if row.kind == "band" and row.example]
    assert model.terms.bill(model.mask([ward.FEVER, ward.PAIN, ward.IRON])) > 5.2
    assert len(examples) == 3 and examples[-1] == "skipped"


def test_the_reason_lists_the_results_that_an_estimate_rests_on():
    case = fitted("running_score").model_.new_case(bought={"a": 2, "b": None, "idle": 1})
    while name := case.ask():
        case.tell(name, {"c": 0.25, "ward": "x"}[name])
    assert case.reason().lines[1:] == [
        "The results that led here: a is 2; c is 0.25; ward is x.",
        "Could not be had: b.",
    ]


def assert_the_example_adds_up(rows):
    assert all(float(row.example or 1) for row in rows if row.lines[0].text == "its value times")
    [*_, worked] = (row.points[0].replace("\u2212", "-") for row in rows if row.kind == "worked")
    [end] = (row for row in rows if row.example.startswith("gives "))
    text = end.outcome[0].text
    slope, rest = text.split("the sum") if "the sum" in text else ("0", text)
    by_hand = float(slope.strip(" \u00d7") or 1) * float(worked) + float(rest.replace(" ", "") or 0)
    assert float(end.example[6:]) == pytest.approx(by_hand, abs=0.02)


@pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
def test_no_correction_of_a_score_breaks_its_budget(model):
    for seed in range(3):
        walk, random = Walk(ward.under(model, budget=2), []), np.random.default_rng(seed)
        for _ in range(10):
            walk.take(*walk.draw(random))


def test_the_page_knows_that_a_test_which_does_not_apply_adds_no_doubt(page, tmp_path):
    X, y = table(500)
    X["b"] = X.b.where(X.ward == "x")
    prices = pd.DataFrame(
        {"feature": X.columns, "price": 1, "requires": ["", "ward=x", "", "", ""]}
    )
    estimator = cwcf.CostAwareRegressor(prices, 50, method="running_score")
    model = estimator.fit(X, y - 2 * table(500)[0].b * X.b.isna()).model_
    export(model, tmp_path / "m.html", "")
    page.goto((tmp_path / "m.html").as_uri())
    case = {"a": 1.0, "c": 0.0, "idle": 0.0, "ward": "y"}
    shown = page.evaluate("nextStep", {"bought": case})["estimate"]
    assert list(shown.values()) == pytest.approx([3, 3 - 0.82, 3 + 0.82], abs=0.2)
