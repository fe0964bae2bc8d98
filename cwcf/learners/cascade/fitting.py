"""Fitting a cascade."""

from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.cascade import CASCADE
from cwcf.learners.cascade.column_order import with_features_restored
from cwcf.learners.cascade.planner import CascadePlanner
from cwcf.learners.teacher.column_order import with_features_in
from cwcf.learners.teacher.real_rows import columns_in_fixed_order, prepared
from cwcf.learners.training.task import Run, Task


def fit(task: Task, settings: AutoSettings, run: Run) -> CascadePlanner:
    """Trains a cascade's models, and returns a planner that chains them for any prices and costs.

    If the task has a `final_panel`, the last model is the user's own, which reads those features.
    """
    CASCADE.check_loads()
    from cwcf.learners.cascade.assembly import trained_ladder  # it imports LightGBM

    whole = prepared(task)
    order = columns_in_fixed_order(whole.train)
    reads = None if task.final_panel is None else task.final_panel[order]
    ladder = trained_ladder(with_features_in(order, whole), settings.effort, run, reads)
    return CascadePlanner(with_features_restored(order, ladder))
