"""What may be bought and what must be: the one rule of the ledger, of training and of live cases.

A feature is for sale if it is still open, the budget pays for it, its prerequisites are in hand
with the right values, and, if it is delayed, the row may wait once more.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values, as_values
from cwcf.core.terms import Prerequisite, Terms
from cwcf.errors import InputError


def for_sale(
    open_: Any, in_hand: Any, quotes: Any, money_left: Any, requires: Sequence[Prerequisite]
) -> Any:
    """Returns the (..., F) mask of the `open_` features that can be bought next.

    It works on NumPy arrays and torch tensors alike. `money_left` is (..., 1), or None with no
    budget. The caller must already have removed from `open_` what `ruled_out` marks.
    """
    legal = open_ & (True if money_left is None else quotes <= money_left)
    for feature, needed, _ in requires:
        legal[..., feature] &= in_hand[..., needed]
    return legal


def meets(values: Any, required: float | Values | None) -> Array:
    """Which of a prerequisite's `values` are in hand and are as `required`."""
    return values == required if isinstance(required, float) else as_values(required).holds(values)


def ruled_out(values: Array, terms: Terms, waits: Array | None = None) -> Array:
    """(n, F): the features that each row may not order, whatever its budget.

    Either a prerequisite in `values` has the wrong value, or the feature is delayed and the row's
    `waits` (n,) have reached `terms.max_waits`. Without `waits`, only prerequisites count.
    """
    barred = np.zeros(values.shape, bool)
    for feature, needed, value in terms.requires:
        if value is not None:
            barred[:, feature] |= ~meets(values[:, needed], value) & ~np.isnan(values[:, needed])
    if terms.delayed and waits is not None:
        barred |= (waits >= terms.max_waits)[:, None] & terms.is_delayed
    return barred


def beyond_limits(terms: Terms) -> Array:
    """(F,): the features that no case can get: over budget, or delayed with no wait allowed."""
    too_dear = ~terms.affords(terms.prices + terms.members @ terms.fees)
    return too_dear | (terms.is_delayed & (terms.max_waits == 0))


def lost_with(feature: int, terms: Terms) -> Array:
    """Returns (F,) `feature`, and all the features that cannot be had without it."""
    return with_dependants(np.arange(len(terms.prices)) == feature, terms)


def with_prerequisites(features: Array, terms: Terms) -> Array:
    """(..., F): `features` and all that they require, directly or not."""
    features = features.copy()
    while True:
        before = features.sum()
        for feature, needed, _ in terms.requires:
            features[..., needed] |= features[..., feature]
        if features.sum() == before:
            return features


def with_dependants(features: Array, terms: Terms) -> Array:
    """(..., F): `features` and all that require them, directly or not."""
    features = features.copy()
    while True:
        before = features.sum()
        for feature, needed, _ in terms.requires:
            features[..., feature] |= features[..., needed]
        if features.sum() == before:
            return features


def waits_for(features: Array, terms: Terms) -> Array:
    """Returns (...,) the waits for `features` (..., F): their longest chain of delayed tests."""
    waits = (features & terms.is_delayed).astype(int)
    while True:
        before = waits.sum()
        for own, needed, _ in terms.requires:
            through = features[..., own] * (waits[..., needed] + terms.is_delayed[own])
            waits[..., own] = np.maximum(waits[..., own], through)
        if waits.sum() == before:
            return waits.max(-1)


def owed_at_first(terms: Terms) -> Array:
    """(F,): the mandatory features and their prerequisites, before anything is known."""
    return with_prerequisites(terms.mask(terms.mandatory), terms)


def still_owed(values: Array, unavailable: Array, terms: Terms) -> Array:
    """Returns the (n, F) mask of the tests that must still be ordered for the mandatory ones.

    These are the mandatory tests not yet in `values` (n, F), and their missing prerequisites. A
    test is dropped once it or a prerequisite is `unavailable` (n, F) or ruled out.
    """
    known, lost = ~np.isnan(values), unavailable | ruled_out(values, terms)
    for _ in terms.requires:  # enough sweeps for the longest chain
        before = lost.sum()
        for feature, needed, _value in terms.requires:
            lost[:, feature] |= lost[:, needed] & ~known[:, needed]
        if lost.sum() == before:
            break
    mandatory = np.isin(np.arange(values.shape[1]), terms.mandatory)
    return with_prerequisites(mandatory & ~known & ~lost, terms) & ~known & ~lost


def check_feasible(terms: Terms, names: Sequence[Any]) -> None:
    """Refuses mandatory features that the budget or the cap on waits cannot cover."""
    owed = owed_at_first(terms)
    listed = ", ".join(repr(names[feature]) for feature in np.flatnonzero(owed).tolist())
    if not terms.affords(price := float(terms.bill(owed))):
        raise InputError(
            f"The mandatory tests and their prerequisites ({listed}) cost {price:g}, more than the"
            f" budget of {terms.budget:g}. Raise the budget, or make fewer tests mandatory."
        )
    if (most := waits_for(owed, terms)) > terms.max_waits:
        raise InputError(
            f"The mandatory tests and their prerequisites ({listed}) take {most} wait(s), more"
            f" than max_waits of {terms.max_waits:g}. Raise it, or make fewer tests mandatory."
        )
