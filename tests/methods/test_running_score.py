"""The running score: on populations whose optimum is known, and against its own plan."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

import cwcf
import random_terms
from cwcf.core.evaluator import replay
from cwcf.core.ledger import Ledger
from cwcf.core.terms import Terms
from cwcf.export.formats import export
from cwcf.learners.running_score.chances import scales_and_offsets, softmax
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.rounding import joined
from cwcf.learners.running_score.search import best_score
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import SoftRows

PRIORS = {2: np.array([0.7, 0.3]), 3: np.array([0.5, 0.3, 0.2])}


def votes(reliabilities, classes=2, rows=6000):
    """Each test names the true class with its own reliability, and else any other.

    Gives the population, and all combinations of results with their exact masses.
    """
    features, reliabilities = len(reliabilities), np.array(reliabilities)[:, None]
    x = np.array(list(product(range(classes), repeat=features)), float)
    names = x[..., None] == np.arange(classes)
    mass = np.where(names, reliabilities, (1 - reliabilities) / (classes - 1)).prod(1)
    mass *= PRIORS[classes]
    drawn = np.random.default_rng(0).choice(len(x), rows, p=mass.sum(1))
    sample = SoftRows(x[drawn], mass[drawn] / mass[drawn].sum(1, keepdims=True) / rows)
    edges, levels = np.full((features, 3), np.inf), np.tile(np.arange(classes), (features, 1))
    binning, every = Binning(edges, edges < 0, levels), np.ones(features, bool)
    population = Population.of(sample, binning, every * classes, every, 0.0 * every, 10_000)
    return population, SoftRows(x, mass)


def optimum(world, terms):
    """The least total cost of any policy that takes the tests in their given order."""

    def least(rows, feature):
        stop = (world.mass[rows].sum(0) @ terms.error_costs).min()
        if feature == world.x.shape[1]:
            return stop
        values = world.x[rows, feature]
        onward = sum(least(rows[values == own], feature + 1) for own in np.unique(values))
        return min(stop, onward + terms.prices[feature] * world.mass[rows].sum())

    return least(np.arange(len(world.x)), 0)


def with_costs(prices, costs):
    return Terms.plain(prices, 1, len(costs)).with_error_costs(np.array(costs, float))


CASES = {
    "even": ([0.75] * 8, [[0, 100], [100, 0]]),
    "uneven": ([0.75] * 8, [[0, 40], [400, 0]]),
    "refer": ([0.7] * 6, [[0, 100, 28], [200, 0, 28]]),
    "three": ([0.7] * 6, [[0, 60, 60], [100, 0, 100], [300, 300, 0]]),
    "ordinal": ([0.7] * 5, [[0, 30, 200], [40, 0, 40], [300, 50, 0]]),
}


@cache
def solved(name):
    reliabilities, costs = CASES[name]
    population, world = votes(reliabilities, len(costs))
    terms = with_costs(np.full(len(reliabilities), 2), costs)
    return best_score(population, terms), terms, world


@pytest.mark.parametrize("name", CASES)
def test_it_comes_near_the_best_sequential_test(name):
    score, terms, world = solved(name)
    allowed = 1.1 if name == "ordinal" else 1.03  # the lead alone does not say who is second
    assert world.estimate(score, terms).total_cost < allowed * optimum(world, terms)


@pytest.mark.parametrize("name", CASES)
def test_its_probabilities_and_shares_are_true(name):
    score, terms, world = solved(name)
    outcome, weights = replay(score, terms, world.x), world.mass.sum(1)
    for label in np.unique(outcome.label):
        own = outcome.label == label
        stated = weights[own] @ outcome.proba[own]
        assert np.allclose(stated, world.mass[own].sum(0), atol=0.01)
        share = sum(stage.shares[stage.answers == label].sum() for stage in score.stages)
        assert share == pytest.approx(weights[own].sum(), abs=0.02)


@pytest.mark.parametrize("name", CASES)
def test_its_plan_does_the_same_with_whole_numbers(name):
    score, terms, world = solved(name)
    x = np.where(np.random.default_rng(0).random(world.x.shape) < 0.15, np.nan, world.x)
    own, planned = (replay(policy, terms, x) for policy in (score, score.as_plan(terms)))
    assert (own.label == planned.label).all() and (own.step == planned.step).all()
    assert np.allclose(own.proba, planned.proba)
    assert all(points.dtype.kind == "i" for stage in score.stages for points in stage.points)
    open_cases = Ledger(terms, x).state  # each holds its values for free, and can get the rest
    own, planned = (one.classify(open_cases, terms) for one in (score, score.as_plan(terms)))
    assert (own.label == planned.label).all() and np.allclose(own.proba, planned.proba)


def test_one_dear_and_sure_test_makes_cheap_ones_needless():
    population, world = votes([0.65] * 5 + [0.999])
    terms = Terms.plain([0.3] * 5 + [12], 1000, 2)
    assert world.estimate(best_score(population, terms), terms).total_cost < 12 + 1 + 0.1


def test_a_budget_is_not_wasted_on_bargains():
    population, world = votes([0.7] * 3 + [0.99])
    terms = Terms.plain([0.1] * 3 + [10], 1000, 2, budget=10)
    assert best_score(population, terms).asks_for.tolist() == [False] * 3 + [True]


@pytest.mark.parametrize(("wait_cost", "max_waits"), [(8, np.inf), (0, 1)])
def test_delayed_tests_share_a_wait(wait_cost, max_waits):
    population, world = votes([0.8] * 6)
    plain = Terms.plain(np.ones(6), 200, 2)
    terms = replace(plain, delayed=(0, 2, 4), wait_cost=wait_cost, max_waits=max_waits)
    score = best_score(population, terms)
    outcome = replay(score, terms, world.x)
    assert outcome.waits.max() == 1 and outcome.bought[:, [0, 2, 4]].sum(1).max() > 1
    unaware = best_score(population, plain)
    assert world.estimate(score, terms).total_cost < world.estimate(unaware, terms).total_cost


def test_it_buys_nothing_where_nothing_pays():
    population, world = votes([0.6] * 3)
    terms = Terms.plain([50] * 3, 100, 2)
    score = best_score(population, terms)
    assert not score.size and not replay(score.as_plan(terms), terms, world.x).label.any()


def test_scales_and_offsets_are_recovered():
    totals = np.random.default_rng(0).normal(0, 2, (1, 3, 500)).astype(np.float32)
    truth = softmax(1.5 * totals[0] + np.float32([[1], [0], [-1]]))
    scales, offsets = scales_and_offsets(totals, truth, np.ones((1, 500)))
    assert np.allclose([*scales, *offsets[0]], [1.5, 1, 0, -1], atol=0.02)


def test_like_bands_are_joined():
    table = np.array([[0, 0.0], [0, 0.01], [0, 1.0], [0, 1.01], [0, 3]])
    kept, points = joined(table, np.full(table.shape, 0.05))
    assert kept.tolist() == [1, 3] and points[:, 1].tolist() == [0, 10, 30]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_under_random_terms_it_needs_no_rationing(seed):
    """With every result available, a case that goes to the end gets each test that applies."""
    model = random_terms.under_random_terms("running_score", seed)[0]
    score, terms = model.policy, model.acting_terms
    endless = [replace(own, sure=own.sure + np.inf, unsure=0 * own.unsure) for own in score.stages]
    x = np.random.default_rng(seed).integers(2, size=(50, 6)).astype(float)
    limited, free = (
        replay(replace(score, stages=endless), own, x).bought
        for own in (terms, replace(terms, budget=np.inf, max_waits=np.inf))
    )
    assert (limited == free)[:, score.asks_for].all()
    assert model.describe()


@pytest.mark.slow
def test_a_panel_under_uneven_costs_answers_by_its_totals_alone(tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(3, size=400)
    x = y[:, None] + random.normal(size=(400, 4))
    costs = np.array([[0, 30, 90], [60, 0, 30], [200, 60, 0]])
    model = cwcf.CostAwareClassifier(1, costs, method="panel", effort=0.2).fit(x, y).model_
    assert isinstance(model.policy.classifier, RunningScore)
    own, planned = (replay(policy, model.terms, x) for policy in (model.policy, model.plan))
    assert (own.label == planned.label).all() and (own.bought == model.policy.features).all()
    least = costs[y, model.terms.answer(own.proba)].mean()
    assert costs[y, own.label].mean() < 1.1 * least
    model.save(tmp_path / "panel.cwcf")
    export(cwcf.Model.load(tmp_path / "panel.cwcf"), tmp_path / "sheet.svg", "Panel")
    assert (tmp_path / "sheet.svg").exists()  # a table of amounts would be refused
