"""Keeps the probabilities of classes that the features do not predict at their base rates.

`cwcf.learners.teacher.unrelated_classes` finds such classes. Whatever a fit learned about them
would be the chance positions of their members, and would point to those people.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows

SMALL_SHARE = 0.2  # of all cases: a class with less is small
MANY_CLASSES = 5


def are_pooled(prior: Array, unrelated: list[int]) -> bool:
    """Whether the `unrelated` classes, which no feature predicts, are learned as one merged class.

    They are if there are many of them, and their shares in `prior` add up to enough. The share
    alone is no proof that they hold many people: weights can give five people half of a table.
    """
    return len(unrelated) >= MANY_CLASSES and prior[unrelated].sum() >= SMALL_SHARE


def with_unrelated_evened(mass: Array, prior: Array, unrelated: list[int] | None) -> Array:
    """Resets the probabilities of classes that the features do not predict to their base rates.

    `mass` (n, C) holds class probabilities, which may be weighted. Each class listed in `unrelated`
    gets its share of `prior` in every row. Each row keeps its sum, and the other classes keep their
    ratios. If the listed classes are many and large enough to be learned as one merged class, they
    keep their joint probability, and divide it in fixed shares.
    """
    if not unrelated:
        return mass
    marked, totals = np.isin(np.arange(len(prior)), unrelated), mass.sum(1, keepdims=True)
    together = prior[marked].sum()
    pooled = mass @ marked[:, None] if are_pooled(prior, unrelated) else totals * together
    # A row that had only unrelated classes gets the others in their overall shares.
    rest = (mass + 1e-12 * totals * prior) * ~marked
    rest *= (totals - pooled).clip(0) / rest.sum(1, keepdims=True).clip(1e-300)
    return rest + pooled * marked * prior / (together or 1)


def without_unrelated(rows: Rows, prior: Array, unrelated: list[int]) -> Rows:
    """Returns training rows that hide the classes which the features do not predict.

    The rows of those `unrelated` classes are dropped, or merged into one class if they are many and
    hold enough of `prior`. This is for privacy with a classifier of hard labels: resetting its
    predictions is not enough, since its saved weights would still reveal the members.
    """
    members = np.isin(rows.y, unrelated)
    if not are_pooled(prior, unrelated):
        return rows[~members] if members.any() else rows
    return replace(rows, y=np.where(members, unrelated[0], rows.y))
