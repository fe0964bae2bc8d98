"""Lookahead past a hundred features, where prototypes rank them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import cwcf
from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.learners.lookahead import fitting as lookahead
from cwcf.learners.lookahead.clusters import group_offsets
from cwcf.learners.lookahead.prototypes import Prototypes
from cwcf.learners.lookahead.settings import LookaheadSettings
from cwcf.learners.lookahead.sparse import sum_known
from cwcf.learners.training.task import Run
from toys import task_of

pytestmark = pytest.mark.slow

FEATURES = 120


def twins_among_noise(random, rows):
    """Features 5 and 77 each give the class away."""
    x, y = random.normal(size=(rows, FEATURES)), random.integers(2, size=rows)
    x[:, [5, 77]] += 8 * y[:, None]
    return x, y


def test_it_buys_the_cheaper_of_two_telling_features_and_nothing_else():
    prices = np.full(FEATURES, 3.0)
    prices[5] = 9
    terms = Terms.plain(prices, 200, 2)
    task, test = task_of(twins_among_noise, terms)
    policy = lookahead.fit(task, LookaheadSettings(0.15), Run()).plan(terms)
    for cheaper, listed in [(77, prices), (5, np.roll(prices, 72))]:
        own = replace(terms, prices=listed)
        outcome = replay(policy, own, test.x)
        assert outcome.bought[:, cheaper].all()
        assert outcome.total_costs(test.y, own).mean() < 3 + 1.5
    without = test.hiding(np.arange(FEATURES) == 77)
    assert replay(policy, terms, without.x).total_costs(test.y, terms).mean() < 9 + 1.5


def test_categories_with_holes_are_learned_and_survive_saving(tmp_path):
    random = np.random.default_rng(0)
    x = random.integers(3, size=(900, FEATURES)).astype(float)
    y = (x[:, 40] == 1).astype(int)
    x[:, 41:][random.random((900, FEATURES - 41)) < 0.1] = np.nan
    model = cwcf.CostAwareClassifier(categorical=list(range(FEATURES)), effort=0.15)
    model.fit(x[:600], y[:600]).save(tmp_path / "wide.cwcf")
    before, after = model.acquire(x[600:]), cwcf.load(tmp_path / "wide.cwcf").acquire(x[600:])
    assert (before.label == y[600:]).mean() > 0.98
    assert before.spent.mean() < 1.5
    assert np.array_equal(before.bought, after.bought)
    assert np.allclose(before.proba, after.proba, atol=1e-6)


def test_skipping_unknown_features_changes_no_sum():
    torch.manual_seed(0)
    values, table, known = torch.randn(9, 200, 3), torch.randn(600, 5), torch.rand(9, 200) < 0.02
    known[[0, 4, 8]] = False
    whole = (values * known[..., None]).flatten(1) @ table
    assert torch.allclose(sum_known(values, known, table), whole, atol=1e-5)


def test_information_against_a_hand_calculation():
    mixture = Prototypes(features=2, channels=1, classes=2, count=10)
    mixture.means[0, 0, 0], mixture.means[1, 0, 0] = 0.1, 0.9
    mixture.means[0, 1:, 0], mixture.means[1, 1:, 0] = 0.4, 0.6
    sure, vague = torch.zeros(2, 10), torch.full((2, 10), 0.05)
    sure[:, 0] = 0.5
    found = mixture.information(torch.stack([sure, vague]), torch.ones(1, 2))
    # The classes expect 0.1 and 0.9 of feature 0, or else 0.37 and 0.63; of feature 1, the same.
    assert found.numpy() == pytest.approx(np.array([[0.16, 0], [0.0169, 0]]) / 0.33, abs=1e-5)


def test_offsets_that_chance_explains_are_dropped():
    values = torch.tensor([[-3.0, -2], [-1, 1], [1, -1], [3, 2]])
    offsets = group_offsets(values, torch.ones(4, 2), torch.tensor([0, 0, 1, 1]), 3)
    # Column 0: 16 between the groups and 2 within, so 1 - 2/16 is kept. Column 1: 1 and 4.5.
    assert offsets.tolist() == [[-1.75, 0], [1.75, 0], [0, 0]]
