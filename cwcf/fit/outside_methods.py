"""A check on what a method of another package has learned, before anyone relies on it."""

import numpy as np

from cwcf.core.rows import Rows
from cwcf.errors import InputError
from cwcf.learners.methods import methods
from cwcf.runtime.model import Model

ROWS = 100  # a fault in training shows in most rows, so a few are enough


def check_probabilities(model: Model, train: Rows) -> None:
    """Raises if another package's method states NaN for probabilities.

    Such a model would give the first class for every case, and its saved file would not load.
    """
    method = methods().get(model.method)
    if method is None or method.module.startswith("cwcf."):
        return
    if np.isnan(model.replay(train.at_most(ROWS, len(model.classes)).x).proba).any():
        raise InputError(
            f"The method {model.method!r} gives probabilities that are NaN. Use the default method."
            " If this one is your own, let it allow for NaN in `task.train.x`, even in a whole"
            " column, and for a state that holds a value of such a column."
        )
