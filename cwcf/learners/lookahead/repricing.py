"""Training fitted networks a little further, for prices that favour other features."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.core.rows import Rows
from cwcf.learners.auto.search import Search
from cwcf.learners.lookahead.networks import Shape
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.lookahead.recipe import DOUBT
from cwcf.learners.lookahead.training import Learner, Recipe
from cwcf.learners.sizing import share_as_candidate, usual_cycles
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.device import isolated
from cwcf.learners.training.task import Run, Task

SHARE, PACE = 0.14, 0.5  # of a fit's cycles, and of its learning rates
VARIED = 0.1  # the share of episodes with other terms: enough not to forget those


def retrained(policy: LookaheadPolicy, search: Search) -> LookaheadPolicy:
    """Returns `policy` fine-tuned for the new prices in `search`, or as it is if that is no use.

    It trains on the rows that the model keeps for planning (its population), and compares the two
    policies' total cost on the holdout.
    """
    population, random = search.population, np.random.default_rng(0)
    pool = _pool(population, search.holdout, random)
    size = population.real_rows, len(population.categories)
    rows = Rows(pool.x, pool.drawn_labels(random), pool.mass.sum(1))
    task = Task(rows, rows[:1], search.terms, population.categories)
    shape = Shape(
        population.categories.tolist(),
        task.classes,
        len(policy.expand.edges),
        len(policy.predictor.bias),
        len(policy.predictor.blocks),
    )
    cycles = max(2, round(SHARE * search.effort * share_as_candidate(*size) * usual_cycles(*size)))
    trust = population.real_rows / (population.real_rows + DOUBT)
    recipe = Recipe(
        shape, cycles, 1, True, 0, trust, VARIED, True, True, policy, PACE, policy.unrelated
    )
    with threadpool_limits(1), isolated(run := Run()):
        learner = Learner(task, recipe, pool, run)
        learner.advance(0)
        new = replace(learner.policy(), temperature=policy.temperature, prior=policy.prior)
    return min((policy, new), key=lambda own: search.holdout.estimate(own, search.terms).total_cost)


def _pool(population: Population, holdout: SoftRows, random: np.random.Generator) -> SoftRows:
    """Returns the population as rows of values, which the networks need in place of bins.

    Each value is drawn from those of the holdout that lie in the same bin, or else next to it.
    """
    x = np.full(population.bins.shape, np.nan)
    for feature in np.flatnonzero((~np.isnan(holdout.x)).any(0)).tolist():
        values = holdout.x[~np.isnan(holdout.x[:, feature]), feature]
        bins = np.array([population.bin_of(feature, value) for value in values])
        order, own = bins.argsort(), population.bins[:, feature]
        low, high = (bins[order].searchsorted(own, side) for side in ("left", "right"))
        drawn = low + random.random(len(own)) * (high - low)
        x[:, feature] = values[order].take(drawn.astype(int), mode="clip")
    holes = random.random(x.shape) < np.isnan(holdout.x).mean(0)
    return SoftRows(np.where(holes, np.nan, x), population.mass.astype(float))
