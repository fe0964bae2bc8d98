"""No row drops out of a figure, however few rows share its branch."""

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.evidence.intervals import Design, Mean
from cwcf.fit.records.censoring import weighting

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


def cases(rows, flagged):
    """The first `flagged` rows need the test, which costs 100 and settles them."""
    number = np.arange(rows)
    X = pd.DataFrame({"flag": 1.0 * (number < flagged), "test": 1.0 * (number % 2)})
    return X, np.where(X["flag"] * X["test"], "ill", "well")


@pytest.fixture(scope="module")
def estimator():
    prices = {"flag": 1, "test": 100}
    return cwcf.CostAwareClassifier(prices, 2000, method="protocol", effort=0.03).fit(
        *cases(300, 90)
    )


def judged(estimator, flagged, tested):
    X, y = cases(200, flagged)
    X["test"] = X["test"].where(X.index.isin(tested))
    return cwcf.evaluate(estimator, X, y, rivals=False).to_dict(), cwcf.cost_scorer(estimator, X, y)


@pytest.mark.parametrize("flagged", [5, 15, 29, 30, 60])
def test_a_branch_that_never_had_its_test_leaves_no_figure(estimator, flagged):
    found, score = judged(estimator, flagged, range(190, 200))
    assert not found["supported"] and found["spent"] is None and np.isnan(score)
    assert "'test'" in found["notes"][-3]


def test_one_such_row_is_billed_and_counted(estimator):
    found, score = judged(estimator, 1, range(190, 200))
    truth = 1 + 100 / 200
    assert found["spent"] == pytest.approx(truth) and -score == pytest.approx(found["total_cost"])
    assert found["intervals"]["total_cost"][0] <= truth <= found["intervals"]["total_cost"][1]
    assert "; 1 with no stand-in" in found["notes"][-2]


@pytest.mark.parametrize("elsewhere", [0, 10, 171])
def test_a_small_branch_keeps_its_share_however_often_others_had_the_test(estimator, elsewhere):
    found, _ = judged(estimator, 29, [*range(8), *range(200 - elsewhere, 200)])
    assert (found["spent"], found["total_cost"]) == pytest.approx((15.5, 15.5))


def test_one_class_does_not_stand_in_for_another(estimator):
    found, _ = judged(estimator, 28, range(1, 28, 2))  # only the ill were tested
    assert not found["supported"]


def ordering(asked_at):
    """The outcome of a policy that orders the features (n, F) in these rounds."""
    rows = len(asked_at)
    return Outcome(
        np.zeros(rows, int), np.ones((rows, 1)), np.zeros(rows), asked_at, np.zeros(rows), asked_at
    )


def test_one_branch_does_not_stand_in_for_another_that_orders_the_same_test():
    x, asked_at = np.ones((200, 2)), np.tile([-1, 0], (200, 1))
    x[:12, 1], asked_at[:12] = np.nan, [0, 1]
    rows = Rows(x, np.zeros(200, int))
    assert weighting(rows, ordering(asked_at), np.ones(2, bool)).weights is None


@pytest.mark.parametrize("untested", [25, 80])
def test_a_short_run_of_untested_rows_only_widens_the_intervals(untested):
    """Half of the other rows had the test, and a search may find such a run by chance."""
    number = np.arange(1000)
    x = np.column_stack([number, np.where((number >= untested) & (number % 2), 1, np.nan)])
    found = weighting(Rows(x, 0 * number), ordering(np.tile([0, 1], (1000, 1))), np.ones(2, bool))
    assert found.stranded[:untested].all() and (found.weights is None) == (untested == 80)


def test_blanks_by_chance_in_many_tiny_branches_still_give_the_bill():
    random = np.random.default_rng(0)
    asked_at = np.array([random.permutation(12) for _ in range(400)])
    outcome = ordering(np.where(asked_at < 3, asked_at, -1))
    x = np.where(random.random((400, 12)) < 0.05, np.nan, 1)
    outcome.spent[:] = (outcome.bought & ~np.isnan(x)).sum(1)
    rows = Rows(x, np.zeros(400, int))
    means = weighting(rows, outcome, np.ones(12, bool)).metrics(
        outcome, rows.y, Terms.plain([1] * 12, 1, 2)
    )
    assert means["spent"] == pytest.approx(3, abs=0.02)


def test_four_sites_give_an_interval_of_some_use_that_covers():
    random, sites = np.random.default_rng(0), np.arange(4).repeat([300, 290, 120, 200])
    intervals = []
    for _ in range(200):
        costs = 50 + 1000 * (random.random(910) < random.uniform(0.15, 0.25, 4)[sites])
        intervals.append(Design(sites).cost(Mean.of(costs, np.ones(910)), (0, 1000), 0))
    low, high = np.transpose(intervals)
    assert np.mean((low <= 250) & (high >= 250)) >= 0.92 and np.median(high - low) < 200
