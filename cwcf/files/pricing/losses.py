"""Reads the classifier's `loss` argument."""

from typing import Any

import numpy as np

from cwcf.core.brier import Brier
from cwcf.core.loss import Loss
from cwcf.errors import InputError

BY_NAME = {"brier": Brier}


def read_loss(given: Any, classes: int) -> Loss | None:
    """Builds a loss from its name, or from a subclass of `Loss` that has the field `count`.

    None is returned as it is, and means the usual error matrix.
    """
    if given is None:
        return None
    kind: Any = BY_NAME.get(given) if isinstance(given, str) else given
    if not (isinstance(kind, type) and issubclass(kind, Loss)):
        raise InputError(f"loss is {given!r}. Give 'brier', or leave it out for the usual loss.")
    make: Any = kind
    return make(np.ones((1, 1)), count=classes)
