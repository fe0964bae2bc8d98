"""A grown tree as the arrays of a `ProtocolTree`."""

from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values
from cwcf.core.terms import Terms
from cwcf.learners.protocol.policy import LEAF, ProtocolTree
from cwcf.learners.protocol.tree import Node, split_rows
from cwcf.learners.teacher.population import Population


def as_protocol(tree: Node, population: Population, terms: Terms) -> ProtocolTree:
    nodes: list[dict[str, Any]] = []

    def add(
        node: Node | None, rows: Array, weight: float, seen: frozenset[int]
    ) -> tuple[int, float]:
        """Appends the subtree `node`, which `rows` of the population reach, to the list of nodes.

        Returns the index of its root, and its mean cost for a case that gets there. `weight` is the
        chance that the tests on the way were available or not, as this path assumes. The features
        `seen` are known to be available.
        """
        mass = population.mass.take(rows, 0).sum(0, dtype=float) + 1e-12 * population.prior
        number, at_once = len(nodes), float(terms.loss.risk(mass) / mass.sum())
        own: dict[str, Any] = {
            "feature": LEAF,
            "threshold": np.inf,
            "low_levels": np.zeros(population.level_bins.shape[1], bool),
            "children": [0, 0, 0],
            "order": np.zeros(len(population.edges), bool),
            "proba": mass / mass.sum(),
            "share": weight * mass.sum(),
            "saving": 0.0,
        }
        nodes.append(own)
        if not node or not node.test:
            return number, at_once
        feature, low, order = node.test
        rate = 0 if feature in seen else population.hole_rates[feature]
        parts = list(zip(node.sides, split_rows(population, node.test, rows), strict=True))
        if population.categories[feature]:
            levels = low[population.level_bins[feature]]
            if not levels[0]:  # so that the branches are read in the order of the levels
                levels, parts = ~levels, parts[::-1]
            own["low_levels"] = levels
        elif not low.all():
            own["threshold"] = _threshold(population.edges[feature], low.sum() - 1, feature, terms)
        sides = [add(*part, weight * (1 - rate), seen | {feature}) for part in parts]
        fallback, _ = add(node.fallback, rows, weight * rate, seen)
        shares = [nodes[side]["share"] for side, _ in sides]
        onward = float(np.average([cost for _, cost in sides], weights=np.add(shares, 1e-300)))
        own["feature"], own["saving"] = feature, at_once - onward
        own["children"], own["order"][list(order)] = [sides[0][0], sides[-1][0], fallback], True
        return number, node.price + onward

    add(tree, np.arange(len(population)), 1.0, frozenset())
    arrays = {key: np.array([node[key] for node in nodes]) for key in nodes[0]}
    return ProtocolTree(**arrays, categories=population.categories)


def _threshold(edges: Array, cut: int, feature: int, terms: Terms) -> float:
    """Returns the threshold for a split after the bin `cut`: that bin's upper edge.

    If a prerequisite has a threshold on this feature within the next bin, it returns that instead,
    so that the branch matches the prerequisite exactly.
    """
    above = np.append(edges, np.inf)[cut + 1]
    for _, needed, values in terms.requires:
        if needed == feature and isinstance(values, Values) and values.among is None:
            for bound in values.bounds:
                if bound.after and edges[cut] <= bound.value < above:
                    return bound.value
    return float(edges[cut])
