"""Forward selection of a fixed set of features, scored by a nearest-neighbour classifier.

It gives a baseline for tables whose features interact, where a scorecard would be too weak.
"""

import numpy as np
from scipy.spatial import KDTree

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.panels import whole_panel, within_limits
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.forward_selection import forward_selection
from cwcf.learners.teacher.encoding import Encoding

# Neighbours that vote; the most features in a panel; the features tried at each later step; and the
# steps without a gain after which it stops.
NEIGHBOURS, MOST_FEATURES, SHORTLIST, PATIENCE = 8, 12, 16, 2
MOST_LEARNED, MOST_JUDGED = 4000, 1000  # rows, for speed: every trial runs a search for neighbours
LEAST_DISTANCE = 0.1  # added to each distance, so that an exact match does not outvote all others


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
        if not within_limits(panel, terms) or not (used := panel[encoding.owners]).any():
            return np.inf
        distances, near = KDTree(known[:, used]).query(
            new[:, used], list(range(1, count + 1)), eps=0.5
        )
        proba = np.einsum("nk,nkc->nc", 1 / (distances + LEAST_DISTANCE), votes[near])
        errors = terms.loss.realised(judge.y, proba)
        price = terms.bill(panel) + terms.wait_cost * rules.waits_for(panel, terms)
        return float(price + np.average(errors, weights=judge.weights))

    def panel_of(chosen: list[int]) -> Array:
        return whole_panel(np.isin(np.arange(len(categories)), chosen), terms)

    best, least, misses = rules.owed_at_first(terms), np.inf, 0
    measured = np.flatnonzero(learn.measured).tolist()
    for chosen, total in forward_selection(measured, lambda own: cost(panel_of(own)), SHORTLIST):
        panel, misses = panel_of(chosen), misses + 1
        if total < least:
            best, least, misses = panel, total, 0
        if misses == PATIENCE or panel.sum() >= MOST_FEATURES:
            break
    return best, least
