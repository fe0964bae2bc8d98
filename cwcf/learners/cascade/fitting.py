"""Fitting a cascade."""

from cwcf.core.arrays import Array
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.cascade import CASCADE
from cwcf.learners.cascade.column_order import with_features_restored
from cwcf.learners.cascade.planner import CascadePlanner
from cwcf.learners.teacher.column_order import with_features_in
from cwcf.learners.teacher.real_rows import columns_in_fixed_order, prepared
from cwcf.learners.training.task import Run, Task


def fit(
    task: Task, settings: AutoSettings, run: Run, final_panel: Array | None = None
) -> CascadePlanner:
    """Trains a cascade's ladder, and returns its planner.

    With a `final_panel` (F,), the top rung is a user's own model, which reads those features.
    """
    CASCADE.check_loads()
    from cwcf.learners.cascade.assembly import trained_ladder  # it imports LightGBM

    whole = prepared(task)
    order = columns_in_fixed_order(whole.train)
    reads = None if final_panel is None else final_panel[order]
    ladder = trained_ladder(with_features_in(order, whole), settings.effort, run, reads)
    return CascadePlanner(with_features_restored(order, ladder))
