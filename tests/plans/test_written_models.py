"""A written protocol as a model: completed, saved, exported and fitted again."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import cwcf
from benchmarks.sweep.routes import by_the_manual
from cwcf.core.conditions import Bound, Values
from cwcf.core.rows import Rows
from cwcf.export.document import document
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from cwcf.fit.written import grown_for, protocol_model
from cwcf.plans.written.source import read_protocol
from random_terms import rows_with_holes, table, under_random_terms
from readers import boxes, follow_chart

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")]
PRICES = pd.DataFrame(
    {
        "feature": ["age", "lab", "scan", "proxy", "site"],
        "price": [1, 5, 20, 3, 0],
        "delayed": [False, True, True, False, False],
    }
)


def patients(count, seed):
    """Over 60 a patient is ill if the scan is above 0, and `proxy` is a blurred copy of it."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(count, 2)).round(2), columns=["lab", "scan"])
    X.insert(0, "age", random.integers(30, 90, count))
    X["proxy"] = (X["scan"] + random.normal(size=count)).round(2)
    X["site"] = np.where(np.arange(count) < 2, ["isle", "moor"] * (count // 2), "town")
    return X, np.where((X["age"] > 60) & (X["scan"] > 0), "ill", "well")


X, Y = patients(500, 0)
NEW, TRUTH = patients(600, 1)
# The lab test is useless, and the young are never ill. Both are to be followed all the same.
YOUNG = {"if": "age < 40", "then": "ill", "else": "well", "unavailable": "well"}
LAB = {"if": "lab >= 1", "then": "well", "else": "learn", "unavailable": "well"}
OURS = {"if": "age <= 60", "then": YOUNG, "else": LAB}
LEFT_OPEN = (NEW["age"] > 60) & (NEW["lab"] < 1)


@pytest.fixture(scope="module")
def fitted():
    return cwcf.CostAwareClassifier(PRICES, 400, protocol=OURS, effort=0.1).fit(X, Y)


def assert_followed(out):
    young, kept = NEW["age"] <= 60, ~LEFT_OPEN
    assert (out.label[kept] == np.where(NEW["age"] < 40, "ill", "well")[kept]).all()
    assert (out.spent[kept] == np.where(young, 1, 6)[kept]).all()


def test_the_written_steps_stand_and_the_open_branch_finds_the_truth(fitted):
    out = fitted.acquire(NEW)
    assert_followed(out)
    assert (out.label == TRUTH)[LEFT_OPEN].mean() > 0.95
    assert np.array_equal(grown_for(fitted.model_, fitted.model_.encode(NEW)), LEFT_OPEN)
    assert out.proba[NEW["age"] < 40, 0].max() < 0.05  # it says how seldom `ill` is right there


def test_a_missing_unavailable_branch_is_grown():
    ours = {"if": "scan > 0", "then": "ill", "else": "well"}
    old, new = (own[own["age"] > 60] for own in (X, NEW))
    estimator = cwcf.CostAwareClassifier(PRICES, 400, protocol=ours, effort=0.1)
    out = estimator.fit(old, Y[old.index]).acquire(new.assign(scan=np.nan))
    assert out.bought[:, 3].all() and (out.label == TRUTH[new.index]).mean() > 0.68


@pytest.mark.parametrize(
    ("changes", "most"), [({"budget": 25}, 9), ({"max_waits": 1}, 9), ({"budget": 8}, 6)]
)
def test_an_open_branch_gets_what_is_left_of_the_limits(fitted, changes, most):
    """After age and lab, the scan passes both limits. The proxy then serves, if it fits."""
    other = fitted.with_terms(**changes)
    out = other.acquire(NEW)
    assert_followed(out)
    assert out.spent.max() == most
    assert most == 6 or (out.label == TRUTH)[LEFT_OPEN].mean() > 0.68


def test_new_terms_that_the_written_steps_break_are_refused(fitted):
    with pytest.raises(cwcf.InputError, match="with lab, this path costs 6"):
        fitted.with_terms(budget=5)


def test_it_is_saved_loaded_cloned_and_exported(fitted, tmp_path):
    out = fitted.acquire(NEW)
    for frozen in (True, False):
        fitted.save(tmp_path / "m.cwcf", frozen)
        loaded = cwcf.load(tmp_path / "m.cwcf")
        assert loaded.model_.fingerprint == fitted.model_.fingerprint
        assert np.array_equal(loaded.predict_proba(NEW), out.proba)
    assert_followed(loaded.with_terms(error_cost=50).acquire(NEW))
    assert_followed(clone(loaded).fit(X, Y).acquire(NEW))
    exported = document(fitted.model_)
    walks = [by_the_manual(exported, row) for row in NEW[:99].to_dict("records")]
    assert [walk[::2] for walk in walks] == list(zip(out.label, out.spent, strict=True))[:99]
    assert "If age is below 40: Answer ill" in fitted.describe()


def test_a_step_that_several_lead_to_is_charted_once(tmp_path):
    step = "well"
    for first, second in [
        ("scan > 0", "age > 60"),
        ("proxy > 1", "age > 80"),
        ("lab > 0", "age > 50"),
    ]:
        step = {"if": f"{first} and {second}", "then": "ill", "else": step, "unavailable": "well"}
    model = cwcf.CostAwareClassifier(PRICES, 400, protocol=step).fit(X, Y).model_
    holes = np.random.default_rng(0).random(NEW.shape) < 0.2
    rows = NEW.astype(object).mask(holes, None).assign(site="town").to_dict("records")
    chart, out = chart_of(model, ""), model.acquire(rows)
    targets = [box.target for box in boxes(chart.start) if box.target]
    assert len(set(targets)) < len(targets)
    for row, label, order in zip(rows, out.label, out.order, strict=True):
        answer, clerk = follow_chart(chart, {}, row)
        assert (answer, clerk.bought) == (label, set(order))
    export(model, tmp_path / "chart.svg", "")


def test_only_the_open_branch_follows_the_stake():
    amounts = [np.random.default_rng(0).choice([2, 900], len(own)) for own in (X, NEW)]
    estimator = cwcf.CostAwareClassifier(PRICES, "amount", protocol=OURS, effort=0.1)
    estimator.set_params(prices=pd.concat([PRICES, PRICES[4:].assign(feature="amount")]))
    out = estimator.fit(X.assign(amount=amounts[0]), Y).acquire(NEW.assign(amount=amounts[1]))
    assert_followed(out)
    assert out.spent[LEFT_OPEN & (amounts[1] == 2)].max() == 6
    assert (out.label == TRUTH)[LEFT_OPEN & (amounts[1] == 900)].mean() > 0.95
    text = estimator.describe()
    assert text.index("If age") < text.index("If lab") < text.index("If amount")


def test_a_written_step_may_read_the_stake():
    ours = {"if": "age > 60", "then": "ill", "else": "well"}
    model = cwcf.CostAwareClassifier(1, "age", protocol=ours | {"unavailable": "well"}).fit(X, Y)
    out, old = model.acquire(NEW), NEW["age"] > 60
    assert np.array_equal(out.label == "ill", old) and not out.spent.any()
    assert out.proba[~old, 0].max() < 0.01 and out.proba[old, 0].min() > 0.4


def test_a_rare_category_that_it_names_is_kept_and_an_idle_branch_gets_a_note(tmp_path):
    lines = ["if: site = isle", "then: ill", "unavailable: well", "else:", "  if: age > 900"]
    text = "\n".join([*lines, "  then: ill", "  else: well", "  unavailable: well"])
    with pytest.warns(cwcf.CwcfWarning, match="line 5: no row takes this step's `then`"):
        model = cwcf.CostAwareClassifier(PRICES, 400, protocol=text).fit(X, Y).model_
    assert model.frozen_copy().acquire(NEW[:3]).label.tolist() == ["ill", "well", "well"]
    assert "moor" not in model.schema.levels[4]
    [isle, *_] = model.acquire(NEW[:3]).proba  # one person's class is not given away
    assert isle[0] == pytest.approx((Y == "ill").mean())


def one_step(condition):
    return {"if": condition, "then": "ill", "else": "well", "unavailable": "well"}


def written(condition, X=X, y=Y, **options):
    return (
        cwcf.CostAwareClassifier(1, 400, protocol=one_step(condition), **options).fit(X, y).model_
    )


@pytest.mark.parametrize("condition", ["site = isle", "site != isle", "site in [isle, town]"])
def test_only_the_rare_categories_that_it_names_are_kept(condition):
    cases = X.assign(site=["isle", "le", "Well", *["town"] * (len(X) - 3)])
    assert written(condition, cases).schema.levels[4] == ["isle", "town", "(any other)"]


def test_one_persons_class_cannot_be_had_by_subtracting_figures():
    """Swapping the classes of the one islander and of a townsman must change nothing stored."""
    swapped, other = Y.copy(), 2 + np.argmax(Y[2:] != Y[0])
    swapped[[0, other]] = Y[[other, 0]]
    first, second = (written("site = isle", y=y).frozen_copy().policy for y in (Y, swapped))
    assert first.steps == second.steps


def test_a_decimal_in_single_precision_meets_its_own_threshold(tmp_path):
    import duckdb

    typed = pd.DataFrame({"lab": np.resize([0.1, 0.3, 0.30001, 0.7, 4.1, 512.3], len(Y))})
    stored = typed.astype("float32")
    written("lab <= 0.3 or lab >= 4.1", stored).save(tmp_path / "model.cwcf")
    model = cwcf.Model.load(tmp_path / "model.cwcf")
    right = np.where((typed["lab"] <= 0.3) | (typed["lab"] >= 4.1), "ill", "well").tolist()
    for cases in (typed, stored, stored.to_numpy(), stored.to_dict("records")):
        assert model.acquire(cases).label.tolist() == right
    assert model.schema.encode_value(0, float(stored["lab"][1])) == 0.3
    query = model.to_sql(dialect="duckdb", table="cases")
    assert duckdb.connect().register("cases", stored).sql(query).df()["label"].tolist() == right


def test_a_list_of_two_numbers_is_not_silently_taken_for_a_range():
    with pytest.warns(cwcf.CwcfWarning, match="write `age >= 40 and age <= 60`"):
        written("age in [40, 60]")


def test_a_class_that_it_never_answers_is_not_blamed_on_the_costs():
    with pytest.warns(cwcf.CwcfWarning, match="The protocol never answers 'ill'.*a branch"):
        written("age > 900")


def test_a_refused_promise_points_to_the_written_steps():
    with pytest.raises(cwcf.InputError, match=r"cannot be promised.*put `learn` in place"):
        written("age > 85", min_recall={"ill": 0.8})


def test_a_guideline_is_not_held_to_what_the_fit_drew_from_the_records():
    model = written("age > 60")
    only_the_old = ((2, 0, Values(low=Bound(60))),)
    model = replace(model, goal=replace(model.goal, recorded_for=only_the_old))
    text = "order: [scan, lab]\nif: scan > 0\nthen: ill\nelse: well\nunavailable: well"
    found = cwcf.evaluate(model, NEW, TRUTH, compare=text, rivals=False).to_dict()
    theirs = found["rivals"]["your protocol"]
    assert theirs["spent"] == pytest.approx(2)
    assert theirs["accuracy"] == pytest.approx(np.mean((NEW["scan"] > 0) == (TRUTH == "ill")))


@pytest.mark.xdist_group("handing over")
@pytest.mark.parametrize("seed", range(5))
def test_a_fitted_protocol_comes_back_from_its_yaml(seed, tmp_path):
    model, (rows, labels) = under_random_terms("protocol", seed)[0], table(300, 0)
    export(model, tmp_path / "p.yaml", "")
    training = Rows(model.encode(rows), labels.astype(int))
    again = protocol_model(read_protocol(tmp_path / "p.yaml"), model, training)
    found, expected = (own.acquire(rows_with_holes(300, seed)) for own in (again, model))
    assert found.label.tolist() == expected.label.tolist() and found.order == expected.order
    assert np.array_equal(found.spent, expected.spent)
    assert np.array_equal(found.waits, expected.waits)
