"""Calibrates a running score's probabilities, without changing its points or when it stops."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rules import ruled_out
from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Search
from cwcf.learners.outages import outages
from cwcf.learners.running_score.chances import priors_and_scales
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.scorecard import Scorecard
from cwcf.learners.running_score.stage import Stage
from cwcf.learners.running_score.stopping import reached
from cwcf.learners.teacher.soft_rows import SoftRows

ROWS = 2000
# The weight of the rows that have lost a test, against those that have not. They go on to the later
# stages, where they must not be outweighed by the few usual rows with far higher totals.
OUTAGE_WEIGHT = 2


def calibrated(score: RunningScore, search: Search, share: float) -> RunningScore:
    """Refits each stage's probabilities, on held-out rows with and without an important test.

    Their labels are shrunk towards the prior by the teacher's overconfidence. `share` is the whole
    of the score's overconfidence, which its stated shares of right answers lose.
    """
    if not score.stages:
        return score
    rows, stages = _with_outages(score, search.holdout.first(ROWS), search.terms), score.stages
    totals = score.start + np.cumsum([stage.added(rows.x) for stage in stages], 0)
    stops = np.array([stage.decide(own)[0] for stage, own in zip(stages, totals, strict=True)])
    blind = score.prior * rows.mass.sum(1, keepdims=True)
    mass = rows.mass + search.population.optimism * (blind - rows.mass)
    totals, mass = (own.swapaxes(-1, -2).astype(np.float32, "C") for own in (totals, mass))
    found = priors_and_scales(totals, score.start, mass, score.prior, stops, reached(stops))
    shrunk = [
        replace(stage, prior=prior, scale=float(scale), right=_shrunk(stage, score, share))
        for stage, prior, scale in zip(stages, *found, strict=True)
    ]
    return replace(score, stages=shrunk)


def _with_outages(score: RunningScore, rows: SoftRows, terms: Terms) -> SoftRows:
    """Returns `rows` with the tests that apply to them, and then a copy in which each loses one."""
    x = np.where(ruled_out(rows.x, terms), np.nan, rows.x)
    points = {
        feature: Scorecard([feature], [cuts], [by_band], score.prior).totals(x)
        for stage in score.stages
        for feature, cuts, by_band in zip(stage.features, stage.cuts, stage.points, strict=True)
    }
    lost = outages(points, rows.mass @ terms.loss.misses, terms)
    gappy = SoftRows(np.where(lost, np.nan, x), OUTAGE_WEIGHT * rows.mass)
    return SoftRows.joined([SoftRows(x, rows.mass), gappy])


def _shrunk(stage: Stage, score: RunningScore, share: float) -> Array:
    """Returns the stage's shares of right answers, moved `share` of the way to the prior.

    For an answer that is not a class, such as "refer", the prior is 0.
    """
    blind = np.append(score.prior, 0)[stage.answers.clip(max=len(score.prior))]
    return (stage.right + share * (blind - stage.right)).round(3)
