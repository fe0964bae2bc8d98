"""Which panels a ladder has: backward elimination, and cheap stand-ins for a dear step."""

import lightgbm
import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosting import Booster
from cwcf.candidates.cascade.stopping import with_dependants
from cwcf.problem.rows import Rows
from cwcf.problem.terms import BUDGET_SLACK, Terms

DROPPED = 0.2  # the share of a panel's features that goes at each rung; more on a wide table
PERMUTED_FEATURES, PERMUTED_ROWS, PERMUTED_ROUNDS = 40, 1000, 40


def importance_of(booster: Booster, model: lightgbm.Booster, panel: Array, rows: Rows) -> Array:
    """(F,): how much the loss on `rows` rises when a feature is shuffled; of many, their gain."""
    importance, rows = np.zeros(len(panel)), rows.at_most(PERMUTED_ROWS, len(booster.tilt))
    importance[panel] = gains = model.feature_importance("gain")
    if panel.sum() > PERMUTED_FEATURES:
        return importance
    x, shuffled = rows.x[:, panel], np.random.default_rng(0).permutation(rows.x[:, panel])

    def proba(bins: Array) -> Array:
        return booster.proba(model, bins, min(PERMUTED_ROUNDS, model.current_iteration()))

    targets = (
        (np.eye(len(booster.tilt))[rows.y] + proba(x)) / 2 * booster.tilt * rows.weights[:, None]
    )

    def loss(bins: Array) -> float:  # labels alone would be too noisy on so few rows
        return -(targets * np.log(proba(bins) + 1e-3)).sum() / len(rows)

    rises = [loss(np.where(np.arange(len(gains)) == at, shuffled, x)) for at in range(len(gains))]
    # The gain breaks ties among features whose rise is lost in the noise of so few rows.
    importance[panel] = (np.array(rises) - loss(x)).clip(0) + 0.02 * gains / (gains.sum() or 1)
    return importance


def smaller_panel(panel: Array, importance: Array, terms: Terms) -> Array:
    """Drops the features that tell least for the money that they would free.

    A group's fee, and the wait, are shared among the features that need them. The ladder does not
    step over the largest panel that the budget allows.
    """
    members = terms.members * panel[:, None]
    prices = terms.prices + members @ (terms.fees / members.sum(0).clip(1))
    prices = prices + terms.wait_cost * terms.is_delayed / max(1, (panel & terms.is_delayed).sum())
    value = importance / (prices + 1e-3 * (prices.mean() or 1))
    value[list(terms.mandatory)] = np.inf
    for own, needed, _ in terms.requires:
        value[needed] = max(value[needed], value[own] * panel[own])

    def affordable(features: Array) -> bool:
        return bool(terms.bill(with_dependants(features, terms)) <= terms.budget * BUDGET_SLACK)

    smaller, count = panel.copy(), panel.sum()
    share = DROPPED if count <= PERMUTED_FEATURES / 2 else 1.5 * DROPPED
    for feature in np.flatnonzero(panel)[np.argsort(value[panel], stable=True)][
        : max(1, round(share * count))
    ]:
        smaller[feature] = False
        if affordable(smaller) and not affordable(panel):
            break
    return smaller


def stand_ins(lower: Array, upper: Array, usable: Array, terms: Terms) -> Array:
    """(F,): where the bill more than doubles, the cheapest other features for half of that rise.

    Elimination drops a cheap test early if a dear one says the same, yet it may settle most rows.
    """
    low, high = (terms.bill(with_dependants(panel, terms)) for panel in (lower, upper))
    others, cheap = np.flatnonzero(usable & ~upper), np.zeros_like(lower)
    for feature in others[np.argsort(terms.quote(lower)[others], stable=True)]:
        wider = cheap | (np.arange(len(cheap)) == feature)
        if high <= 2 * low or terms.bill(with_dependants(lower | wider, terms)) > (low + high) / 2:
            break
        cheap = wider
    return cheap


def better_half(features: Array, gains: Array, terms: Terms) -> Array:
    """(F,): the half of `features` with most gain for their price; none of a single one."""
    places = np.flatnonzero(features)
    ranked = places[np.argsort(-gains[places] / (terms.prices[places] + 1e-9), stable=True)]
    return np.isin(np.arange(len(features)), ranked[: len(places) // 2])
