"""A guaranteed bound on an estimate's root mean squared error, and the test of that bound.

`fit/constraints.py` searches for a policy that passes the test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.loss import Loss
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.runtime.promise import check_confidence

# When the fit raises the error cost to meet the bound, an error of `limit` starts by costing at
# least this share of the price of all tests. Then the strictest policy buys every useful test,
# however small the stated error cost is.
LEAST_SURCHARGE = 1e-4


@dataclass(frozen=True)
class MaxError:
    """`max_error`, and how the model did in its test.

    Attributes
    ----------
    limit, confidence : float
        The root mean squared error on new rows is at most `limit`, with this confidence.
    rows : int
        How many rows were held back for the test. With groups or weights it is an effective number.
    error, bound : float
        The root mean squared error on those rows, and its upper confidence bound.
    sets_the_loss : bool
        No error cost was given, so the model spends as little as the promise allows.
    """

    STORED_AS: ClassVar[str] = "max_error"
    measure: ClassVar[str] = "error"
    argument: ClassVar[str] = "max_error"
    counts_misses: ClassVar[bool] = False
    fewest_rows: ClassVar[int] = 30  # with fewer, the spread of squared errors is too uncertain

    limit: float
    confidence: float
    sets_the_loss: bool = True
    rows: int = 0
    error: float = 0.0
    bound: float = 0.0

    def aim(self, classes: Sequence[Any]) -> str:
        return f"an error of at most {self.limit:g}"

    def covered(self, rows: Rows) -> Array:
        return np.ones(len(rows), bool)

    def surcharge(self, terms: Terms, train: Rows) -> Array:
        least = LEAST_SURCHARGE * terms.full_price * self.unit_loss(terms, train).amounts
        return np.maximum(terms.loss.amounts, least)

    def unit_loss(self, terms: Terms, train: Rows) -> Loss:
        return replace(terms.loss, amounts=np.array([[self.limit**-2]]))

    def tested(
        self, rows: Rows, outcome: Outcome, terms: Terms, weights: Array, heaviest: float
    ) -> "MaxError":
        return self._counted(np.square(outcome.label - rows.truth), weights, rows.groups, heaviest)

    def at_best(self, weights: Array, groups: Array, heaviest: float) -> "MaxError":
        return self._counted(np.zeros(len(weights)), weights, groups, heaviest)

    def _counted(
        self, squares: Array, weights: Array, groups: Array, heaviest: float
    ) -> "MaxError":
        """Returns a copy with the measured error, and its upper bound from a gamma distribution.

        `squares` (n,) are the held-back rows' squared errors. They are skewed, and a sample that
        lacks the rare large ones looks both better and surer than it is. So one more group is
        counted (Fay and Feuer, 1997): it errs as much as the worst one, and weighs as much as the
        `heaviest`, which may not have been held back.
        """
        from scipy.special import gammaincinv  # only a fit may need SciPy

        if not weights.any():
            return replace(self, rows=0)
        shares, parts = (
            np.bincount(groups, own) / weights.sum() for own in (weights, weights * squares)
        )
        worst = (parts[shares > 0] / shares[shares > 0]).max()
        largest = float(worst * max(shares.max(), heaviest / weights.sum()))
        mean, bound = float(parts.sum()), 0.0
        if mean:
            relative = (np.square(parts / mean - shares).sum() + (largest / mean) ** 2) * (
                mean / (mean + largest)
            ) ** 2
            bound = float(gammaincinv(1 / relative, self.confidence)) * relative * (mean + largest)
        return replace(
            self, rows=round(1 / (shares @ shares)), error=mean**0.5, bound=float(bound) ** 0.5
        )

    @property
    def passed(self) -> bool:
        return self.rows >= self.fewest_rows and self.bound <= self.limit

    def failure(self, classes: Sequence[Any], terms: Terms) -> str:
        if self.rows < self.fewest_rows:
            return (
                f"An error of at most {self.limit:g} cannot be promised: the held-back rows with"
                f" the tests count as only {self.rows}, and it takes {self.fewest_rows}. Add rows."
            )
        return (
            f"An error of at most {self.limit:g} cannot be promised: even the most thorough policy"
            f" had a root mean squared error of {self.error:.3g} on the {self.rows:,} held-back"
            f" rows, so it could be up to {self.bound:.3g}. Raise max_error, lower the"
            " confidence, add rows or features, or raise any budget."
        )

    def describe(self, classes: Sequence[Any]) -> str:
        """The promise and its test as a sentence."""
        return (
            f"With {100 * self.confidence:g}% confidence, its root mean squared error on new cases"
            f" is at most {self.limit:g}. On {self.rows:,} rows that were held back to test this,"
            f" it was {self.error:.3g}."
        )


def read_max_error(limit: Any, confidence: Any, has_error_cost: bool) -> list[MaxError]:
    """Checks the estimator's arguments, and returns the promise in a list, which may be empty."""
    check_confidence(confidence)
    if limit is None:
        return []
    if (
        isinstance(limit, bool)
        or not isinstance(limit, Real)
        or not 1e-100 < float(limit) < math.inf
    ):
        raise InputError(
            f"max_error is {limit!r}. Give a number above 0: the root mean squared error that you"
            " can accept, in the score's own units."
        )
    return [MaxError(float(limit), float(confidence), not has_error_cost)]
