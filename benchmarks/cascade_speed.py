"""A cascade's `acquire` against LightGBM's own `predict` of the same trees, in CPU seconds.

python cascade_speed.py [small] [large] [--rows N]

Each step's trees are written back into a LightGBM model, which must give the step's probabilities
on full rows. LightGBM is then timed in two ways: with each step on only the rows that the cascade
scored with it, and with each main step on every row. With a missing value it follows one branch,
where the cascade averages over both.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable
from unittest import mock

import lightgbm
import numpy as np
from scipy.special import softmax
from sklearn.datasets import make_classification

import cwcf
from cwcf.core.arrays import Array
from cwcf.learners.cascade.boosted_trees import LEAF, BoostedTrees
from shared import seconds

# Training rows, classes and the classes' separation. More rows give larger trees.
TABLES = {"small": (5000, 4, 2.0), "large": (30_000, 2, 0.7)}
FEATURES, UNAVAILABLE = 16, 0.7


def tree_as_text(trees: BoostedTrees, root: int) -> str:
    splits, leaves, children = list[int](), list[int](), dict[int, list[int]]()

    def number(node: int) -> int:  # LightGBM counts splits from 0 up, and leaves from -1 down
        own = leaves if trees.feature[node] == LEAF else splits
        own.append(node)
        if own is leaves:
            return -len(leaves)
        place = len(splits) - 1
        children[node] = [number(trees.child[node]), number(trees.child[node] + 1)]
        return place

    number(root)
    fields = {
        "num_leaves": [len(leaves)],
        "num_cat": [0],
        "split_feature": trees.feature[splits].tolist(),
        "threshold": trees.number[splits].tolist(),
        "decision_type": [2] * len(splits),
        "left_child": [children[node][0] for node in splits],
        "right_child": [children[node][1] for node in splits],
        "leaf_value": trees.number[leaves].tolist(),
    }
    return "".join(f"{name}={' '.join(map(repr, own))}\n" for name, own in fields.items())


def as_lightgbm(trees: BoostedTrees) -> Callable[[Array], Array]:
    """A function from rows to probabilities, with one LightGBM model for each class's trees."""
    head = (
        f"tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        f"max_feature_idx={FEATURES - 1}\nobjective=regression\n"
        f"feature_names={' '.join(f'x{at}' for at in range(FEATURES))}\n"
        f"feature_infos={' '.join(['none'] * FEATURES)}\n\n"
    )
    boosters = {}
    for label in np.unique(trees.scored):
        texts = (tree_as_text(trees, root) for root in trees.roots[trees.scored == label])
        body = "".join(f"Tree={place}\n{text}\n\n" for place, text in enumerate(texts))
        boosters[label] = lightgbm.Booster(model_str=f"{head}{body}end of trees\n")

    def predict(x: Array) -> Array:
        scores = np.tile(trees.start, (len(x), 1))
        for label, booster in boosters.items():
            scores[:, label] += booster.predict(x, raw_score=True, num_threads=1)
        return softmax(scores, axis=1)

    return predict


def rows_by_step(model: cwcf.Model, x: Array) -> dict[BoostedTrees, Array]:
    """The distinct rows that each step scores, as it sees them."""
    seen, scoring = defaultdict(list), BoostedTrees.predict_proba

    def noting(trees: BoostedTrees, rows: Array) -> Array:
        seen[trees].append(rows)
        return scoring(trees, rows)

    with mock.patch.object(BoostedTrees, "predict_proba", noting):
        model.acquire(x)
    return {trees: np.vstack(parts) for trees, parts in seen.items()}


def compare(model: cwcf.Model, x: Array, full: Array) -> str:
    scored, main = rows_by_step(model, x), [step.model for step in model.acting_policy.steps]
    twins = {trees: as_lightgbm(trees) for trees in {*scored, *main}}
    for trees, twin in twins.items():
        np.testing.assert_allclose(twin(full[:200]), trees.predict_proba(full[:200]), atol=1e-9)
    ours = seconds(lambda: model.acquire(x))
    same = seconds(lambda: [twins[trees](rows) for trees, rows in scored.items()])
    every = seconds(lambda: [twins[trees](x) for trees in main])
    return f"{ours:.2f} s: {ours / same:.2f} on the same rows, {ours / every:.2f} on every row"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--rows", type=int, default=20_000)
    options = parser.parse_args()
    for name in options.tables:
        rows, classes, separation = TABLES[name]
        x, y = make_classification(
            rows + options.rows,
            FEATURES,
            n_informative=6,
            n_classes=classes,
            class_sep=separation,
            random_state=0,
        )
        estimator = cwcf.CostAwareClassifier(effort=0.15, method="cascade")
        model, new = estimator.fit(x[:rows], y[:rows]).model_.frozen_copy(), x[rows:]
        holes = np.where(np.random.default_rng(0).random(new.shape) < UNAVAILABLE, np.nan, new)
        print(f"{name}, full rows: {compare(model, new, new)}", flush=True)
        print(f"{name}, {UNAVAILABLE:.0%} unavailable: {compare(model, holes, new)}", flush=True)
