"""A model's file, back into an estimator."""

import os
from typing import Any

from cwcf.fit.cost_aware import CostAwareClassifier
from cwcf.fit.missing_value import MissingValueClassifier
from cwcf.fit.regressor import CostAwareRegressor
from cwcf.runtime.model import Model


def load(path: str | os.PathLike[str], final_model: Any = None) -> Any:
    """Read a model that `save` wrote, as the estimator that it came from.

    The file holds only data, so loading it runs no code. `Model.load` is the lighter way. A model
    that ends in your own classifier needs it again, as `final_model`.

    Returns
    -------
    CostAwareClassifier, CostAwareRegressor or MissingValueClassifier

    Raises
    ------
    InputError
        If the file is absent, damaged, or of a later format.
    """
    model = Model.load(path, final_model)
    kinds: list[Any] = [CostAwareClassifier, CostAwareRegressor, MissingValueClassifier]
    by_name = {kind.__name__: kind for kind in kinds}
    return by_name.get(model.fitted_with["estimator"], CostAwareClassifier)._around(model)
