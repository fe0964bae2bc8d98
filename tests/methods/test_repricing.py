"""New prices that favour other features, where either of two routes settles the class."""

import sys

import numpy as np
import pytest

import cwcf

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repricing")]
OLD, NEW = [1, 1, 8, 8], [8, 8, 1, 1]


def routes(rows, seed):
    """The class is the XOR of the first pair, and of the second. The best policy costs 2."""
    random = np.random.default_rng(seed)
    y, first = random.integers(2, size=rows), random.integers(2, size=(rows, 2))
    bits = np.column_stack([first, first ^ y[:, None]])[:, [0, 2, 1, 3]]
    return bits + 0.1 * random.normal(size=(rows, 4)), y


@pytest.fixture(scope="module")
def lookahead():
    return cwcf.CostAwareClassifier(OLD, 200, method="lookahead", effort=0.7).fit(*routes(2000, 0))


def test_lookahead_moves_to_the_route_that_has_become_cheap_and_back(lookahead, tmp_path):
    X = routes(100, 1)[0]
    before, moved = lookahead.predict_proba(X), lookahead.with_terms(NEW)
    assert -cwcf.cost_scorer(moved, *routes(2000, 1)) < 2 + 1
    assert np.array_equal(lookahead.predict_proba(X), before)

    with pytest.warns(cwcf.CwcfWarning, match="not frozen"):
        moved.save(tmp_path / "moved.cwcf", frozen=False)
    for model in (moved, cwcf.load(tmp_path / "moved.cwcf")):
        assert np.array_equal(model.with_terms(OLD).predict_proba(X), before)


def test_without_torch_it_keeps_its_networks(lookahead, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    kept, old = (own.model_.acting_policy for own in (lookahead.with_terms(NEW), lookahead))
    assert kept.value_network is old.value_network


def test_a_cascade_builds_another_ladder_from_its_rows():
    past = routes(3000, 0)
    cascade = cwcf.CostAwareClassifier(OLD, 200, method="cascade").fit(*past)
    assert -cwcf.cost_scorer(cascade.with_terms(NEW, training=past), *routes(2000, 1)) < 2 + 1
