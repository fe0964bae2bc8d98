"""Shrinking a protocol's probabilities by their measured overconfidence."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Search
from cwcf.learners.protocol.policy import LEAF, UNAVAILABLE, ProtocolTree

# A fallback keeps at least half of its spread. With a rare class, the main tree's spread comes from
# a few small leaves of high risk, and so overstates the noise everywhere else.
MOST_NOISE = 0.5
STEPS = np.linspace(0, 1, 9)[1:]  # the parts of a fallback's shrinkage that are tried in turn


def calibrated(tree: ProtocolTree, search: Search, share: float) -> ProtocolTree:
    """Moves the probabilities `share` of the way to the prior, and a fallback's further."""
    shrunk = replace(tree, proba=search.terms.towards(tree.proba, search.population.prior, share))
    return with_fallbacks_shrunk(shrunk, search.terms, share, search.population.real_rows)


def with_fallbacks_shrunk(
    tree: ProtocolTree, terms: Terms, share: float, people: int
) -> ProtocolTree:
    """Moves each fallback's probabilities towards those at its start, but changes no answer.

    `share` is the part of the main tree's spread of probabilities that is only noise. A fallback
    has about as much noise, as it was learned from the same people. But it lacks a strong test, so
    its spread is smaller, and noise is a larger part of it. That noise is never taken to be more
    than chance could give, with as many `people` in the training rows.
    """
    spreads, starts = _spreads(tree), _fallback_starts(tree)
    by_chance = np.minimum(share * spreads[0], _most_spread_by_chance(tree, people)[starts])
    noise = np.minimum(by_chance / (spreads[starts] + 1e-300), MOST_NOISE)
    moves = (noise - share).clip(0)[:, None] * (tree.proba[starts] - tree.proba)
    proba, answers = tree.proba.copy(), terms.answer(tree.proba)
    for step in STEPS:
        moved = tree.proba + step * moves
        same = (starts > 0) & (terms.answer(moved) == answers)
        proba[same] = moved[same]
    return replace(tree, proba=proba)


def _spreads(tree: ProtocolTree) -> Array:
    """Returns (N,) the variance of the probabilities in the leaves under each node.

    It assumes that every further test is available. A node's probabilities are a weighted mean of
    its two branches', which gives the share of the cases that take each.
    """
    spreads = np.zeros(len(tree.feature))
    for node in np.flatnonzero(tree.feature != LEAF)[::-1]:
        low, high, _ = tree.children[node]
        gap = tree.proba[low] - tree.proba[high]
        to_low = np.clip((tree.proba[node] - tree.proba[high]) @ gap / (gap @ gap + 1e-300), 0, 1)
        below = to_low * spreads[low] + (1 - to_low) * spreads[high]
        spreads[node] = to_low * (1 - to_low) * (gap @ gap) + below
    return spreads


def _most_spread_by_chance(tree: ProtocolTree, people: int) -> Array:
    """Returns (N,) the variance that sampling alone could give the leaves under each fallback.

    Each free parameter adds the variance of one case's class, divided by the number of people who
    reach the test that the fallback replaces. We count generously: one parameter for each leaf and
    each feature that could have been chosen for it.
    """
    leaves, reaching = np.ones(len(tree.feature)), np.ones(len(tree.feature))
    for node in np.flatnonzero(tree.feature != LEAF)[::-1]:
        low, high, fallback = tree.children[node]
        leaves[node], reaching[fallback] = leaves[low] + leaves[high], people * tree.share[node]
    variance = (tree.proba * (1 - tree.proba)).sum(1)
    return leaves * len(tree.categories) * variance / reaching.clip(1)


def _fallback_starts(tree: ProtocolTree) -> Array:
    """Returns, for each of the tree's N nodes, the root of the fallback that it lies in, or 0.

    A fallback is the subtree that a case follows when a test is unavailable. If fallbacks are
    nested, the outermost counts.
    """
    starts = np.zeros(len(tree.feature), int)
    for node in np.flatnonzero(tree.feature != LEAF):
        starts[tree.children[node]] = starts[node]
        fallback = tree.children[node, UNAVAILABLE]
        starts[fallback] = starts[node] or fallback
    return starts
