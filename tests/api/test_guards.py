"""Warnings about rows that are unlike those of training, and silence about ordinary ones."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.files.tables.schema import Schema
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from toys import clinic

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::cwcf.CwcfWarning")]
FIXTURES = Path(__file__).parent.parent / "fixtures"
X, Y = clinic(2000, seed=5)


@pytest.fixture(params=["saved", "frozen"])
def model(request, each_model, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        each_model.save(tmp_path / "model.cwcf", frozen=request.param == "frozen")
    return cwcf.Model.load(tmp_path / "model.cwcf")


def said(action, *arguments, **keywords):
    """The warnings of a result, which must be the ones that were raised."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = action(*arguments, **keywords)
    assert [str(each.message) for each in caught] == result.warnings
    assert all(each.category is cwcf.CwcfWarning for each in caught)
    return "\n".join(result.warnings)


def test_ordinary_rows_get_no_warning(model):
    for rows in (X, X[:1], X[:25], X[100:400]):
        assert not model.acquire(rows).warnings
    assert not model.acquire(X, known=X.columns).warnings
    assert not model.next_steps(X).warnings
    assert not any(model.new_case(row).warnings for row in X[:300].to_dict("records"))


def test_a_wrong_unit_is_named_with_its_range_in_every_way_of_use(model):
    # The blood tests and the scan are nearly as good a buy, so the processor can tip a panel.
    bought = pd.DataFrame(model.acquire(X).bought, columns=X.columns)
    name = bought[["sugar", "scan"]].mean().idxmax()
    wrong, (low, high) = X.assign(**{name: X[name] * 1000}), model.ranges[name]
    expected = f"far outside its training range of {low:g} to {high:g}"
    case = model.new_case()
    for text in [
        said(model.acquire, wrong),
        said(model.acquire_lazily, X.index, lambda feature, rows: wrong.loc[rows, feature]),
        said(model.next_steps, wrong),
        said(model.new_case, known={name: 900}),
        said(model.new_case, bought={name: 900}),
        said(lambda: case.tell(name, 900) or case),
    ]:
        assert [each for each in X if repr(each) in text] == [name] and expected in text
    assert case.bought == {name: 900}


def test_ranges_cover_the_training_values_without_repeating_them(clinic_model):
    trained_on, ranges = clinic(600)[0], clinic_model.model_.ranges
    assert list(ranges) == ["age", "größe", "iron", "sugar", "scan"]
    for name, (low, high) in ranges.items():
        least, most = trained_on[name].min(), trained_on[name].max()
        assert low < least and most < high and high - low < 1.4 * (most - least)
    assert ranges["größe"] == tuple(map(round, ranges["größe"]))


def test_only_what_the_policy_saw_or_was_given_is_judged(clinic_model):
    dear = clinic_model.with_terms(budget=20)  # the scan costs 30
    rows = X.assign(scan=X.scan * 1000)
    assert not dear.acquire(rows).warnings
    assert "'scan'" in said(dear.acquire, rows, known=["scan"])


def test_one_wild_value_is_found_in_a_batch(model):
    rows = X.assign(age=np.where(X.index == 7, 5400, X.age))
    assert "1 of the 2,000 values of 'age', such as 5400" in said(model.acquire, rows, ["age"])


@pytest.mark.parametrize(
    ("name", "column"),
    [("age", X.age + 15), ("age", 50), ("sugar", X.sugar / 1000), ("pain", "high")],
)
def test_a_shift_within_the_range_is_named(model, name, column):
    text = said(model.acquire, X.assign(**{name: column})[:300], known=[name])
    assert f"{name!r} has shifted" in text and "far outside" not in text


def test_shifted_answers_are_named(model):
    assert "of these rows get 'ill'" in said(model.acquire, X[Y == "ill"])


def test_answers_are_compared_with_those_under_the_same_terms(clinic_models):
    blind = clinic_models("lookahead").with_terms(prices=1, budget=0)
    assert set(blind.predict(X)) == {"well"}
    assert set(blind.acquire(X, known=["scan"]).label) == {"ill", "well"}


def test_values_that_a_policy_picks_out_are_no_shift():
    schema, random = Schema(["a"], [None]), np.random.default_rng(0)
    guard, x = DriftMonitor.of(random.normal(size=(2000, 1)), schema), random.normal(size=(5000, 1))
    assert guard.about_batch(x, x > 1, schema) == []
    assert "'a' has shifted" in guard.about_batch(x + 1, x > 0, schema)[0]


def test_a_skewed_measurement_in_too_large_a_unit():
    schema = Schema(["a"], [None])
    ranges = DriftMonitor.of(np.geomspace(0.5, 500, 1000)[:, None], schema).ranges
    assert "range of 0.2 to 520" in ranges.about_value(0, 0.005, schema)
    assert [ranges.about_value(0, each, schema) for each in (0.2, 600, np.nan)] == [None] * 3


@pytest.mark.parametrize("name", ["cost_aware", "missing_value"])
def test_format_1_is_guarded_too(name):
    old = cwcf.load(FIXTURES / f"format_1_{name}.cwcf")
    rows = pd.read_csv(FIXTURES / "format_1_rows.csv")
    old.predict(rows)
    with pytest.warns(cwcf.CwcfWarning, match="'age'.*far outside"):
        old.predict(rows.assign(age=rows.age * 365))
