"""Intervals and stated probabilities, against exact ones and by simulation."""

import numpy as np
import pytest
from scipy import stats

import cwcf
from cwcf.core.terms import Terms
from cwcf.evidence.intervals import Design, Mean, unseen_stake

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("mistakes", [0, 1, 4])
def test_rare_mistakes_get_poissons_exact_interval(mistakes):
    costs, ones = 5000.0 * (np.arange(5000) < mistakes), np.ones(5000)
    found = Design(np.arange(5000)).cost(Mean.of(costs, ones), (0, 5000), 0)
    exact = [
        stats.gamma.ppf(0.025, mistakes) if mistakes else 0,
        stats.gamma.ppf(0.975, mistakes + 1),
    ]
    assert found == pytest.approx(exact, abs=0.02)


def test_rare_dear_mistakes_among_80_rows_are_covered():
    random, design, covered = np.random.default_rng(0), Design(np.arange(80)), []
    for _ in range(300):
        costs = random.uniform(0, 20, 80) + random.choice([0, 100, 2000], 80, p=[0.89, 0.1, 0.01])
        low, high = design.cost(Mean.of(costs, np.ones(80)), (0, 2000), 0)
        covered.append(low <= 10 + 10 + 20 <= high)
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (lambda random: np.where(random.random(200) < 0.004, 100_000, 10), 409.96),
        (lambda random: 10 * (1 + random.pareto(1.3, 200)), 10 * 1.3 / 0.3),
    ],
)
def test_a_heavy_tail_of_stakes_is_covered(draw, mean):
    random, design, covered = np.random.default_rng(0), Design(np.arange(200)), []
    for _ in range(200):
        stakes = draw(random)
        costs = Mean.of(stakes * (random.random(200) < 0.4), np.ones(200))
        low, high = design.cost(costs, (0, unseen_stake(stakes, mean)), 0)
        covered.append(low <= 0.4 * mean <= high)
    assert np.mean(covered) >= 0.92


def test_mistakes_among_a_few_heavy_rows_are_covered():
    random, design, covered = np.random.default_rng(0), Design(np.arange(1000)), []
    weights = np.where(np.arange(1000) < 10, 20.0, 1)
    for _ in range(200):
        costs = Mean.of(100 * (weights > 1) * (random.random(1000) < 0.15), weights)
        low, high = design.cost(costs, (0, 100), 0)
        covered.append(low <= 15 * 200 / 1190 <= high)
    assert np.mean(covered) >= 0.92


def test_a_share_is_wilsons_and_copies_add_nothing():
    hits = np.arange(200) < 150
    wilson = stats.binomtest(150, 200).proportion_ci(method="wilson")
    assert Design(np.arange(200)).share(hits, np.ones(200)) == pytest.approx(list(wilson))
    copied = Design(np.arange(200).repeat(5)).share(hits.repeat(5), np.ones(1000))
    assert copied == pytest.approx(list(wilson), abs=1e-3)


def test_probabilities_move_towards_the_prior_and_keep_their_answer():
    terms, prior = Terms.plain([1], 100, 2), np.array([0.8, 0.2])
    moved = terms.towards(np.array([[0, 1], [1, 0], [0.45, 0.55]]), prior, 0.25)
    np.testing.assert_allclose(moved, [[0.2, 0.8], [0.95, 0.05], [0.4995, 0.5005]])


@pytest.mark.parametrize("method", ["protocol", "panel"])
def test_the_shares_of_a_model_of_60_rows_are_true_of_new_ones(method, shared_teachers):
    gaps = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        y = np.arange(4060) % 2
        x = random.normal(size=(4060, 12)) + np.outer(y, [0.9, 0.5] + [0] * 10)
        model = cwcf.CostAwareClassifier(1, 200, method=method, effort=0.02).fit(x[:60], y[:60])
        out = model.model_.replay(x[60:])
        gaps.append(out.proba.max(1).mean() - (out.label == y[60:]).mean())
    assert abs(np.mean(gaps)) < 0.05  # their standard error is 0.02


def test_spending_on_a_few_rows_gets_the_poisson_interval():
    """Two of 1,000 rows spend 1. The exact interval for a count of 2 ends at 7.22."""
    spent, design = 1.0 * (np.arange(1000) < 2), Design(np.arange(1000))
    assert design.amount(Mean.of(spent, np.ones(1000)))[1] == pytest.approx(0.00722, rel=0.05)
    assert design.amount(Mean.of(spent * 0 + 5, np.ones(1000))) == pytest.approx([5, 5])
