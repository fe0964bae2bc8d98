"""Meets a mean budget that lies between two policies' spending, by sending some cases to each.

The choice is not random, since a case must get the same answer whenever and wherever it is asked
about. Instead a threshold on a cheap test divides the cases, and those that gain most from the
costlier policy get it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Policy
from cwcf.core.rounding import FEW_ROWS, round_quantiles
from cwcf.core.sweep import Point
from cwcf.core.terms import Terms
from cwcf.learners.bands.joining import as_one_protocol
from cwcf.learners.bands.policy import Bands

CUTS = 50  # thresholds tried for a feature, so that spending moves in steps of 2% of the gap


def mixed(cheap: Point, dear: Point, mean_budget: float) -> Policy | None:
    """Returns a policy that sends some cases to `cheap` and the rest to the costlier `dear`.

    A threshold on one test divides them, chosen to err least within `mean_budget`. The result acts
    under `dear.terms`. It is None if no such division gains anything within that budget.
    """
    terms, x, proba = dear.terms, dear.sample, dear.outcome.proba
    gains = cheap.losses(proba, terms) - dear.losses(proba, terms)
    best, most = None, 0.0
    for feature in _open_at_first(terms):
        column = x[:, feature]
        asked = (np.arange(x.shape[1]) == feature) & ~np.isnan(x)
        low, high = (terms.bill(plan.outcome.bought | asked) for plan in (cheap, dear))
        for edge, dear_side in _cuts(column):
            goes_dear = (column > edge if dear_side else column <= edge) | np.isnan(column)
            gain = gains @ goes_dear
            if gain > most and np.where(goes_dear, high, low).mean() <= mean_budget:
                best, most = (feature, edge, dear_side), gain
    if best is None:
        return None
    feature, edge, dear_side = best
    plans = [cheap, dear] if dear_side else [dear, cheap]
    policies, scales = [own.policy for own in plans], [own.scale / dear.scale for own in plans]
    bands = Bands(feature, np.array([edge]), [], policies, scales, dear_side, features=x.shape[1])
    # The cheap policy's probabilities were fitted to all cases. We reweight them to match the
    # costlier policy's better estimate of the class shares among the cases that it now gets.
    tilts, side = np.ones((2, proba.shape[1])), bands.band_of(x) != dear_side
    tilts[1 - dear_side] = terms.loss.tilt(proba[side].mean(0), cheap.outcome.proba[side])
    bands = replace(bands, tilts=tilts)
    return as_one_protocol(bands, x, np.full(len(x), 1 / len(x)), terms) or bands


def _open_at_first(terms: Terms) -> list[int]:
    """Returns the tests that a new case can get with no wait, and that may divide the cases.

    One with a monotonic constraint is left out, since the policies on the two sides of its
    threshold might answer in the wrong order.
    """
    state = Ledger(terms, np.full((1, len(terms.prices)), np.nan)).state
    open_ = np.flatnonzero(state.for_sale(terms)[0] & ~terms.is_delayed).tolist()
    return [feature for feature in open_ if feature not in dict(terms.directions)]


def _cuts(column: Array) -> Iterator[tuple[float, int]]:
    """Yields round thresholds with several rows on each side.

    Each comes twice: with 0 and with 1, for the side (below or above) that gets the costlier
    policy.
    """
    ordered = np.sort(column[~np.isnan(column)])
    if len(ordered) < 2 * FEW_ROWS:
        return
    for edge in np.unique(round_quantiles(ordered, CUTS)).tolist():
        if FEW_ROWS <= ordered.searchsorted(edge, "right") <= len(ordered) - FEW_ROWS:
            yield from ((edge, 0), (edge, 1))
