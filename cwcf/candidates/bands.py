"""A policy for each band of stakes, acting as one. Protocols join into one protocol."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from textwrap import indent
from typing import Any, ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.panel.policy import Panel
from cwcf.candidates.protocol.policy import LEAF, ProtocolTree
from cwcf.problem.capabilities import Describes, to_hand_over
from cwcf.problem.policy import Answer, State
from cwcf.problem.terms import Terms
from cwcf.problem.wording import Bound, Wording
from cwcf.teacher.soft_rows import SoftRows


@dataclass(frozen=True, eq=False)
class Bands:
    """A row buys as its band does, and gets the answer of least cost at its own stake."""

    STORED_AS: ClassVar[str] = "bands"

    feature: int  # the stake
    edges: Array  # (B - 1,): a stake up to an edge is below it
    stakes: list[float]  # what each band's policy was made for
    policies: list[Any]

    def _by_band(
        self, state: State, terms: Terms, act: Callable[[Any, State, Terms], Array]
    ) -> Array:
        """A stake that is not known yet counts as the largest."""
        bands = self.edges.searchsorted(state.values[:, self.feature])
        parts = [
            act(self.policies[band], state[bands == band], terms.at(self.stakes[band]))
            for band in np.unique(bands)
        ]
        return np.concatenate(parts)[bands.argsort(stable=True).argsort()]

    def choose(self, state: State, terms: Terms) -> Array:
        return self._by_band(state, terms, lambda policy, *given: policy.choose(*given))

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self._by_band(state, terms, lambda policy, *given: policy.classify(*given).proba)
        label = terms.answer(proba, state.values[:, self.feature])
        if all(isinstance(policy, ProtocolTree | Panel) for policy in self.policies):
            # On paper, an answer is the same throughout a band.
            label = self._by_band(state, terms, lambda own, *given: own.classify(*given).label)
        return Answer(label, proba)

    def hands_over(self, state: State, terms: Terms) -> Array:
        return self._by_band(state, terms, to_hand_over)

    def worth(self, state: State, terms: Terms) -> Array:
        return self._by_band(state, terms, lambda policy, *given: policy.worth(*given))

    def cut_points(self, feature: int) -> Array:
        cuts = [policy.cut_points(feature) for policy in self.policies]
        return np.unique(np.concatenate(cuts + [self.edges] * (feature == self.feature)))

    @property
    def asks_for(self) -> Array:
        return np.any([policy.asks_for for policy in self.policies], 0)

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Bands":
        pairs = zip(self.policies, self.stakes, strict=True)
        return replace(self, policies=[own.frozen(terms.at(at), rows, counts) for own, at in pairs])

    def in_words(self, wording: Wording, terms: Terms) -> str | None:
        """Each band's policy, if all can be written out.

        It is no `describe`, which would claim that answers change only at the cut points.
        """
        if not all(isinstance(policy, Describes) for policy in self.policies):
            return None
        ends, lines = pairwise(map(Bound, [-np.inf, *self.edges.tolist(), np.inf])), []
        for policy, stake, band in zip(self.policies, self.stakes, ends, strict=True):
            name, span = wording.name(self.feature), wording.between(self.feature, *band)
            lines.append(f"If {name} is {span} (error costs are counted at {stake:g}):")
            lines.append(indent(policy.describe(wording, terms.at(stake)), "    "))
        return "\n".join(lines)


def as_one_protocol(bands: Bands, rows: SoftRows, terms: Terms) -> ProtocolTree | None:
    """A protocol that first looks at the stake; None unless each band has a tree."""
    trees = [_as_tree(policy, bands.feature) for policy in bands.policies]
    parts = [
        replace(tree, answers=terms.at(stake).answer(tree.proba))
        for tree, stake in zip(trees, bands.stakes, strict=True)
        if tree
    ]
    if len(parts) < len(trees):
        return None
    joined = parts[-1]
    for edge, low in zip(bands.edges[::-1], parts[-2::-1], strict=True):
        joined = _split(bands.feature, edge, low, joined)
    return _with_shares(joined, rows)


def _as_tree(policy: Any, stake: int) -> ProtocolTree | None:
    if isinstance(policy, Panel) and isinstance(tree := policy.classifier, ProtocolTree):
        order = np.zeros_like(tree.order)
        order[0] = policy.features & (tree.feature[0] != LEAF)
        return replace(tree, order=order)
    return policy if isinstance(policy, ProtocolTree) else None


def _split(feature: int, edge: float, low: ProtocolTree, high: ProtocolTree) -> ProtocolTree:
    """A test of the stake above two trees. With no stake, a case goes as a large one does."""
    start = 1 + len(low.feature)
    root = {
        "feature": feature,
        "threshold": edge,
        "low_levels": np.zeros_like(low.low_levels[0]),
        "children": [1, start, start],
        "order": np.arange(len(low.categories)) == feature,
        "proba": high.proba[0],
        "share": 1.0,
        "saving": 0.0,
        "answers": 0 if high.answers is None else high.answers[0],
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


def _with_shares(tree: ProtocolTree, rows: SoftRows) -> ProtocolTree:
    """With the share of `rows` at each node. Each band's tree had counted all cases as its own."""
    nodes, live = np.zeros(len(rows.x), int), np.arange(len(rows.x))
    weights, shares = rows.mass.sum(1), np.zeros(len(tree.feature))
    while len(live):
        shares += np.bincount(nodes[live], weights[live], len(shares))
        live = live[tree.feature[nodes[live]] != LEAF]
        at = nodes[live]
        nodes[live] = tree.children[at, tree.branch(at, rows.x[live, tree.feature[at]])]
    return replace(tree, share=shares.round(3))
