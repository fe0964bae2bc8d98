"""Whether a small table shows anything beyond one bell-shaped cloud for each class."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from cwcf.arrays import Array

MOST_ROWS, TRIALS, HELD_OUT, MOST_FEATURES = 600, 80, 0.15, 8
WIDTHS = (1.0, 0.8, 0.65, 0.5)  # of a kernel, over that of its class: 1 is linear discriminants
TIE = 1.007  # of Brier scores


def classes_are_gaussian(z: Array, y: Array) -> bool:
    """True if, on a few features at a time, narrower kernels predict held-out rows no better."""
    if len(y) > MOST_ROWS:
        return False
    random, truth = np.random.default_rng(0), np.eye(y.max() + 1)[y]
    scores = np.zeros(len(WIDTHS))
    for _ in range(TRIALS):
        held, kept = np.split(random.permutation(len(y)), [max(1, int(HELD_OUT * len(y)))])
        shown = random.permutation(z.shape[1])[: random.integers(2, MOST_FEATURES + 1)]
        part, classes = np.nan_to_num(z[:, shown]), truth[kept]
        centres = classes @ (classes.T @ part[kept] / classes.sum(0).clip(1)[:, None])
        offsets = part[kept] - centres
        covariance = offsets.T @ offsets / max(1, len(kept)) + 0.02 * np.eye(len(shown))
        whiten = np.linalg.inv(np.linalg.cholesky(covariance)).T
        for place, width in enumerate(WIDTHS):
            kernels = centres + (1 - width**2) ** 0.5 * offsets
            distances = cdist(part[held] @ whiten, kernels @ whiten, "sqeuclidean")
            proba = softmax(-distances / (2 * width**2), 1) @ classes
            scores[place] += np.square(proba - truth[held]).sum()
    return bool(scores[0] < TIE * scores.min())
