"""Joins the decision trees for several ranges of one feature into one that can be exported."""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.bands.policy import Bands
from cwcf.learners.panel.policy import Panel
from cwcf.learners.protocol.policy import LEAF, ProtocolTree


def as_one_protocol(bands: Bands, x: Array, weights: Array, terms: Terms) -> ProtocolTree | None:
    """Joins the bands' trees into one tree that first branches on the bands' feature.

    Returns None unless every band's policy is a tree.

    The rows `x` (n, F), whose `weights` sum to 1, give the share of cases at each node.
    """
    parts = []
    for band, policy in enumerate(bands.policies):
        if (tree := _as_tree(policy)) is None:
            return None
        nodes = np.arange(len(tree.feature))
        answers = tree.answer(nodes, bands.terms_of(band, terms))
        parts.append(replace(tree, answers=answers, proba=bands.tilted(tree.proba, band)))
    joined, price = parts[-1], float(terms.prices[bands.feature])
    for edge, low in zip(bands.edges[::-1], parts[-2::-1], strict=True):
        joined = _split(bands, edge, low, joined, price)
    return _with_shares(joined, x, weights)


def _as_tree(policy: Any) -> ProtocolTree | None:
    if isinstance(policy, Panel) and isinstance(tree := policy.classifier, ProtocolTree):
        order = np.zeros_like(tree.order)
        order[0] = policy.features & (tree.feature[0] != LEAF)
        return replace(tree, order=order)
    return policy if isinstance(policy, ProtocolTree) else None


def _split(
    bands: Bands, edge: float, low: ProtocolTree, high: ProtocolTree, price: float
) -> ProtocolTree:
    """Returns one tree whose root tests the bands' feature at the threshold `edge`.

    Values up to it go to the tree `low`, and the others to `high`. `price` is recorded as what the
    root's test saves.
    """
    start, fallback = 1 + len(low.feature), low if bands.fallback == 0 else high
    assert fallback.answers is not None
    root = {
        "feature": bands.feature,
        "threshold": edge,
        "low_levels": np.arange(low.low_levels.shape[1]) <= edge,
        "children": [1, start, 1 if fallback is low else start],
        "order": np.arange(len(low.categories)) == bands.feature,
        "proba": fallback.proba[0],
        "share": 1.0,
        "saving": price,
        "answers": fallback.answers[0],
    }
    low, high = (
        replace(low, children=low.children + 1),
        replace(high, children=high.children + start),
    )
    nodes = {
        name: np.concatenate([np.array([value]), getattr(low, name), getattr(high, name)])
        for name, value in root.items()
    }
    return replace(low, **nodes)


def _with_shares(tree: ProtocolTree, x: Array, weights: Array) -> ProtocolTree:
    """Recounts the share of cases at each node, since each band's tree had counted all cases."""
    nodes, live, shares = np.zeros(len(x), int), np.arange(len(x)), np.zeros(len(tree.feature))
    while len(live):
        shares += np.bincount(nodes[live], weights[live], len(shares))
        live = live[tree.feature[nodes[live]] != LEAF]
        at = nodes[live]
        nodes[live] = tree.children[at, tree.branch(at, x[live, tree.feature[at]])]
    return replace(tree, share=shares.round(3))
