"""Faults that the sweep found, each held to the known truth of the world that showed it."""

from dataclasses import replace

import numpy as np
import pytest

import cwcf
from benchmarks.sweep.checks import Checks
from benchmarks.sweep.situation import Situation
from benchmarks.sweep.trial import Trial
from cwcf.core.terms import Terms
from cwcf.learners.outages import outages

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
        "one_dominant_test/3000/prerequisites+fees+extra_answer/mixture",
        "many_weak_tests/3000/prerequisites+billed_anyway+blanks/panel",
        "rare_and_dear/3000/waits+prerequisites+audit/protocol",
    ],
)
def test_probabilities_stay_true_when_an_important_test_is_unavailable(cell):
    assert not [*checks_of(cell).probabilities()]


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
