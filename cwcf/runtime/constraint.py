"""The interface of a constraint that a model promises to keep, such as a recall."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.loss import Loss
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms


class Constraint(Protocol):
    """A bound on some kind of error, which is tested on rows that were held back from the fit.

    A constraint says how to raise the cost of its errors, and whether an outcome passes its test.
    `fit/constraints.py` then searches for the cheapest policy that passes, for any list of them.
    """

    @property
    def confidence(self) -> float: ...

    @property
    def counts_misses(self) -> bool:
        """Whether it counts the rows that get a wrong class, or else bounds a mean loss."""

    @property
    def measure(self) -> str:
        """What it bounds, as in "recall"."""

    def aim(self, classes: Sequence[Any]) -> str:
        """Returns the bound in words, as in "a recall of 0.95 for overt"."""

    def covered(self, rows: Rows) -> Array:
        """Returns (n,) bool the rows that the bound applies to, such as those of one class."""

    @property
    def fewest_rows(self) -> int:
        """The fewest held-back rows with which its test can pass, even with no error."""

    @property
    def sets_the_loss(self) -> bool:
        """Whether the constraint replaces the stated error costs.

        If True, it is met at the least spending, and the stated error costs play no part. If False,
        they stand, and the constraint only raises the cost of the errors that it bounds.
        """

    def surcharge(self, terms: Terms, train: Rows) -> Array:
        """Returns what to add to the loss's amounts to about double the cost of the bounded errors.

        The fit tries multiples of it, to make a policy avoid those errors.
        """

    def unit_loss(self, terms: Terms, train: Rows) -> Loss:
        """Returns a loss for the bounded errors, scaled so that its mean is 1 right at the bound.

        If `sets_the_loss`, a multiple of it replaces the stated loss. It keeps any column that the
        stated error costs are proportional to.
        """

    def tested(
        self, rows: Rows, outcome: Outcome, terms: Terms, weights: Array, heaviest: float
    ) -> Self:
        """Tests the constraint on held-back rows, and returns a copy that holds the result.

        `rows` are those that it covers, with their `weights` (n,), and `outcome` is what the policy
        did for them. If all weights are 0, the rows cannot support a figure and the test must fail.
        `heaviest` is the weight of the heaviest group of rows, whether held back or not.
        """

    def at_best(self, weights: Array, groups: Array, heaviest: float) -> Self:
        """Returns the result that the test would have if the policy made no error at all.

        The arguments describe the held-back rows, as in `tested`. If even this fails, they are too
        few.
        """

    @property
    def rows(self) -> int:
        """The effective number of rows in its test."""

    @property
    def passed(self) -> bool: ...

    def failure(self, classes: Sequence[Any], terms: Terms) -> str:
        """Returns the message, with cures, for when even the strictest policy fails this test."""
