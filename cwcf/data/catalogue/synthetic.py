"""The thesis's two Gaussian classes. It gives no parameters, so ours fit its description."""

from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import Source

SOURCES = {
    "synthetic": Source(
        "Synthetic",
        "Generated after the description in the thesis.",
        (20_000, 2, 2),
        embedded=True,
        best_return=(94.68, 94.68),
        revision=1,
    )
}
MEANS, DEVIATIONS = np.array([[20, 35], [33, 20]]), np.array([[3, 7], [8, 8]])
COVARIANCES = [
    np.outer(deviations, deviations) * np.array([[1, 0.8], [0.8, 1]]) for deviations in DEVIATIONS
]
ROWS_A_CLASS = 10_000
# The best policy buys feature 1 exactly when feature 0 lies in this range, as found by numerical
# integration.
OVERLAP = (7.2, 29.7)


def read(name: str, files: list[Path]) -> Dataset:
    random = np.random.default_rng(0)
    x = [
        random.multivariate_normal(mean, covariance, ROWS_A_CLASS, method="cholesky")
        for mean, covariance in zip(MEANS, COVARIANCES, strict=True)
    ]
    y = np.repeat([0, 1], ROWS_A_CLASS)
    return Dataset(np.concatenate(x), y, ["feature 0", "feature 1"], ["class 0", "class 1"])
