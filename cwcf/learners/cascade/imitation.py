"""The probabilities that an early step reports when the cascade imitates a user's own model.

A step's trees predict which answer the user's model would give, and the step answers and stops by
that. But users expect to see the probabilities that their model would have reported. For a rare
class those are far higher than the chance that it is the answer. So each step gets a second model,
which predicts them.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.rows import Rows
from cwcf.learners.cascade.folds import Folds
from cwcf.learners.cascade.ladder import Ladder
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.cascade.training import RungTrainer, Style
from cwcf.learners.training.task import Task

LEAST_PROBABILITY = 1e-4  # a row is repeated for each class that gets more
MOST_CELLS = 60_000  # rows times classes


def with_stated_probabilities(ladder: Ladder, split: Task, judged: Rows, seed: int) -> Ladder:
    """Gives each rung a second model, which predicts the probabilities of the user's own model.

    They are trained on `split`. `judged` are the ladder's held-out rows, with the user's model's
    output. If that output is only an answer, the ladder is returned as it is.
    """
    assert judged.final is not None and judged.final_proba is not None
    # The steps have learned what stands for that model's answers. It may state nothing more, as a
    # model of a number does, or one with no probabilities.
    learned = split.terms.loss.standing_for(judged.final, judged.final_proba)
    if (learned == judged.final_proba).all():
        return ladder
    train, valid = (_soft(rows, split.classes) for rows in (split.train, split.valid))
    task = replace(split, train=train, valid=valid, terms=split.terms.with_error_cost(1))
    trainer = RungTrainer(task, Folds.single(task, is_own=False), [], 1, seed)
    style = trainer.best_style(ladder.rungs[-1].panel & task.learnable, Style(quick=True))

    def stating(rung: Rung) -> Rung:
        model = trainer.trained(rung.panel & task.learnable, style).rung.model
        return replace(rung, stated=Rung(rung.panel, model, judged.final_proba))

    sides = [replace(side, rungs=[*map(stating, side.rungs)]) for side in ladder.sides]
    return replace(ladder, rungs=[*map(stating, ladder.rungs)], sides=sides)


def _soft(rows: Rows, classes: int) -> Rows:
    """Repeats each row for each class, weighted by the probability from the user's model."""
    rows = rows.at_most(MOST_CELLS // classes, classes)
    assert rows.final_proba is not None
    row, label = np.nonzero(rows.final_proba > LEAST_PROBABILITY)
    weights = rows.weights[row] * rows.final_proba[row, label]
    return Rows(rows.x[row], label, weights, rows.persons[row])
