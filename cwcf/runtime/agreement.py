"""A guarantee that a model gives the same answers as one that the user already has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.disagreement import Disagreement
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.files.tables.levels import Levels
from cwcf.runtime.promise import Promise, is_share


@dataclass(frozen=True)
class Agreement(Promise):
    """One entry of `min_agreement`: how often the answer must match the user's own model.

    It is tested like a recall, with that model's answers in place of the true classes. The fit
    meets it at the least spending, whatever the stated error costs are.
    """

    STORED_AS: ClassVar[str] = "agreement"
    LOSS: ClassVar[type[ErrorMatrix]] = Disagreement
    A_MEASURE: ClassVar[str] = "an agreement"
    measure: ClassVar[str] = "agreement"
    sets_the_loss: ClassVar[bool] = True

    def is_miss(self, shape: tuple[int, ...]) -> Array:
        """Returns (C, A) which cells of a table of the user's answers by ours are disagreements.

        Only the rows of `classes` count. Unlike with a recall, mixing up two of those classes is a
        miss.
        """
        answers, due = np.arange(shape[1]), np.arange(shape[0])[:, None]
        return self.covers(due) & (answers != due)

    def _cure(self, terms: Terms) -> str:
        return (
            "Lower the agreement or the confidence, add rows, or let the budgets and the waits"
            " cover all that final_model reads. If it takes blanks as they are, give"
            " blanks='unavailable'."
        )

    def describe(self, classes: Sequence[Any]) -> str:
        which = f" that it calls {self.name(classes)}" * (len(self.classes) < len(classes))
        return (
            f"With {100 * self.confidence:g}% confidence, it agrees with your model on at least"
            f" {100 * self.recall:.6g}% of the new cases{which}. Of {self.rows:,} such rows"
            f" that were held back to test this, it differed on {self.misses:,}."
        )


def read_agreements(min_agreement: Any, confidence: float, classes: list[Any]) -> list[Agreement]:
    """Returns the promises for `min_agreement`: one share for all rows, or a share by class.

    If a class is left out, all rows together are also promised the lowest of the shares. Otherwise
    it would be cheapest never to answer that class.
    """
    if min_agreement is None:
        return []
    by_class = min_agreement if isinstance(min_agreement, Mapping) else {}
    shares = list(by_class.values()) or [min_agreement]
    if not all(map(is_share, shares)):
        raise InputError(
            f"min_agreement is {min_agreement!r}. Give a share between 0 and 1, such as 0.99, or"
            f" one by class, as in {{{classes[-1]!r}: 0.95}}."
        )
    known = Levels(classes)
    places = [[known.place(label, "min_agreement names no class")] for label in by_class]
    if len({place for [place] in places}) < len(classes):
        places, shares = [*places, list(range(len(classes)))], [*by_class.values(), min(shares)]
    return [
        Agreement(covered, float(share), float(confidence))
        for covered, share in zip(places, shares, strict=True)
    ]


def as_min_agreement(promises: Sequence[Any], classes: Array) -> Any:
    """Reverses `read_agreements`: returns the `min_agreement` among a model's `promises`."""
    shares = {own.key(classes): own.recall for own in promises if isinstance(own, Agreement)}
    by_class = {key: share for key, share in shares.items() if type(key) is not tuple}
    overall = min(shares.values(), default=None)
    return by_class or overall
