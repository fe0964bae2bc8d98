"""A model's file, back into an estimator."""

import os
from typing import Any

from cwcf.fit.cost_aware import CostAwareClassifier
from cwcf.fit.missing_value import MissingValueClassifier
from cwcf.runtime.model import Model


def load(path: str | os.PathLike[str], final_model: Any = None) -> Any:
    """Read a model that `save` wrote, as the estimator that it came from.

    The file holds only data, so loading it runs no code. `Model.load` is the lighter way. A model
    that ends in your own classifier needs it again, as `final_model`.

    Returns
    -------
    CostAwareClassifier or MissingValueClassifier

    Raises
    ------
    InputError
        If the file is absent, damaged, or of a later format.
    """
    model = Model.load(path, final_model)
    buys = model.fitted_with["estimator"] != "MissingValueClassifier"
    return (CostAwareClassifier if buys else MissingValueClassifier)._around(model)
