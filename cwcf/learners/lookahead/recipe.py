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
from cwcf.learners.teacher.search_data import SearchData
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.calibration import best_temperature
from cwcf.learners.training.device import isolated
from cwcf.learners.training.loop import train
from cwcf.learners.training.task import Run, Task

SMALL, LARGE = 2000, 30_000  # training rows
# Validation cells allowed per cycle, so that validating is not slower than training.
VALIDATED_CELLS = 32_000
FEWEST_CYCLES = 5  # that even a tiny table needs; only an effort under a third gets fewer
DOUBT = 80  # with this many training rows, half of a purchase's apparent worth is believed
POOL_ROWS_A_CYCLE, POOL_CELLS = 2500, 8_000_000
ENOUGH_VALIDATION_ROWS = 500  # fewer real ones rank checkpoints worse than synthetic ones do


def cycles_for(task: Task, settings: Settings) -> int:
    least = FEWEST_CYCLES * min(1, 3 * settings.effort)
    return max(2, round(max(least, settings.effort * usual_cycles(*task.train.x.shape))))


def recipe_for(task: Task, settings: Settings) -> Recipe:
    """Chooses the networks' shape and the length of training from the size of the table."""
    rows, features = task.train.x.shape
    wide = features > WIDE
    width, depth, bins = (
        (128, 2, 8) if rows < SMALL else (256, 2, 8) if rows < LARGE else (256, 3, 16)
    )
    bins, prototypes = (0, count_for(rows, features, task.classes)) if wide else (bins, 0)
    shape = Shape(task.categories.tolist(), task.classes, bins, width, depth, prototypes)
    blur = min(1, settings.blur * min(1, (400 / rows) ** 0.25))
    whole = cycles_for(task, settings)
    affordable = whole * VALIDATED_CELLS // (len(task.validation_sample) * min(features, 64))
    return Recipe(
        shape,
        whole,
        min(whole, 25, max(5, affordable)),
        not wide,
        blur,
        rows / (rows + DOUBT),
        settings.varied,
        settings.onward,
        settings.alternate,
    )


def calibrated(policy: LookaheadPolicy, task: Task) -> LookaheadPolicy:
    """Fits the temperature on the states in which the policy stops on validation rows."""
    valid = task.validation_sample
    bought = replay(policy, task.terms, valid.x).bought
    stops = np.where(bought, valid.x, np.nan)
    return replace(
        policy, temperature=best_temperature(policy.logits(stops), valid.y, valid.weights)
    )


def training_rows(data: SearchData, settings: Settings, seed: int) -> tuple[Task, SoftRows | None]:
    """Returns the task with enough validation rows, and any teacher's rows to learn from."""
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

    `watch` is called after each round with the share done, and may end training by raising.
    """
    task, pool = training_rows(data, settings, run.seed)
    recipe = replace(recipe_for(task, settings), unrelated=data.population.unrelated)
    report = run.on_progress

    def after_round(done: float) -> None:
        report(done)
        watch(done, learner.policy)

    with isolated(run):
        learner, run.on_progress = Learner(task, recipe, pool, run), after_round
        try:
            train(learner, recipe.rounds, run, max(8, 0.6 * recipe.rounds), learner.tolerance)
        finally:
            run.on_progress = report
        return calibrated(learner.policy(), task)
