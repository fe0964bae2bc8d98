"""Reading a LightGBM model into plain arrays, without the leaves that hold too few people."""

import re
from dataclasses import dataclass

import lightgbm
import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.learners.cascade.boosted_trees import LEAF, NUMBER, BoostedTrees
from cwcf.learners.teacher.binning import Binning

COUNTED_CELLS = 2_000_000  # pairs of a row and a tree to handle at a time, to bound memory


@dataclass
class Forest:
    """All nodes of a model's trees: first its S splits, and then its leaves."""

    numbers: Array  # (T,): each tree's place in the model. Trees of one leaf are left out
    roots: Array  # (T,)
    first_leaves: Array  # (T,)
    children: Array  # (S, 2): low and high
    column: Array  # (S,)
    cut: Array  # (S,): the last bin that goes low
    low_bins: dict[int, Array]  # instead, for a split on a set of bins
    value: Array  # (N,)
    rows: Array  # (N,): the training rows that got there
    constants: dict[int, float]  # the values of the trees that are left out, by their places

    @staticmethod
    def of(model: lightgbm.Booster) -> "Forest":
        """Reads LightGBM's text form, parsing one field at a time for all trees together."""
        texts = model.model_to_string().split("end of trees")[0].split("\nTree=")[1:]
        is_split = np.array(["\nnum_leaves=1\n" not in text for text in texts], bool)
        numbers = np.flatnonzero(is_split)
        whole = "".join(texts[number] for number in numbers)

        def read(field: str, kind: type = int, text: str = whole) -> Array:
            return np.fromstring(" ".join(re.findall(f"\n{field}=(.*)", text)), kind, sep=" ")

        sizes = read("num_leaves")
        roots, splits = np.cumsum(sizes - 1) - (sizes - 1), (sizes - 1).sum()
        first_leaves, tree = (
            splits + sizes.cumsum() - sizes,
            np.arange(len(sizes)).repeat(sizes - 1),
        )
        # LightGBM numbers a tree's splits from 0, and its leaves from -1 down.
        below = np.column_stack([read("left_child"), read("right_child")])
        children = np.where(
            below >= 0, roots[tree, None] + below, first_leaves[tree, None] + ~below
        )
        # A set of bins is written as bits, in words of 32. Each tree's bounds start at 0.
        words, widths = read("cat_threshold").astype("<u4"), np.diff(read("cat_boundaries"))
        sets = np.split(
            np.unpackbits(words.view(np.uint8), bitorder="little"), 32 * widths[widths > 0].cumsum()
        )
        coded = np.flatnonzero(read("decision_type") & 1).tolist()
        return Forest(
            numbers,
            roots,
            first_leaves,
            children,
            read("split_feature"),
            read("threshold", float).astype(int),
            {split: np.flatnonzero(bits) for split, bits in zip(coded, sets, strict=False)},
            np.r_[np.zeros(splits), read("leaf_value", float)],
            np.r_[read("internal_count"), read("leaf_count")],
            {
                at: read("leaf_value", float, texts[at])[0]
                for at in np.flatnonzero(~is_split).tolist()
            },
        )

    def people_in_leaves(self, model: lightgbm.Booster, bins: Array, persons: Array) -> Array:
        """Returns (N,) how many distinct `persons` (n,) have a row of `bins` in each leaf.

        `bins` are the training rows. LightGBM has counted those, so we only take off the repeats,
        for which just the people with several rows need to be run through the trees.
        """
        order = np.argsort(persons, stable=True)
        order = order[np.bincount(persons)[persons[order]] > 1]
        bins, persons, people = bins[order], persons[order], self.rows.copy()
        size = max(1, COUNTED_CELLS // model.num_trees())
        ends = np.unique(persons.searchsorted(persons[size::size]))  # no person is cut in two
        for block in np.split(np.arange(len(bins)), ends[ends > 0]):
            leaves = np.asarray(model.predict(bins[block], pred_leaf=True, num_threads=1))
            nodes = self.first_leaves + leaves.reshape(len(block), -1)[:, self.numbers]
            pairs = np.sort(persons[block, None] * len(people) + nodes, axis=None)
            repeats = pairs[np.diff(pairs, prepend=-1) == 0]
            people -= np.bincount(repeats % len(people), minlength=len(people))
        return people

    def prune(self, people: Array, model: lightgbm.Booster) -> None:
        """Removes each leaf of fewer than five `people` (N,), with the split that made it.

        Such a leaf could reveal those people. LightGBM's own minimum leaf size does not prevent it,
        since LightGBM estimates sizes from the hessians. The leaf's rows then take the other
        branch. Nodes cannot be removed from LightGBM's `model`, so there the leaf gets that
        branch's mean value.
        """
        splits, people = len(self.children), people.copy()
        stand_in, levels = np.arange(len(self.value)), self._by_depth()
        value, dropped = self.value.copy(), np.zeros(len(self.value), bool)
        for nodes in reversed(levels):
            parents = nodes[nodes < splits]
            pairs = self.children[parents]
            few = people[pairs] < FEW_ROWS
            weights = self.rows[pairs] * ~few + 1e-9
            value[parents] = (weights * value[pairs]).sum(1) / weights.sum(1)
            people[parents], dropped[pairs] = people[pairs].max(1), few
            kept = pairs[np.arange(len(pairs)), few[:, 0] * 1]
            stand_in[parents] = np.where(few.any(1), stand_in[kept], parents)
        # If no leaf of a tree has people enough, one remains, and adds nothing.
        dropped[self.roots] = people[self.roots] < FEW_ROWS
        value[self.roots[dropped[self.roots]]] = 0
        for nodes in levels:
            pairs = self.children[parents := nodes[nodes < splits]]
            value[pairs] = np.where(dropped[pairs], value[parents, None], value[pairs])
        leaves = splits + np.flatnonzero(dropped[splits:])
        trees = self.first_leaves.searchsorted(leaves, "right") - 1
        for tree, leaf in zip(trees.tolist(), leaves.tolist(), strict=True):
            model.set_leaf_output(
                int(self.numbers[tree]), int(leaf - self.first_leaves[tree]), value[leaf]
            )
        self.value, self.roots, self.children = value, stand_in[self.roots], stand_in[self.children]

    def _by_depth(self) -> list[Array]:
        """Returns the nodes of each depth, with each low child just before its high one."""
        levels = [self.roots]
        while len(parents := levels[-1][levels[-1] < len(self.children)]):
            levels.append(self.children[parents].ravel())
        return levels

    def as_trees(
        self, features: Array, binning: Binning, categories: Array, classes: int
    ) -> BoostedTrees:
        """Converts the forest to `BoostedTrees`, with thresholds in the user's units and not bins.

        `features` gives the table's index of each column that LightGBM saw, and `categories` (F,)
        each feature's number of categories. `classes` is the number of scores.
        """
        nodes = np.concatenate(self._by_depth())
        at = np.flatnonzero(nodes < len(self.children))
        splits = nodes[at]
        feature, level_set = np.full((2, len(nodes)), [[LEAF], [NUMBER]], np.int32)
        child, low_share = np.zeros(len(nodes), np.int32), np.zeros(len(nodes), np.float32)
        feature[at] = used = features[self.column[splits]]
        child[at] = len(self.roots) + 2 * np.arange(len(at))
        sizes = self.rows[self.children[splits]]
        low_share[at] = sizes[:, 0] / sizes.sum(1)
        number = self.value[nodes]
        number[at] = binning.edges[used, self.cut[splits].clip(max=binning.edges.shape[1] - 1)]
        coded = np.flatnonzero(categories[used])
        level_set[at[coded]] = np.arange(len(coded))
        low_levels = binning.level_bins[used[coded]] <= self.cut[splits[coded], None]
        for row, split in enumerate(splits[coded].tolist()):
            if split in self.low_bins:
                low = np.zeros(binning.edges.shape[1] + 1, bool)
                low[self.low_bins[split]] = True
                low_levels[row] = low[binning.level_bins[used[coded[row]]]]
        start = np.zeros(classes)
        for place, constant in self.constants.items():
            start[1 if classes == 2 else place % classes] += constant
        scored = np.ones_like(self.numbers) if classes == 2 else self.numbers % classes
        roots = np.arange(len(self.roots))
        return BoostedTrees(
            roots, scored, feature, child, number, low_share, level_set, low_levels, start
        )
