"""Shrinking a panel's probabilities towards the prior."""

from dataclasses import replace

import numpy as np

from cwcf.core.tilting import tilt_to
from cwcf.learners.auto.calibration import edges_over_prior
from cwcf.learners.auto.search import Search
from cwcf.learners.panel.policy import Panel
from cwcf.learners.protocol import calibration as trees
from cwcf.learners.running_score import calibration as scores
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.scorecard import POINTS, Scorecard
from cwcf.learners.teacher.soft_rows import SoftRows

# The factors that are tried on a scorecard's points, and the held-out rows on which they are tried.
# Points are whole numbers, so the factor is found by trial and not by formula.
SCALES, ROWS = np.linspace(1, 0.3, 15), 1000


def calibrated(panel: Panel, search: Search, share: float) -> Panel:
    """Returns the panel with its probabilities moved `share` of the way towards the prior.

    That corrects overconfidence. A scorecard's points are scaled down, as is usual for a logistic
    regression on few rows.
    """
    if isinstance(card := panel.classifier, RunningScore):
        return replace(panel, classifier=scores.calibrated(card, search, share))
    if not isinstance(card, Scorecard):
        return replace(panel, classifier=trees.calibrated(card, search, share))
    rows, prior = search.holdout.first(ROWS), search.population.prior
    aim = (1 - share) * edges_over_prior(panel, search.terms, rows, prior)[0]
    allowed = SCALES[: 1 + np.count_nonzero(SCALES[1:] >= _least_scale(card, search, rows))]
    return min(
        (replace(panel, classifier=_scaled(card, scale, rows)) for scale in allowed),
        key=lambda scaled: abs(edges_over_prior(scaled, search.terms, rows, prior)[0] - aim),
    )


def _least_scale(card: Scorecard, search: Search, rows: SoftRows) -> float:
    """Returns the smallest factor by which calibration may scale the scorecard's points.

    A floor is needed because overconfidence is measured on trees, which overfit a rare class far
    more than a scorecard can. It is van Houwelingen and le Cessie's shrinkage factor, counting a
    parameter for every band, and for every feature that could have been chosen.
    """
    population = search.population
    gain = (rows.mass * np.log(card.proba(card.totals(rows.x)) / card.prior + 1e-300)).sum()
    parameters = sum(len(own) - 1 for own in card.points) + len(population.categories)
    return 1 - parameters * (len(card.prior) - 1) / max(2 * population.real_rows * gain, 1e-9)


def _scaled(card: Scorecard, scale: float, rows: SoftRows) -> Scorecard:
    """Scales the points, and shifts them so each class keeps its mean probability on `rows`.

    Scaling alone would take most of a rare class's probability away.
    """
    if scale == 1 or not card.points:
        return card
    totals, weights = card.totals(rows.x), rows.mass.sum(1)
    means = np.average(card.proba(totals), 0, weights)
    shift = POINTS * np.log(tilt_to(means, card.proba(scale * totals), weights))
    shift -= shift[0] if len(shift) == 2 else shift.mean()  # of two classes, only one gets points
    points = [scale * own + shift / len(card.points) for own in card.points]
    return replace(card, points=[np.round(own).astype(int) for own in points])
