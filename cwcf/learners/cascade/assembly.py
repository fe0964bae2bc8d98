"""Trains all the models that a cascade may choose from, which together are its `Ladder`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.cascade.builder import LadderBuilder
from cwcf.learners.cascade.folds import Folds
from cwcf.learners.cascade.imitation import with_stated_probabilities
from cwcf.learners.cascade.ladder import Ladder
from cwcf.learners.cascade.number_training import NumberTrainer
from cwcf.learners.cascade.panels import free_of_charge
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.cascade.scaling import FOR_LABELS
from cwcf.learners.cascade.training import RungTrainer
from cwcf.learners.teacher.real_rows import DRAWS, with_unseen_rows
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.unrelated_classes import unrelated_classes
from cwcf.learners.training.task import Run, Task

# Rows times the trees of a round. With less, the time goes to Python, and threads only wait.
THREADED_WORK = 10_000
# If the last step is a user's own model, it needs no fallbacks. This many ladders without an
# important test are still trained, in case that test's price rises later.
FOR_NEW_PRICES = 1
# For planning, the labels are smoothed with the probabilities of a user's own model, unless its log
# loss is over this many times that of our trees.
GUIDE_SLACK = 1.1


def trained_ladder(task: Task, effort: float, run: Run, final_panel: Array | None) -> Ladder:
    """Trains models on nested sets of features, from which a cascade picks its steps.

    The models that are best for the task's own prices are then improved by training on all rows.
    Side ladders are added, for unavailable tests and for other limits. With a mask `final_panel`
    (F,), the last model is the user's own fitted one, which reads those features.
    """
    split, terms = with_unseen_rows(task, np.random.default_rng(DRAWS)), task.terms
    imitates = final_panel is not None and bool((task.train.y == task.train.final).all())
    unrelated = [] if imitates else unrelated_classes(task.train, task.categories)
    kind = RungTrainer if task.train.value is None else NumberTrainer
    trainer = kind(task, Folds.of(task, split, unrelated), unrelated, effort, run.seed)
    usable = task.learnable & (True if final_panel is None else final_panel | free_of_charge(terms))
    builder = LadderBuilder(trainer, usable, terms, run)
    rows = SoftRows.of(trainer.unseen, task.terms.loss)
    ladder = Ladder([own.rung for own in builder.main], rows, imitates, unrelated=unrelated)
    if final_panel is not None:
        ladder = _ending_in_final_model(ladder, builder, final_panel)
    steps, rungs = ladder.planner(terms).best().steps, list(ladder.rungs)
    work = len(task.train) * (task.classes if task.classes > 2 else 1)
    with ThreadPoolExecutor(run.threads if work >= THREADED_WORK else 1) as pool:
        own_steps = [at for at in steps if not rungs[at].is_final]
        improved = pool.map(trainer.improved, [builder.main[at] for at in own_steps])
        ladder = replace(ladder, sides=pool.submit(builder.for_other_limits).result())
        taken, _, plan = ladder.best_plan(terms)
        lacking = builder.important(taken, plan)
        if taken.rungs[plan.steps[-1]].is_final:  # it has no fallbacks; these serve new prices
            lacking = lacking[:FOR_NEW_PRICES]
        fallbacks = pool.map(lambda feature: builder.fallback(feature, plan), lacking)
        for at, rung in zip(own_steps, improved, strict=True):
            rungs[at] = rung
        ladder = replace(ladder, rungs=rungs, sides=[*fallbacks, *ladder.sides])
    return (
        with_stated_probabilities(ladder, split, trainer.unseen, run.seed) if imitates else ladder
    )


def _ending_in_final_model(ladder: Ladder, builder: LadderBuilder, reads: Array) -> Ladder:
    """Returns the ladder with the user's own model as its top rung.

    That model `reads` the features in this mask (F,). The rung also gets boosted trees, which
    answer only if the user's model fails.
    """
    rows, mass = builder.trainer.unseen, ladder.rows.mass
    assert rows.final is not None and rows.final_proba is not None
    trees = builder.trainer.trained(builder.usable, builder.style).rung
    assert trees.unseen_proba is not None
    loss, link, stated = builder.terms.loss, trees.model.link, rows.final_proba
    top = Rung(reads | builder.free, trees.model, loss.standing_for(rows.final, stated), True)
    guide = link.scaled(stated, link.scaling_for(stated, mass * len(rows), FOR_LABELS))
    theirs, ours = (loss.deviance(mass, own) for own in (guide, trees.unseen_proba))
    # Rows that have paid for all that the user's model reads get its answer.
    below = [
        rung
        for rung in ladder.rungs
        if not rung.panel.any() or (builder.usable & ~rung.panel).any()
    ]
    return replace(
        ladder, rungs=[*below, top], guide=guide if theirs < GUIDE_SLACK * ours else None
    )
