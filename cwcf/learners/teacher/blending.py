"""Blends synthetic rows with one Gaussian of all classes, so that enough of them are hard cases.

The sampler draws each row among neighbours of its own class, which thins out the rows near the
border between classes. The ensemble that labels them (the "teacher") has also learned the rows that
they are drawn around. So it is surer of synthetic rows than of new ones, and a policy that is
fitted to them buys too little.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from cwcf.core.arrays import Array

SHARES = (0.05, 0.1, 0.2, 0.35, 0.5)  # of the variance, that may be drawn from the Gaussian
CLOSE_ENOUGH = 0.01  # in nats: rows that are so nearly as hard as real ones are not blended
SHIFT = 0.25  # the most by which a class's share of the rows may change, relatively
SHRINKAGE = 20  # in rows: the ridge of the regression, and the pull towards independent features


@dataclass(frozen=True)
class Blend:
    """A Gaussian of the numeric features, given a row's flags and categories. It reads no label.

    Calling it redraws the part `share` of a synthetic row's variance from that Gaussian.
    """

    expected: Array  # (n, N): each real row's numbers, as its flags and categories predict them
    root: Array  # (N, N): the Cholesky factor of the covariance around that
    share: float = 0.0

    @staticmethod
    def fit(numbers: Array, discrete: Array, weights: Array) -> "Blend":
        """Regresses the scaled `numbers` (n, N) on the inputs `discrete` (n, D)."""
        weights = weights[:, None] / weights.mean()
        centre, discrete = (weights * numbers).mean(0), discrete - (weights * discrete).mean(0)
        products = discrete.T @ (weights * discrete) + SHRINKAGE * np.eye(discrete.shape[1])
        expected = centre + discrete @ np.linalg.solve(products, discrete.T @ (weights * numbers))
        offsets, doubt = numbers - expected, SHRINKAGE / (SHRINKAGE + len(numbers))
        covariance = offsets.T @ (weights * offsets) / len(offsets)
        covariance = (1 - doubt) * covariance + np.diag(doubt * covariance.diagonal() + 1e-6)
        return Blend(expected.astype(np.float32), np.linalg.cholesky(covariance).astype(np.float32))

    def __call__(self, numbers: Array, rows: Array, random: np.random.Generator) -> Array:
        """Blends the synthetic `numbers` (m, N), which were drawn around the real `rows` (m,)."""
        expected, fresh = self.expected[rows], random.standard_normal(numbers.shape, np.float32)
        kept = (1 - self.share) ** 0.5 * (numbers - expected)
        return expected + kept + self.share**0.5 * fresh @ self.root.T


def matching_share(labels_at: Callable[[float], Array], entropy_on_new_rows: float) -> float:
    """Returns how much noise synthetic rows can take before they are harder than real ones.

    The result is a share of their variance: one of `SHARES`, or 0. `labels_at` gives the teacher's
    probabilities (m, C) for rows that are blended by a share. Their mean entropy may rise to the
    one on real rows that it has not learned. Where the classes form clusters, blending soon makes
    rows that are like none of them, and so the share stays small. Nor may blending much change a
    class's share of the rows, as it does for a class that occupies a narrow range of one feature.
    """
    found, plain = 0.0, labels_at(0)
    if entr(plain).sum(1).mean() > entropy_on_new_rows - CLOSE_ENOUGH:
        return found
    classes = plain.mean(0)
    for share in SHARES:
        labels = labels_at(share)
        is_shifted = (abs(labels.mean(0) - classes) > SHIFT * classes).any()
        if is_shifted or entr(labels).sum(1).mean() > entropy_on_new_rows:
            break
        found = share
    return found
