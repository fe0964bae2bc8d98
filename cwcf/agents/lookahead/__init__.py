"""Lookahead, our own agent: one fit that serves any price list. docs/methods.md explains it."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.agents.lookahead.brain import Shape
from cwcf.agents.lookahead.policy import LookaheadPolicy
from cwcf.agents.lookahead.training import Learner, Recipe
from cwcf.learning.device import isolated
from cwcf.learning.loop import train
from cwcf.learning.task import Run, Task


@dataclass(frozen=True)
class Settings:
    cycles: int = 40
    blur: float = 0.5
    width: int = 256
    depth: int = 2
    bins: int = 8
    varied: float = 0.3
    onward: bool = True
    alternate: bool = True


def fit(task: Task, settings: Settings, run: Run) -> LookaheadPolicy:
    s = settings
    shape = Shape(task.categories.tolist(), task.classes, s.bins, s.width, s.depth)
    recipe = Recipe(shape, s.cycles, min(s.cycles, 20), s.blur, s.varied, s.onward, s.alternate)
    with isolated(run):
        learner = Learner(task, recipe, run)
        train(learner, recipe.rounds, run, tolerance=1e9)
    return learner.policy
