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
    """`own` with the final model's answers for the `rows` (n,) that are marked.

    `x` (n, F) holds what is in hand. A row that it fails on keeps its own answer, and is listed.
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
            if len(batch) > 1:  # find out whose fault it was
                batches += list(batch[:, None])
            else:
                failures[int(batch[0])] = error
    return Answer(label, proba), failures
