"""Giving a model's handed-over rows to the user's own classifier."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer
from cwcf.errors import FinalModelError
from cwcf.runtime.final.final_inputs import Cells
from cwcf.runtime.fitted import Fitted, SomeFitted


def detached(model: SomeFitted) -> SomeFitted:
    """The model without the user's classifier, which another process may be unable to unpickle."""
    final = model.final_model
    return replace(model, final_model=replace(final, classifier=None)) if final else model


def handed_over(
    model: Fitted, own: Answer, rows: Array, x: Array, cells: Cells
) -> tuple[Answer, dict[int, FinalModelError]]:
    """Returns `own` with the final model's answers in the marked `rows` (n,), and its failures.

    `x` (n, F) holds the values in hand. A row on which the final model fails keeps its answer from
    `own`, and its error is returned under its index.
    """
    label, proba, failures = own.label.copy(), own.proba.copy(), {}
    batches = [np.flatnonzero(rows)] if rows.any() else []
    for batch in batches:
        assert model.final_model
        try:
            some = {feature: column[batch] for feature, column in cells.items()}
            label[batch], proba[batch] = model.final_model.answer(
                x[batch], some, model.schema, model.classes
            )
        except FinalModelError as error:
            if len(batch) > 1:  # retry row by row, to find which ones fail
                batches += list(batch[:, None])
            else:
                failures[int(batch[0])] = error
    return Answer(label, proba), failures
