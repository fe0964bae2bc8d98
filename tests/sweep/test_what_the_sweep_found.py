"""Faults that the sweep found, each held to the known truth of the world that showed it."""

from dataclasses import replace

import numpy as np
import pytest

import cwcf
from benchmarks.sweep.checks import Checks
from benchmarks.sweep.scores import Cell
from benchmarks.sweep.situation import Situation
from benchmarks.sweep.trial import Trial
from cwcf.core.terms import Terms
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.outages import outages
from cwcf.learners.protocol.calibration import with_fallbacks_shrunk
from cwcf.learners.protocol.policy import ProtocolTree

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


def checks_of(cell):
    shape, rows, features, method = cell.split("/")
    trial = Trial(Situation.of(shape, int(rows), tuple(filter(None, features.split("+"))), 100))
    return Checks(trial, trial.model(method))


def test_a_test_is_lost_as_often_as_its_points_vary_and_takes_its_dependants_along():
    signs = np.tile([[0, 1], [0, -1]], (5000, 1))
    terms = Terms.plain([1, 1, 1], error_cost=10, classes=2)
    terms = replace(terms, requires=((2, 0, None),))
    lost = outages({1: 2 * signs, 2: signs}, np.ones(len(signs)), terms)
    assert lost.mean(0) == pytest.approx([1 / 6, 4 / 6, 2 / 6], abs=0.02)
    assert lost[lost[:, 0], 2].all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    [
        "small_branch/1200/prerequisites+thresholds+new_terms/running_score",
        "one_dominant_test/3000/waits+thresholds+blanks/auto",
        "small_branch/600/no_waits+billed_anyway+directions/protocol",
        "one_dominant_test/3000/prerequisites+fees+extra_answer/mixture",
        "many_weak_tests/3000/prerequisites+billed_anyway+blanks/panel",
        "rare_and_dear/3000/waits+prerequisites+audit/protocol",
        "rare_and_dear/600/extra_answer+promise+blanks/running_score",
        "heavy_tail/600/no_waits+thresholds+billed_anyway/mixture",
    ],
)
def test_probabilities_stay_true_when_an_important_test_is_unavailable(cell):
    assert not [*checks_of(cell).probabilities()]


@pytest.mark.parametrize(
    ("error_costs", "people", "expected"),
    [
        ([[0, 1], [9, 0]], 100, [0.4375, 0.5625]),
        # The answer changes at 0.57, so the leaf of 0.6 goes only 6/8 of its way.
        ([[0, 57], [43, 0]], 100, [0.4375, 0.571875]),
        # Chance gives at most 2 leaves * 2 features * 0.5 / 800, an eighth of the fallback's 0.02.
        ([[0, 1], [9, 0]], 800, [0.41, 0.59]),
    ],
)
def test_a_fallback_is_shrunk_by_the_main_trees_noise(error_costs, people, expected):
    """The main tree's variance is 16 times the fallback's, so 1/40 of it is 16/40 of that."""
    ill = np.array([0.5, 0.1, 0.9, 0.5, 0.4, 0.6, 0.5])
    tree = ProtocolTree(
        np.array([0, -1, -1, 1, -1, -1, -1]),
        *(np.zeros(7), np.zeros((7, 1), bool)),
        np.array([[1, 2, 3], [0] * 3, [0] * 3, [4, 5, 6], *[[0] * 3] * 3]),
        *(np.zeros((7, 2), bool), np.column_stack([1 - ill, ill])),
        *(np.ones(7), np.zeros(7), np.zeros(2, int)),
    )
    terms = Terms.plain([1, 1], 1, 2).with_error_costs(np.array(error_costs, float))
    found = with_fallbacks_shrunk(tree, terms, 1 / 40, people).proba[:, 1]
    assert found == pytest.approx([*ill[:4], *expected, 0.5])


def test_the_teachers_scale_keeps_values_apart_far_out_in_a_tail():
    x = np.r_[np.linspace(0, 1, 2970), np.linspace(3, 6, 30)][:, None]
    near, far = RankScaler.fit(x, np.zeros(1, int))(np.array([[4.5], [6.0]]))[:, 0]
    assert far - near > 0.3 and far < 5


@pytest.mark.slow
def test_thirty_rare_cases_among_thousands_do_not_make_a_protocol_too_sure():
    assert not [*checks_of("rare_and_dear/19000//protocol").probabilities()]


@pytest.mark.slow
def test_the_steps_before_a_final_model_follow_new_prices():
    """The test that was the bargain at the fit now costs 25, and a screen for 2 clears most."""
    checks = checks_of("small_branch/3000/thresholds+agreement+new_terms/auto")
    assert checks.truth.total_cost.sum() < checks.trial.optimum + 3


@pytest.mark.slow
def test_steps_before_a_final_model_share_its_one_wait_and_do_not_stop_by_luck():
    checks = checks_of("one_dominant_test/600/waits+billed_anyway+final_model/auto")
    assert not [*checks.limits(), *checks.cost()]
    assert (
        checks.truth.total_cost.sum()
        < dict(checks.trial.rivals)["the user's model"].total_cost.sum()
    )


@pytest.mark.slow
def test_a_recall_that_a_final_model_lacks_is_not_kept_by_calling_nearly_everyone_ill():
    with pytest.raises(cwcf.InputError, match="final_model itself missed 3 of the 15 rows"):
        checks_of("rare_and_dear/1200/prerequisites+promise+final_model/auto")


@pytest.mark.slow
def test_a_promise_does_not_leave_a_protocols_intervals_to_a_few_dozen_rows():
    cell = Cell(("mean_budget", "max_error", "weights"), "protocol", 101)
    X, y = cell.drawn(6000, "new")
    out = cell.fitted(effort=0.3).acquire(X)
    assert 0.87 < np.mean((out.low <= y) & (y <= out.high)) < 0.93
