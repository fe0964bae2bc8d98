"""A decision tree as the boxes of a flowchart."""

from collections.abc import Iterator

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.protocol.policy import LEAF, ProtocolTree
from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.words import CANNOT_BE_HAD, answer_box, order_lines, result_words
from cwcf.model.model import Model


def tree_box(model: Model, tree: ProtocolTree, node: int, have: Array) -> Box:
    """The subtree at `node`, for a case that has paid for the features `have` (F,)."""
    if (feature := int(tree.feature[node])) == LEAF:
        answer = int(model.acting_terms.answer(proba := tree.proba[node]))
        right = proba[answer] if answer < len(proba) else None
        return answer_box(model, answer, tree.share[node], right)
    name, new = model.wording.name(feature), tree.order[node] & ~have
    lines = order_lines(model, new, have) if new.any() else []
    if np.flatnonzero(new).tolist() != [feature]:
        lines.append(Line(f"Look at {name}", True))
    paid = have | new
    paid[feature] = True
    levels = np.ones(tree.categories[feature], bool)
    branches = [
        Branch(result, tree_box(model, tree, child, paid), name)
        for result, child in _results(model, tree, node, paid, (-np.inf, np.inf), levels)
    ]
    if tree.share[fallback := tree.children[node, -1]]:  # else an earlier test has found it there
        paid[feature] = False
        branches.append(Branch(CANNOT_BE_HAD, tree_box(model, tree, fallback, paid), name, True))
    return Box(lines, branches)


def _results(
    model: Model,
    tree: ProtocolTree,
    node: int,
    paid: Array,
    ends: tuple[float, float],
    levels: Array,
) -> Iterator[tuple[str, int]]:
    """Each result in words, and its node. Looks at one feature in a row become one box.

    The value is known to lie above ends[0] and up to ends[1], or among `levels` (bool).
    """
    feature, (low, high, _) = int(tree.feature[node]), tree.children[node].tolist()
    cut, goes_low = (
        float(np.clip(tree.threshold[node], *ends)),
        tree.low_levels[node, : len(levels)],
    )
    sides = [(low, (ends[0], cut), levels & goes_low), (high, (cut, ends[1]), levels & ~goes_low)]
    for child, own_ends, own_levels in sides if low != high else [(low, ends, levels)]:
        if not (own_levels.any() if len(levels) else own_ends[0] < own_ends[1]):
            continue
        if tree.feature[child] == feature and not (tree.order[child] & ~paid).any():
            yield from _results(model, tree, child, paid, own_ends, own_levels)
        elif own_levels.all() if len(levels) else np.isinf(own_ends).all():
            yield "in hand", child
        elif len(levels):
            yield model.wording.among(feature, np.flatnonzero(own_levels).tolist()), child
        else:
            words = model.wording.between(feature, *own_ends)
            yield result_words(model, feature, words), child
