"""A fixed set of features for a smooth classifier, by forward selection with nearest neighbours."""

import numpy as np
from scipy.spatial import KDTree

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.terms import BUDGET_SLACK, Terms
from cwcf.learners.forward_selection import forward_selection
from cwcf.learners.teacher.encoding import Encoding

NEIGHBOURS, MOST_FEATURES, SHORTLIST, PATIENCE = 8, 12, 16, 2
MOST_LEARNED, MOST_JUDGED = 4000, 1000


def smooth_panel(learn: Rows, judge: Rows, terms: Terms, categories: Array) -> tuple[Array, float]:
    """Returns the panel (F,) of least total cost on the rows `judge`, and that cost.

    Features are added one at a time. Each panel answers by the nearest neighbours among the rows
    `learn`.
    """
    classes = terms.loss.classes
    learn, judge = learn.at_most(MOST_LEARNED, classes), judge.at_most(MOST_JUDGED, classes)
    encoding = Encoding.fit(learn, categories)
    known, new = (encoding.inputs(encoding.scaler(rows.x)) for rows in (learn, judge))
    votes, count = np.eye(classes)[learn.y] * learn.weights[:, None], min(NEIGHBOURS, len(learn))

    def cost(panel: Array) -> float:
        if (price := _price(panel, terms)) == np.inf or not (used := panel[encoding.owners]).any():
            return np.inf
        distances, near = KDTree(known[:, used]).query(
            new[:, used], list(range(1, count + 1)), eps=0.5
        )
        proba = np.einsum("nk,nkc->nc", 1 / (distances + 0.1), votes[near])
        errors = terms.loss.realised(judge.y, proba)
        return price + float(np.average(errors, weights=judge.weights))

    def panel_of(chosen: list[int]) -> Array:
        panel = rules.owed_at_first(terms) | np.isin(np.arange(len(categories)), chosen)
        return terms.with_bundles(rules.with_prerequisites(panel, terms))

    best, least, misses = rules.owed_at_first(terms), np.inf, 0
    measured = np.flatnonzero(learn.measured).tolist()
    for chosen, total in forward_selection(measured, lambda own: cost(panel_of(own)), SHORTLIST):
        panel, misses = panel_of(chosen), misses + 1
        if total < least:
            best, least, misses = panel, total, 0
        if misses == PATIENCE or panel.sum() >= MOST_FEATURES:
            break
    return best, least


def _price(panel: Array, terms: Terms) -> float:
    """Returns a panel's bill plus the cost of its waits, or infinity if the limits forbid it."""
    bill, waits = float(terms.bill(panel)), bool((panel & terms.is_delayed).any())
    in_turn = any(
        panel[own] and own in terms.delayed and needed in terms.delayed
        for own, needed, _ in terms.requires
    )
    if bill > terms.budget * BUDGET_SLACK or waits + in_turn > terms.max_waits:
        return np.inf
    return bill + (waits + in_turn) * terms.wait_cost
