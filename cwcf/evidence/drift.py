"""Notes on how new rows that differ from the training rows affect figures and promises."""

from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.runtime.batches import unavailable_too_often
from cwcf.runtime.drift.shifts import moved_class
from cwcf.runtime.model import Model


def drift_notes(model: Model, rows: Rows, outcome: Outcome) -> list[str]:
    notes = []
    if model.promises and (lacking := unavailable_too_often(model, outcome)):
        names = ", ".join(repr(model.features[feature]) for feature in lacking)
        notes.append(
            f"The promise does not cover these rows: it was tested with {names} at hand as often as"
            " in training. Restore the test, or fit again with its blanks read as unavailable."
        )
    usual, now = model.monitor.class_shares, rows.prior(len(model.classes))
    if usual is None or not model.training_rows:
        return notes
    moved = moved_class(now, rows.independent, usual, model.training_rows)
    if moved is None:
        return notes
    target, of_misses = model.target, [own for own in model.promises if own.counts_misses]
    notes.append(
        f"The {target.MOVED}: {now[moved]:.0%} of these rows are {target.naming(moved)}, against"
        f" {usual[moved]:.0%} in training. {target.RESTS_ON}, so fit again."
    )
    if any(len(promise.classes) > 1 for promise in of_misses):
        notes.append(
            "A promise about several classes together holds only if their mix is as it was."
        )
    elif of_misses:
        notes.append(
            "The promise is of a class's recall, which that alone does not change, but the number"
            " of misses moves with the class's share."
        )
    return notes
