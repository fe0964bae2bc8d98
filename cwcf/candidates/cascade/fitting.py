"""Fitting a cascade."""

from cwcf.arrays import Array
from cwcf.candidates.cascade import CASCADE
from cwcf.candidates.cascade.column_order import with_features_restored
from cwcf.candidates.cascade.policy import Cascade
from cwcf.candidates.settings import AutoSettings
from cwcf.teacher.column_order import with_features_in
from cwcf.teacher.real_rows import columns_in_fixed_order, prepared
from cwcf.training.task import Run, Task


def fit(task: Task, settings: AutoSettings, run: Run, final_panel: Array | None = None) -> Cascade:
    """With a `final_panel` (F,), the top rung is a user's own model, which reads those features."""
    CASCADE.check_loads()
    from cwcf.candidates.cascade.assembly import trained_ladder  # it imports LightGBM

    whole = prepared(task)
    order = columns_in_fixed_order(whole.train)
    reads = None if final_panel is None else final_panel[order]
    ladder = trained_ladder(with_features_in(order, whole), settings.effort, run, reads)
    return Cascade.of(with_features_restored(order, ladder), task.terms)
