"""The sweep's truth is right, it covers every pair, and each of its checks can fail."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from benchmarks.sweep import checks, worlds
from benchmarks.sweep.cells import (
    KEEPING_DIRECTIONS,
    METHODS,
    SAME_SETTING,
    methods_for,
    situations,
)
from benchmarks.sweep.checks import Checks
from benchmarks.sweep.optimum import least_total_cost
from benchmarks.sweep.situation import FEATURES, Situation
from benchmarks.sweep.trial import Trial

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


@pytest.mark.parametrize(
    ("changes", "by_hand"),
    [
        ({}, 2 + 0.1 * 10),  # the screen, and the scan for the tenth that it leaves open
        ({"budget_share": 0.6}, 10),  # 10.8 pays for one of them
        ({"budget_share": 0.5}, 2 + 0.05 * 200),  # the screen, and a guess for that tenth
        ({"delayed": (-1,), "wait_cost": 30}, 2 + 0.1 * 40),
        ({"delayed": (-1,), "max_waits": 0}, 2 + 0.05 * 200),
        ({"referral_cost": 4}, 2 + 0.1 * 4),
        ({"fee": 5}, 5 + 2 + 0.1 * 10),
    ],
)
def test_the_optimum_is_the_one_worked_out_by_hand(changes, by_hand, monkeypatch):
    useless, screen = np.full((2, 2), 0.5), np.array([[0.9, 0.1, 0], [0, 0.1, 0.9]])
    tests = [useless, screen, useless, useless, useless, np.eye(2)]
    world = worlds.World(worlds.independent([0.5, 0.5], tests), [0, 2, 2, 2, 2, 10])
    monkeypatch.setitem(worlds.SHAPES, "by_hand", lambda rows: world)
    assert least_total_cost(Situation("by_hand", 0, **changes), None) == pytest.approx(by_hand)


def test_every_pair_of_features_meets_under_every_method_that_takes_it():
    met = {
        (frozenset(pair), method)
        for situation in situations(7)
        for pair in combinations(situation.features, 2)
        for method in methods_for(situation)
    }
    for pair in map(frozenset, combinations(FEATURES, 2)):
        only_auto = pair & {"final_model", "agreement", "written"} or pair == {
            "promise",
            "mean_budget",
        }
        able = KEEPING_DIRECTIONS if "directions" in pair else METHODS
        for method in [] if pair in SAME_SETTING else ["auto"] if only_auto else able:
            assert (pair, method) in met


@cache
def sound():
    trial = Trial(Situation.of("one_dominant_test", 600, ("fees",), 100), effort=0.1)
    return trial, trial.model("protocol")


def with_tree(model, **changes):
    return replace(model, policy=replace(model.acting_policy, **changes))


def test_a_sound_model_has_no_fault():
    assert Checks(*sound()).faults() == []


def test_a_model_that_passes_a_limit_is_found():
    trial, model = sound()
    capped = Trial(replace(trial.situation, budget_share=0.1, delayed=(-1,), max_waits=0))
    budget, waits = Checks(capped, model).limits()
    assert "budget" in budget and "waits" in waits


def test_a_dear_model_is_found():
    trial, model = sound()
    blind = model.with_terms(budget=0)
    assert "dearer than" in next(Checks(trial, blind).cost())


def test_untrue_probabilities_are_found():
    trial, model = sound()
    timid = with_tree(model, proba=(model.acting_policy.proba + 0.5) / 2)
    assert "with every test" in next(Checks(trial, timid).probabilities())


def test_a_figure_that_misses_the_truth_is_found():
    trial, model = sound()
    costs = model.goal.error_costs + 50
    inflated = replace(model, goal=replace(model.goal, error_costs=costs))
    assert "total_cost is printed" in next(Checks(trial, inflated).figures())


def test_a_route_that_answers_otherwise_is_found(monkeypatch):
    trial, model = sound()
    contrary = with_tree(model, proba=1 - model.acting_policy.proba)
    monkeypatch.setattr(checks.cwcf.Model, "load", lambda *given: contrary)
    assert {fault.split()[0] for fault in Checks(trial, model).routes()} == {"saved", "served"}
