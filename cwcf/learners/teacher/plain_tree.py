"""An ordinary decision tree on all features, which finds sharp boundaries between classes.

Smooth classifiers and evenly filled bins both miss a class that occupies a narrow range of one
feature, or a hundred classes that are consecutive ranges of it. The tree's thresholds become bin
edges, and where it beats the ensemble it labels the synthetic rows.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from cwcf.core.arrays import Array

BITS_TO_GROW = 3  # the information that a split must gain, summed over its rows, to be tried
SMOOTHING = 0.05  # each leaf is smoothed towards the prior by this many rows


@dataclass(frozen=True)
class PlainTree:
    """A decision tree whose inputs are ranks.

    A numeric feature is replaced by the rank of its value. The levels of a categorical feature are
    ranked by their commonest class, so that a threshold can separate them.
    """

    tree: DecisionTreeClassifier
    values: list[Array]  # each feature's distinct training values, rising
    ranks: list[Array]  # of those values
    categories: Array  # (F,)
    prior: Array

    @staticmethod
    def fit(x: Array, y: Array, categories: Array, classes: int) -> "PlainTree":
        """Fits and prunes the tree. `x` (n, F) has no holes."""
        values, ranks, inputs = [], [], np.empty(x.shape, np.float32)
        for feature, column in enumerate(x.T):
            distinct, codes = np.unique(column, return_inverse=True)
            values.append(distinct)
            ranks.append(
                _by_main_class(codes, y) if categories[feature] else np.arange(len(distinct))
            )
            inputs[:, feature] = ranks[-1][codes]
        # Pruning in the manner of minimum description length: a split must gain half as many bits
        # as it takes to name its feature and its threshold.
        tree = DecisionTreeClassifier(
            criterion="entropy",
            min_impurity_decrease=BITS_TO_GROW / len(y),
            ccp_alpha=np.log2(x.size) / 2 / len(y),
            random_state=0,
        )
        prior = np.bincount(y, minlength=classes) / len(y)
        return PlainTree(tree.fit(inputs, y), values, ranks, categories, prior)

    def predict_proba(self, x: Array) -> Array:
        """Returns (n, C) smoothed class probabilities.

        A value is read as the nearest one in training. A missing value takes the branch with more
        rows.
        """
        inputs = np.empty(x.shape, np.float32)
        for feature, (values, ranks) in enumerate(zip(self.values, self.ranks, strict=True)):
            inputs[:, feature] = ranks[
                (values[:-1] / 2 + values[1:] / 2).searchsorted(x[:, feature])
            ]
        leaves, nodes = self.tree.apply(np.where(np.isnan(x), np.nan, inputs)), self.tree.tree_
        counts = np.tile(SMOOTHING * self.prior + 1e-9, (len(x), 1))
        counts[:, self.tree.classes_] += nodes.value[leaves, 0] * nodes.n_node_samples[leaves, None]
        return counts / counts.sum(1, keepdims=True)

    def gaps(self, feature: int) -> Array:
        """Returns (m, 2) the neighbouring values between which the tree has a threshold."""
        nodes = self.tree.tree_
        below = np.unique(nodes.threshold[nodes.feature == feature].astype(int))
        return self.values[feature][np.column_stack([below, below + 1])]


def _by_main_class(codes: Array, y: Array) -> Array:
    """Returns each level's rank, by its commonest class and then by how mixed it is."""
    counts = np.zeros((codes.max() + 1, y.max() + 1))
    np.add.at(counts, (codes, y), 1)
    main = counts.argmax(1)
    purity = counts.max(1) / counts.sum(1)
    return np.lexsort((np.where(main == 0, -purity, purity), main)).argsort()
