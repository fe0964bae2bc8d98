"""How `auto` compares the teacher's pupils with candidates that learned from real rows."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from cwcf.core.policy import Answer
from cwcf.core.terms import Terms
from cwcf.learners.auto.choice import Comparison
from cwcf.learners.auto.held_out import HeldOut
from cwcf.learners.auto.pairing import Judged, difference
from cwcf.learners.auto.search import Lesson, Search
from cwcf.learners.protocol.pupil import ProtocolPupil
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

TERMS = Terms.plain([1, 1], 100, 2)


@dataclass(frozen=True)
class Reads:
    """A policy that buys one flag and answers with it, and its own planner."""

    feature: int
    size: int = 1

    def plan(self, terms):
        return self

    def choose(self, state, terms):
        return (np.arange(2) == self.feature) & ~state.known

    def classify(self, state, terms):
        label = state.values[:, self.feature].astype(int)
        return Answer(label, np.eye(2)[label])


def rows(count, wrong):
    """Half are of each class. The two flags are the class, except in so many first rows each."""
    y = np.arange(count) % 2
    return SoftRows(1.0 * (y[:, None] ^ (np.arange(count)[:, None] < wrong)), np.eye(2)[y] / count)


def choice(synthetic, real, folds=None):
    """The `real` rows are validation rows, or else those of the pilots' `folds`."""
    population = SimpleNamespace(prior=np.full(2, 0.5), real_rows=400)
    planners = {
        "protocol": ProtocolPupil(Lesson(population, synthetic)),
        "mixture": HeldOut(Reads(1), real),
    }
    search = Search(TERMS, population, synthetic, 0, 1, planners, {"protocol": Reads(0)})
    return Comparison(search, None if folds else real, folds, True).choice(list(planners))


def test_many_real_rows_overrule_the_teacher_and_a_few_do_not():
    flattering = rows(800, [0, 80])
    assert choice(flattering, rows(2000, [200, 100])).name == "mixture"
    assert choice(flattering, rows(20, [2, 1])).name == "protocol"


def test_a_few_real_rows_overrule_a_teacher_that_is_far_off():
    """They put the mixture 15 ahead, with an error of 3.6, and the teacher puts it 60 behind."""
    assert choice(rows(800, [0, 240]), rows(100, [15, 0])).name == "mixture"


def test_the_readable_candidate_wins_a_near_tie_and_the_figures_are_of_real_rows():
    found = choice(rows(800, [0, 0]), rows(2000, [202, 200]))
    assert found.name == "protocol" and "within noise" in found.notes["protocol"]
    assert found.estimates["protocol"].total_cost == pytest.approx(1 + 10.1)


@pytest.mark.parametrize(("lead", "errors"), [(5, 15), (10, 10), (18, 10)])
def test_a_lead_over_the_pilot_cannot_beat_the_pupils_cost_on_rows_that_it_learned(lead, errors):
    """On real rows the pilots' errors cost 20, the pupil's 10 and the mixture's 5."""
    real = rows(2000, [200, 100])
    folds = SimpleNamespace(
        judged=[real],
        unordered=None,
        real_estimate=lambda *setting: rows(2000, [0, 400]).estimate(Reads(1), TERMS),
        pilots=lambda *setting: [Reads(1)],
        synthetic_cost=lambda *setting: 1 + lead,
    )
    found = choice(rows(800, [0, 8 * lead]), real, folds)
    assert found.estimates["protocol"].total_cost == pytest.approx(1 + errors)
    assert found.name == "mixture"


def judged(x, y, costs):
    mass = np.eye(2)[y] / len(y)
    return Judged(SoftRows(x[:, None], mass), Estimate(costs.mean(), 0, costs / len(y)))


def test_costs_are_compared_on_shared_rows_whatever_their_order():
    x, y = np.arange(100.0), np.arange(100) % 2
    some = np.random.default_rng(0).permutation(40)
    gap, error = difference(judged(x, y, x**2 + 3), judged(x[some], y[some], x[some] ** 2))
    assert gap == pytest.approx(3) and error == pytest.approx(0, abs=1e-9)


def test_without_shared_rows_the_totals_are_compared():
    x, y = np.arange(100.0), np.arange(100) % 2
    gap, error = difference(judged(x, y, 10.0 * y), judged(x + 100, y, 2 + 0 * x))
    assert gap == pytest.approx(3) and error == pytest.approx(0.5)


@pytest.mark.parametrize(("leaves", "winner"), [(6, "protocol"), (60, "running_score")])
def test_only_a_small_protocol_is_preferred_to_a_slightly_cheaper_score(leaves, winner):
    population, holdout = SimpleNamespace(prior=np.full(2, 0.5), real_rows=400), rows(1000, [9, 8])
    found = {"protocol": Reads(0, leaves), "running_score": Reads(1, 1)}
    planners = dict.fromkeys(found, ProtocolPupil(Lesson(population, holdout)))
    search = Search(TERMS, population, holdout, 0, 1, planners, found)
    assert Comparison(search, None, None, True).choice(list(found)).name == winner
