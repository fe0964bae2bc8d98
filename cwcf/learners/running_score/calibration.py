"""Shrinking a running score's probabilities towards the prior. Its points and limits stay."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.auto.search import Search
from cwcf.learners.running_score.chances import priors_and_scales
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.stage import Stage
from cwcf.learners.running_score.stopping import reached

ROWS = 2000


def calibrated(score: RunningScore, search: Search, share: float) -> RunningScore:
    """Refits each stage's probabilities, to labels that are shrunk towards the prior by `share`."""
    if not score.stages or share <= 0:
        return score
    rows, stages = search.holdout.first(ROWS), score.stages
    totals = score.start + np.cumsum([stage.added(rows.x) for stage in stages], 0)
    stops = np.array([stage.decide(own)[0] for stage, own in zip(stages, totals, strict=True)])
    stated = np.array([stage.proba(own) for stage, own in zip(stages, totals, strict=True)])
    mass = (stated + share * (score.prior - stated)) * rows.mass.sum(1, keepdims=True)
    totals, mass = (own.transpose(0, 2, 1).astype(np.float32, "C") for own in (totals, mass))
    found = priors_and_scales(totals, score.start, mass, score.prior, stops, reached(stops))
    shrunk = [
        replace(stage, prior=prior, scale=float(scale), right=_shrunk(stage, score, share))
        for stage, prior, scale in zip(stages, *found, strict=True)
    ]
    return replace(score, stages=shrunk)


def _shrunk(stage: Stage, score: RunningScore, share: float) -> Array:
    """Returns the stage's shares of right answers, moved `share` of the way to the prior.

    For an answer that is no class, such as "refer", the prior is 0.
    """
    blind = np.append(score.prior, 0)[stage.answers.clip(max=len(score.prior))]
    return (stage.right + share * (blind - stage.right)).round(3)
