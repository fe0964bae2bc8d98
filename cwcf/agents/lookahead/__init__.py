"""Lookahead, our own agent: one fit that serves any price list. docs/methods.md explains it."""

from dataclasses import replace

import numpy as np

from cwcf.agents.lookahead.networks import Shape
from cwcf.agents.lookahead.prototypes import count_for
from cwcf.agents.lookahead.training import Learner, Recipe
from cwcf.methods.own import LookaheadSettings as Settings
from cwcf.policies.lookahead import LookaheadPolicy
from cwcf.problem.evaluator import replay
from cwcf.sizing import WIDE, usual_cycles
from cwcf.training.calibration import best_temperature
from cwcf.training.device import isolated
from cwcf.training.loop import train
from cwcf.training.task import Run, Task

SMALL, LARGE = 2000, 30_000  # training rows
VALIDATED_CELLS = 32_000  # of validation rows for each cycle, or validation would outlast training
DOUBT = 80  # with this many training rows, half of a purchase's apparent worth is believed


def recipe_for(task: Task, settings: Settings) -> Recipe:
    """Everything follows from the size of the table."""
    rows, features = task.train.x.shape
    wide = features > WIDE
    cycles = settings.effort * usual_cycles(rows, features)
    width, depth, bins = (
        (128, 2, 8) if rows < SMALL else (256, 2, 8) if rows < LARGE else (256, 3, 16)
    )
    bins, prototypes = (0, count_for(rows, features, task.classes)) if wide else (bins, 0)
    shape = Shape(task.categories.tolist(), task.classes, bins, width, depth, prototypes)
    blur = min(1, settings.blur * min(1, (400 / rows) ** 0.25))
    whole = max(2, round(cycles))
    affordable = whole * VALIDATED_CELLS // (len(task.validation_sample) * min(features, 64))
    return Recipe(
        shape,
        whole,
        min(whole, 25, max(5, affordable)),
        rows >= SMALL and not wide,  # on few rows, centred inputs over-fit sooner
        blur,
        rows / (rows + DOUBT),
        settings.varied,
        settings.onward,
        settings.alternate,
    )


def calibrated(policy: LookaheadPolicy, task: Task) -> LookaheadPolicy:
    """Fit the temperature on the states in which the policy stops on validation rows."""
    valid = task.validation_sample
    bought = replay(policy, task.terms, valid.x).bought
    stops = np.where(bought, valid.x, np.nan)
    return replace(
        policy, temperature=best_temperature(policy.logits(stops), valid.y, valid.weights)
    )


def fit(task: Task, settings: Settings, run: Run) -> LookaheadPolicy:
    recipe = recipe_for(task, settings)
    with isolated(run):
        learner = Learner(task, recipe, run)
        # About the standard error of a difference between two checkpoints.
        noise = 0.4 * task.terms.at_stake(learner.class_shares) / len(task.validation_sample) ** 0.5
        train(learner, recipe.rounds, run, patience=max(8, 0.6 * recipe.rounds), tolerance=noise)
        return calibrated(learner.policy(), task)
