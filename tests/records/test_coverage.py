"""A fit leans on a test only for the kinds of case that had it, and always has some figure."""

import warnings

import numpy as np
import pandas as pd
import pytest

import cwcf

PRICES = {"age": 0, "ward": 0, "hint": 1, "scan": 5}


def patients(count, seed=0):
    random = np.random.default_rng(seed)
    ill = random.random(count) < 0.4
    X = pd.DataFrame(
        {
            "age": random.uniform(20, 90, count).round(1),
            "ward": random.choice(["east", "north", "west"], count),
            "hint": 0.8 * ill + random.normal(size=count),
            "scan": 3.0 * ill + random.normal(size=count),
        }
    )
    return X, np.where(ill, "ill", "well")


def fitted(tested, time=None, **arguments):
    """A model of records in which only the cases `tested(X, y)` had a scan; and the notes."""
    X, y = patients(800)
    X.loc[~tested(X, y), "scan"] = np.nan
    arguments = {"prices": PRICES, "method": "running_score", "effort": 0.05} | arguments
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        estimator = cwcf.CostAwareClassifier(error_cost=200, **arguments).fit(X, y, time=time)
    return estimator, " ".join(str(own.message) for own in caught)


def scanned(model, X):
    return model.acquire(X).bought[:, 3]


KINDS = {
    "'scan' only if age is above 60": lambda X, y: X["age"] > 60,
    "'scan' only if ward is east or west": lambda X, y: X["ward"] != "north",
    "'scan' only if age is above 40 and at most 70": lambda X, y: X["age"].between(40, 70),
}


@pytest.mark.parametrize("words", KINDS)
def test_a_test_is_ordered_only_for_the_kinds_that_had_it(words):
    estimator, notes = fitted(KINDS[words])
    X, y = patients(500, seed=1)
    had, bought = KINDS[words](X, y), scanned(estimator, X)
    assert words in notes and not bought[~had].any() and bought[had].mean() > 0.8


def test_a_kind_that_takes_two_conditions_is_ruled_out():
    def tested(X, y):
        return (X["age"] > 45) | (X["ward"] == "east")

    X, y = patients(500, seed=1)
    bought = scanned(fitted(tested)[0], X)
    assert not bought[~tested(X, y)].any() and bought.mean() > 0.5


def test_a_test_that_one_class_never_had_is_not_used():
    def tested(X, y):
        return (y == "ill") & (X.index % 2 == 0)

    estimator, notes = fitted(tested)
    assert "no case of 'well' had it" in notes and not scanned(estimator, patients(200)[0]).any()


@pytest.mark.parametrize(
    ("tested", "is_ordered"),
    [
        (lambda X, y: X.index < 650, False),  # given up
        (lambda X, y: X.index >= 400, True),  # brought in
        (lambda X, y: X.index < 790, True),  # the last few results are still out
        (lambda X, y: (X.index < 200) | (X.index >= 795), True),  # back after a long gap
    ],
)
def test_a_test_that_was_given_up_over_time_is_not_used(tested, is_ordered):
    estimator, notes = fitted(tested, time=np.arange(800))
    assert ("the latest cases did not have it" not in notes) == is_ordered
    assert scanned(estimator, patients(200, seed=1)[0]).any() == is_ordered


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
@pytest.mark.parametrize("kind", [cwcf.CostAwareClassifier, cwcf.CostAwareRegressor])
def test_the_best_fixed_panel_does_not_use_a_test_that_was_given_up(kind):
    (X, y), (new, truth) = patients(800), patients(200, seed=1)
    X.loc[650:, "scan"], y, truth = np.nan, 1 * (y == "ill"), 1 * (truth == "ill")
    estimator = kind(PRICES, error_cost=200, method="running_score", effort=0.05)
    estimator.fit(X, y, time=X.index)
    rivals = cwcf.evaluate(estimator, new, truth, training=(X, y, {"time": X.index})).comparison
    assert rivals["spent"]["best fixed panel"] <= 1 and rivals["spent"]["buying everything"] == 6


def test_a_class_of_five_does_not_bar_a_test_for_everyone():
    X, y = patients(800)
    y[:5], X.loc[:4, "scan"] = "odd", np.nan
    estimator = cwcf.CostAwareClassifier(PRICES, 200, method="running_score", effort=0.05)
    with warnings.catch_warnings(action="ignore"):
        out = estimator.fit(X, y).acquire(patients(200, seed=1)[0])
    assert out.bought[:, 3].mean() > 0.8 and "odd" not in out.label


def test_a_test_that_was_only_rarer_for_some_is_left_alone():
    estimator, notes = fitted(lambda X, y: (X["age"] > 60) | (X.index % 6 == 0))
    assert "never had" not in notes and not estimator.model_.terms.requires


@pytest.mark.parametrize(
    "allowing",
    [
        {"blanks": {"scan": "extrapolated"}},
        {"prices": pd.DataFrame({"feature": PRICES.keys(), "price": 1, "blanks": "extrapolated"})},
    ],
)
def test_a_user_can_allow_it(allowing):
    estimator, notes = fitted(lambda X, y: X["age"] > 60, **allowing)
    X = patients(200, seed=1)[0]
    assert "never had" not in notes and scanned(estimator, X[X["age"] < 50]).mean() > 0.8


