"""scikit-learn's forests as flat trees."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from cwcf.research.trees.flat import LEAF, Trees


def as_trees(forest: RandomForestClassifier, classes: int) -> Trees:
    """Each node's value is its distribution over all `classes`."""
    parts = []
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        value = np.zeros((tree.node_count, classes))
        value[:, forest.classes_] = tree.value[:, 0]
        feature = np.where(tree.children_left < 0, LEAF, tree.feature)
        children = np.column_stack([tree.children_left, tree.children_right])
        parts.append(Trees(np.zeros(1, int), feature, tree.threshold, children, value))
    return Trees.joined(parts)
