"""Class probabilities that say nothing of the classes that the features do not predict.

`cwcf.teacher.unrelated_classes` finds such classes. Whatever a fit learned about them would be the
chance positions of their members, and would point to those people.
"""

import numpy as np

from cwcf.arrays import Array

SMALL_SHARE = 0.2  # of all cases: a class with less is small


def with_unrelated_evened(mass: Array, prior: Array, unrelated: list[int] | None) -> Array:
    """`mass` (n, C) with each `unrelated` class at its overall share in every row.

    Each row keeps its sum, and the other classes keep their ratios. If the unrelated classes
    together are not small, they are treated as one class that is divided in fixed shares.
    """
    if not unrelated:
        return mass
    marked, totals = np.isin(np.arange(len(prior)), unrelated), mass.sum(1, keepdims=True)
    together = prior[marked].sum()
    pooled = totals * together if together < SMALL_SHARE else mass[:, marked].sum(1, keepdims=True)
    # A row that had only unrelated classes gets the others in their overall shares.
    rest = (mass + 1e-12 * totals * prior) * ~marked
    rest *= (totals - pooled).clip(0) / rest.sum(1, keepdims=True).clip(1e-300)
    return rest + pooled * marked * prior / (together or 1)