def test_the_limit_outlasts_saving_and_new_prices_but_not_a_mandatory_test(tmp_path):
    fitted(lambda X, y: X["ward"] != "north")[0].model_.save(tmp_path / "model.cwcf", frozen=False)
    model, X = cwcf.Model.load(tmp_path / "model.cwcf"), patients(90)[0].assign(ward="north")
    assert not scanned(model.with_terms(prices=PRICES | {"scan": 1}), X).any()
    table = pd.DataFrame({"feature": PRICES.keys(), "price": 1, "mandatory": [0, 0, 0, 1]})
    assert scanned(model.with_terms(prices=table), X).all()


@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
def test_the_figure_as_recorded_stands_in_for_one_that_cannot_be_had(tmp_path):
    estimator = fitted(lambda X, y: X["age"] > 60, blanks="extrapolated")[0]
    X, y = patients(300, seed=2)
    X.loc[X["age"] <= 60, "scan"] = np.nan
    evidence, out = cwcf.evaluate(estimator, X, y, rivals=False), estimator.acquire(X)
    found, total = evidence.to_dict(), np.mean(out.spent + 200 * (out.label != y))
    assert found["total_cost"] is None
    assert found["as_recorded"]["total_cost"] == pytest.approx(total)
    assert str(evidence).startswith("Missing tests.") and f"{total:.4f}" in str(evidence)
    assert len(found["notes"]) == 3 and max(map(len, found["notes"])) <= 100


@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
def test_the_figure_as_recorded_stands_beside_the_one_for_use():
    estimator = fitted(lambda X, y: X.index % 2 == 0)[0]
    X, y = patients(400, seed=2)
    X.loc[X.index % 2 == 0, "scan"] = np.nan
    found = (evidence := cwcf.evaluate(estimator, X, y, rivals=False)).to_dict()
    assert found["total_cost"] < found["as_recorded"]["total_cost"]
    assert f"{found['as_recorded']['total_cost']:.2f}" in str(evidence)


def test_a_column_of_ones_and_blanks_is_a_tick_box():
    random = np.random.default_rng(0)
    ticked = random.random(200) < 0.4
    x = np.column_stack([np.where(ticked, 1, np.nan), random.normal(size=200)])
    y = ticked ^ (random.random(200) < 0.1)
    with pytest.warns(cwcf.CwcfWarning, match="tick box"):
        estimator = cwcf.CostAwareClassifier(1, 100, method="protocol", effort=0.05).fit(x, y)
    assert np.array_equal(estimator.predict(x), ticked)
    assert np.array_equal(estimator.predict(np.nan_to_num(x)), ticked)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
def test_the_estimates_behind_the_choice_are_those_of_use():
    """As recorded, with two scans in three lacking, every candidate would cost about 50."""
    estimator = fitted(lambda X, y: X.index % 3 == 0, method="auto", effort=0.2)[0]
    X, y = patients(3000, seed=3)
    out = estimator.acquire(X)
    in_use = np.mean(out.spent + 200 * (out.label != y))
    assert in_use < 21 and abs(estimator.candidates_["total_cost"] - in_use).max() < 10


def test_a_short_run_of_rare_orders_is_not_taken_for_never():
    """The youngest 45 had no scan, which is no surprise if one in ten of the young has one."""

    def tested(X, y):
        rank = X["age"].rank(method="first")
        return (rank > 45) & ((rank > 200) | (rank % 10 == 6))

    assert not fitted(tested)[0].model_.terms.requires


def test_a_promise_does_not_rely_on_a_test_that_a_kind_of_case_seldom_had():
    """Else a few tested young people would stand in for all, and no useful model could pass."""

    def tested(X, y):
        return (X["age"] > 50) | (X.index % 12 == 0)

    X, y = patients(2000, seed=1)
    estimator, notes = fitted(tested, min_recall={"ill": 0.9})
    assert "too seldom" in notes and "'scan' only if age is above 50" in notes
    answers = estimator.predict(X)
    assert np.mean(answers[y == "ill"] == "ill") > 0.9
    assert np.mean(answers[y == "well"] == "well") > 0.5
    assert scanned(fitted(tested)[0], X)[X["age"] < 50].mean() > 0.8  # with no promise


def test_one_note_names_all_tick_boxes_and_another_the_price_of_a_condition():
    X, y = patients(800)
    X["scan"] = X["scan"].where(X["age"] > 60)
    X["box"], X["tick"] = (np.where(X.index % step, np.nan, 1) for step in (3, 4))
    prices = PRICES | {"age": 7, "box": 1, "tick": 1}
    with pytest.warns(cwcf.CwcfWarning) as caught:
        cwcf.CostAwareClassifier(prices, 200, method="running_score", effort=0.05).fit(X, y)
    boxes, restriction = (str(own.message) for own in caught)
    assert "'box', 'tick'" in boxes and "first pays for 'age' (7" in restriction
