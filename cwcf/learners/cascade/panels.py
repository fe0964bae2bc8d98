"""Steps in choosing a cascade's feature sets: backward elimination, and cheap substitutes."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.panels import whole_panel, within_limits
from cwcf.core.rules import with_prerequisites
from cwcf.core.terms import Terms

DROPPED = 0.2  # the share of a panel's features that goes at each rung; more on a wide table
NEGLIGIBLE = 0.01  # of all importance: quick elimination drops that much in one step
WIDE = 20  # features; a larger panel loses a larger share at each rung
WIDE_FACTOR, QUICK_FACTOR = 1.5, 1.7  # on that share, for speed: on a large panel, in a side ladder
LEAST_PRICE = 1e-3  # of the mean price, added to each, so that free features rank by importance


def smaller_panel(
    panel: Array, importance: Array, terms: Terms, kept: Array, quick: bool = False
) -> Array:
    """Returns `panel` (F,) without the features of least importance per unit of price.

    Those in the mask `kept` stay, and `quick` drops more at a time. A group's fee, and the wait,
    are shared among the features that need them. It stops early if the panel comes within the
    limits, so that the ladder includes the largest panel that they allow.
    """
    members = terms.members * panel[:, None]
    prices = terms.prices + members @ (terms.fees / members.sum(0).clip(1))
    prices = prices + terms.wait_cost * terms.is_delayed / max(1, (panel & terms.is_delayed).sum())
    value = importance / (prices + LEAST_PRICE * (prices.mean() or 1))
    value[list(terms.mandatory)] = np.inf
    for own, needed, _ in terms.requires:
        value[needed] = max(value[needed], value[own] * panel[own])

    smaller, count, too_large = panel.copy(), panel.sum(), not within_limits(panel, terms)
    share = DROPPED * (1 if count <= WIDE else WIDE_FACTOR) * (QUICK_FACTOR if quick else 1)
    droppable = np.flatnonzero(panel & ~kept)
    ranked, dropped = (
        droppable[np.argsort(value[droppable], stable=True)],
        max(1, round(share * count)),
    )
    if quick:  # drop at once all those of almost no importance
        dropped = max(dropped, (importance[ranked].cumsum() < NEGLIGIBLE * importance.sum()).sum())
    for feature in ranked[:dropped]:
        smaller[feature] = False
        if too_large and within_limits(smaller, terms):
            break
    return smaller


def free_of_charge(terms: Terms) -> Array:
    """Returns a mask of the features that add no price and no wait to what every row must get."""
    every, given = np.eye(len(terms.prices), dtype=bool), whole_panel(terms.is_given, terms)
    whole = terms.with_bundles(with_prerequisites(every, terms)) | given
    return (terms.bill(whole) <= terms.bill(given)) & ~(whole & ~given & terms.is_delayed).any(1)


def addable(panel: Array, features: Array, terms: Terms) -> Array:
    """Returns (F,) those of `features` that the limits allow to be added, singly, to `panel`."""
    if within_limits(panel | features, terms):
        return features
    every = np.arange(len(panel))
    return np.array(
        [features[own] and within_limits(panel | (every == own), terms) for own in every]
    )


def stand_ins(lower: Array, upper: Array, usable: Array, terms: Terms) -> Array:
    """Returns (F,) cheap features to try between the panel `lower` and a much costlier `upper`.

    There are none unless the bill more than doubles. They are the cheapest `usable` features
    outside `upper`, up to half of the rise in the bill. Backward elimination drops a cheap test
    early if an expensive one holds the same information, yet the cheap one may be enough for most
    rows.
    """
    low, high = (terms.bill(whole_panel(panel, terms)) for panel in (lower, upper))
    others, cheap = np.flatnonzero(usable & ~upper), np.zeros_like(lower)
    for feature in others[np.argsort(terms.quote(lower)[others], stable=True)]:
        wider = cheap | (np.arange(len(cheap)) == feature)
        if high <= 2 * low or terms.bill(whole_panel(lower | wider, terms)) > (low + high) / 2:
            break
        cheap = wider
    return cheap


def better_half(features: Array, gains: Array, terms: Terms) -> Array:
    """Returns a mask of the half of the mask `features` with the highest `gains` per price.

    All three have shape (F,). Half of an odd number is rounded down.
    """
    places = np.flatnonzero(features)
    ranked = places[np.argsort(-gains[places] / (terms.prices[places] + 1e-9), stable=True)]
    return np.isin(np.arange(len(features)), ranked[: len(places) // 2])
