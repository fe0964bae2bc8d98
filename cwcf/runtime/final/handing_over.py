"""Calls the user's own classifier for the rows that a policy passes on to it."""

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
    """Asks the user's own classifier about the rows marked in `rows` (n,).

    Returns the policy's answers `own` with those rows replaced, and the classifier's errors by row
    index. A row on which it fails keeps its answer from `own`. `x` (n, F) holds the encoded values
    in hand, and `cells` the raw ones.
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
