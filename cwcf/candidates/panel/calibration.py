"""Shrinking a panel's probabilities towards the prior."""

from dataclasses import replace

import numpy as np

from cwcf.candidates.calibration import edges_over_prior
from cwcf.candidates.panel.policy import Panel, Scorecard
from cwcf.candidates.protocol import calibration as trees
from cwcf.candidates.search import Search

SCALES, ROWS = np.linspace(1, 0.3, 15), 1000


def calibrated(panel: Panel, search: Search, share: float) -> Panel:
    """A scorecard's points are scaled down, as is usual for a logistic regression on few rows."""
    if not isinstance(card := panel.classifier, Scorecard):
        return replace(panel, classifier=trees.calibrated(card, search, share))
    rows, prior = search.holdout.first(ROWS), search.population.prior
    aim = (1 - share) * edges_over_prior(panel, search.terms, rows, prior)[0]
    best = panel, np.inf
    for scale in SCALES:
        points = [np.round(scale * own).astype(int) for own in card.points]
        scaled = replace(panel, classifier=replace(card, points=points))
        if (miss := abs(edges_over_prior(scaled, search.terms, rows, prior)[0] - aim)) > best[1]:
            break
        best = (scaled, miss) if miss < best[1] else best
    return best[0]
