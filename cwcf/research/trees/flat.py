"""Decision trees as flat arrays, walked as far as the known features allow."""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import State
from cwcf.core.terms import Terms

LEAF = -1


@dataclass(frozen=True)
class Trees:
    """T trees with N nodes in all, each node holding K outputs."""

    roots: Array  # (T,)
    feature: Array  # (N,), or LEAF
    threshold: Array  # (N,): a value up to it goes left
    children: Array  # (N, 2)
    value: Array  # (N, K): inner nodes have one too, for rows that can go no further

    @staticmethod
    def joined(parts: list["Trees"]) -> "Trees":
        """Several ensembles as one."""
        starts = np.cumsum([0] + [len(part.feature) for part in parts])
        pairs = list(zip(parts, starts, strict=False))
        return Trees(
            np.concatenate([part.roots + start for part, start in pairs]),
            np.concatenate([part.feature for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            np.concatenate([part.children + start for part, start in pairs]),
            np.concatenate([part.value for part in parts]),
        )

    def walk(self, x: Array) -> Array:
        """(n, T): the leaf that each row reaches in each tree, or the first split on a NaN."""
        nodes = np.tile(self.roots, len(x))
        moving = np.arange(len(nodes))
        while len(moving):
            at = nodes[moving]
            values = x[moving // len(self.roots), self.feature[at]]
            goes = (self.feature[at] != LEAF) & ~np.isnan(values)
            moving, at = moving[goes], at[goes]
            nodes[moving] = self.children[at, (values[goes] > self.threshold[at]).astype(int)]
        return nodes.reshape(len(x), -1)

    def total(self, x: Array) -> Array:
        """(n, K): the sum over the trees of the value at the node where each row stops."""
        return sum((self.value[nodes] for nodes in self.walk(x).T), np.zeros((len(x), 1)))

    def features_needed(self, state: State, terms: Terms) -> Array:
        """Returns the (n, F) mask of the features to buy next, so that each row can go on.

        They are the unknown features at whose splits it has stopped in some tree, as far as the
        terms allow them.
        """
        wanted = np.zeros((len(state), len(terms.prices) + 1), bool)  # the last column takes LEAF
        np.put_along_axis(wanted, self.feature[self.walk(state.values)], True, 1)
        return state.affordable(wanted[:, :-1], terms)
