"""The mixture as a classifier: its density, the scaling of its inputs, and its calibration."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.core.unrelated import with_unrelated_evened
from cwcf.learners.mixture.density import Conditioned, Density
from cwcf.learners.mixture.information import Contest
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.networks.rank_scaler import RankScaler

BLOCK_CELLS = 400_000  # of the largest array for a block of rows, so that it stays in the cache


class Appraisal(NamedTuple):
    """Rows' class probabilities, their remaining uncertainty, and each test's information."""

    proba: Array  # (n, C)
    doubt: Array  # (n,): an entropy-like measure of the uncertainty about the answer
    information: Array  # (n, F)


@dataclass(frozen=True, eq=False)
class MixtureClassifier:
    STORED_AS: ClassVar[str] = "mixture_classifier"

    columns: Array  # (D,): the features that the scaler and the density know, in their order
    scaler: RankScaler
    density: Density
    # (2,): the evidence from t known values is multiplied by `slopes @ [1 - 1 / t, 1 / t]`.
    slopes: Array
    bias: Array  # (C,): added to the log odds once there is any evidence
    unrelated: list[int]  # classes that always get their overall share
    # Without one of the tests that most cases rely on, the evidence of the others may deserve more
    # or less belief. Rows that lack such a test then have their own slopes and bias.
    relied_on: list[int] = field(default_factory=list)  # (R,): places among the `columns`
    without_them: list[Array] = field(default_factory=list)  # (R,) of (2 + C,)

    def scaled(self, values: Array) -> Array:
        """Returns (n, D) the modelled features of the user's values (n, F), scaled."""
        return self.scaler(values[:, self.columns])

    def proba(self, values: Array) -> Array:
        """Returns (n, C) class probabilities, given `values` (n, F) in which NaN is unknown."""
        proba = np.empty((len(values), len(self.bias)))
        for rows, z, given in conditioned_in_blocks(self.density, self.scaled(values)):
            proba[rows] = self._calibrated(z, given)
        return proba

    def appraised(self, values: Array, loss: Loss) -> Appraisal:
        count = len(values)
        found = Appraisal(np.empty((count, loss.classes)), np.empty(count), np.zeros(values.shape))
        for rows, z, given in conditioned_in_blocks(self.density, self.scaled(values)):
            found.proba[rows] = proba = self._calibrated(z, given)
            contest = Contest.of(self.density, z, given, proba, loss)
            found.doubt[rows] = contest.doubt()
            found.information[rows[:, None], self.columns] = contest.information()
        return found

    def contests(self, values: Array, loss: Loss) -> Iterator[tuple[Array, Contest]]:
        """Yields blocks of row indices, each with a `Contest` that values sets of tests."""
        for rows, z, given in conditioned_in_blocks(self.density, self.scaled(values)):
            yield rows, Contest.of(self.density, z, given, self._calibrated(z, given), loss)

    def _calibrated(self, z: Array, given: Conditioned) -> Array:
        prior, counts = self.density.prior, (~np.isnan(z)).sum(1, keepdims=True)
        own = np.r_[self.slopes, self.bias][None]
        for test, without in zip(self.relied_on, self.without_them, strict=True):
            own = np.where(np.isnan(z[:, test, None]), without, own)
        slope = own[:, :1] + (own[:, 1:2] - own[:, :1]) / counts.clip(1)
        logits = (counts > 0) * (slope * self.density.evidence(given) + own[:, 2:])
        return with_unrelated_evened(softmax(np.log(prior) + logits), prior, self.unrelated)


def conditioned_in_blocks(density: Density, z: Array) -> Iterator[tuple[Array, Array, Conditioned]]:
    """Yields (row indices, those rows of `z`, the density conditioned on their known values).

    Rows are sorted by how many values they know, so that a block needs little padding.
    """
    counts = (~np.isnan(z)).sum(1)
    order, start = np.argsort(-counts, stable=True), 0
    while start < len(z):
        most = counts[order[start]]
        cells = max(most**2 * len(density.labels), (64 + 8 * most) * z.shape[1])
        rows = order[start : start + max(1, BLOCK_CELLS // cells)]
        start += len(rows)
        yield rows, z[rows], density.given(z[rows])
