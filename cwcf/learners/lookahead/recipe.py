"""The size and length of lookahead's training for a table, and that training from end to end."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.rows import Rows
from cwcf.learners.lookahead.networks import Shape
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.lookahead.prototypes import count_for
from cwcf.learners.lookahead.settings import LookaheadSettings as Settings
from cwcf.learners.lookahead.training import Learner, Recipe
from cwcf.learners.sizing import WIDE, usual_cycles
from cwcf.learners.teacher.sampler import BLUR_POWER, FULL_BLUR_ROWS
from cwcf.learners.teacher.search_data import SearchData
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.calibration import best_temperature
from cwcf.learners.training.device import isolated
from cwcf.learners.training.loop import train
from cwcf.learners.training.task import Run, Task

SMALL, LARGE = 2000, 30_000  # training rows; tables above each size get larger networks
# The width, the depth and the soft bins of each value, for tables below, between and above those.
SIZES = (128, 2, 8), (256, 2, 8), (256, 3, 16)
# Validation cells allowed per cycle, so that validating is not slower than training.
VALIDATED_CELLS = 32_000
FEWEST_CYCLES = 5  # that even a tiny table needs; only an effort under a third gets fewer
DOUBT = 80  # with this many training rows, half of a purchase's apparent worth is believed
# Synthetic rows to draw from the teacher for each training cycle, and a cap on their cells for
# memory.
POOL_ROWS_A_CYCLE, POOL_CELLS = 2500, 8_000_000
ENOUGH_VALIDATION_ROWS = 500  # fewer real ones rank checkpoints worse than synthetic ones do
# Training is validated this many times, as far as `VALIDATED_CELLS` allow. Few cases buy more than
# `MOST_BOUGHT` features, so further ones add no time to a validation.
FEWEST_ROUNDS, MOST_ROUNDS, MOST_BOUGHT = 5, 25, 64
# It ends early after this share of its rounds without a gain, but at least so many. That is long,
# as much of the gain comes while the learning rate falls.
PATIENCE, LEAST_PATIENCE = 0.6, 8


def cycles_for(task: Task, settings: Settings) -> int:
    least = FEWEST_CYCLES * min(1, 3 * settings.effort)
    return max(2, round(max(least, settings.effort * usual_cycles(*task.train.x.shape))))


def recipe_for(task: Task, settings: Settings) -> Recipe:
    """Chooses the networks' shape and the length of training from the size of the table."""
    rows, features = task.train.x.shape
    wide = features > WIDE
    width, depth, bins = SIZES[(rows >= SMALL) + (rows >= LARGE)]
    bins, prototypes = (0, count_for(rows, features, task.classes)) if wide else (bins, 0)
    shape = Shape(task.categories.tolist(), task.classes, bins, width, depth, prototypes)
    blur = min(1, settings.blur * min(1, (FULL_BLUR_ROWS / rows) ** BLUR_POWER))
    whole = cycles_for(task, settings)
    affordable = (
        whole * VALIDATED_CELLS // (len(task.validation_sample) * min(features, MOST_BOUGHT))
    )
    return Recipe(
        shape,
        whole,
        min(whole, MOST_ROUNDS, max(FEWEST_ROUNDS, affordable)),
        not wide,
        blur,
        rows / (rows + DOUBT),
        settings.varied,
        settings.onward,
        settings.alternate,
    )


def calibrated(policy: LookaheadPolicy, task: Task) -> LookaheadPolicy:
    """Returns the policy with a softmax temperature fitted on the validation rows.

    Each row shows only the features that the policy buys for it, as in use. A wide table's short
    training may leave the predictor too unsure, so that it buys tests which it does not need. There
    the purchases use the temperature too, if that costs less on those rows.
    """
    valid = task.validation_sample
    bought = replay(policy, task.terms, valid.x).bought
    stops = np.where(bought, valid.x, np.nan)
    temperature = best_temperature(policy.logits(stops), valid.y, valid.weights)
    policy = replace(policy, temperature=temperature)
    if not policy.prototypes:
        return policy

    def cost(option: LookaheadPolicy) -> float:
        rows, outcome = task.validated(option)
        return outcome.metrics(rows.truth, task.terms, rows.weight)["total_cost"]

    return min(policy, _with_temperature_in_weights(policy), key=cost)


def _with_temperature_in_weights(policy: LookaheadPolicy) -> LookaheadPolicy:
    """Returns a wide policy that states the same probabilities, and also plans on them."""
    assert policy.prototypes
    *blocks, (gain, shift, weight, bias) = policy.predictor.blocks
    last = [gain, shift, weight / policy.temperature, bias / policy.temperature]
    return replace(
        policy,
        predictor=replace(policy.predictor, blocks=[*blocks, last]),
        prototypes=replace(policy.prototypes, weight=policy.prototypes.weight / policy.temperature),
        temperature=1.0,
    )


def training_rows(data: SearchData, settings: Settings, seed: int) -> tuple[Task, SoftRows | None]:
    """Returns the task, and the synthetic rows to train on, or None if the table is large.

    Those rows are labelled by the teacher, an ensemble that sees every feature. If there is a
    teacher and the task has few validation rows, synthetic ones replace them.
    """
    task, source, random = data.task, data.source, np.random.default_rng([seed, 9])
    if source is None:
        return task, None
    if len(task.valid) < ENOUGH_VALIDATION_ROWS:
        rows = source.with_holes(len(data.holdout.x) // 2, random)
        task = replace(task, valid=Rows(rows.x, rows.drawn_labels(random), rows.mass.sum(1)))
    count = POOL_ROWS_A_CYCLE * cycles_for(task, settings)
    source = source.blurred(settings.blur)
    return task, source.with_holes(int(min(count, POOL_CELLS / task.features)), random)


def trained(
    data: SearchData,
    settings: Settings,
    run: Run,
    watch: Callable[[float, Callable[[], LookaheadPolicy]], None] = lambda done, policy: None,
) -> LookaheadPolicy:
    """Trains lookahead, and returns its calibrated policy.

    After each round, `watch` is called with the share of training done and a function that returns
    the policy so far. It may end training by raising.
    """
    task, pool = training_rows(data, settings, run.seed)
    recipe = replace(recipe_for(task, settings), unrelated=data.population.unrelated)
    report, patience = run.on_progress, max(LEAST_PATIENCE, PATIENCE * recipe.rounds)

    def after_round(done: float) -> None:
        report(done)
        watch(done, learner.policy)

    with isolated(run):
        learner, run.on_progress = Learner(task, recipe, pool, run), after_round
        try:
            train(learner, recipe.rounds, run, patience, learner.tolerance)
        finally:
            run.on_progress = report
        return calibrated(learner.policy(), task)
