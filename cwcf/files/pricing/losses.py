"""Reads the classifier's `loss` argument, and finds the losses that other packages add."""

from importlib.metadata import entry_points
from typing import Any

import numpy as np

from cwcf.core.brier import Brier
from cwcf.core.loss import Loss
from cwcf.errors import InputError, note

GROUP = "cwcf.losses"


def installed_losses() -> dict[str, Any]:
    """Returns the loss classes by name: "brier", and those that installed packages register.

    Packages register them as entry points. One that fails to import is left out, with a warning.
    """
    found = {}
    for point in entry_points(group=GROUP):
        try:
            found[point.name] = point.load()
        except Exception as error:
            note(f"The loss {point.name!r} is left out. {type(error).__name__}: {error}")
    return found | {"brier": Brier}


def read_loss(given: Any, classes: int) -> Loss | None:
    """Builds a loss from its name, or from a subclass of `Loss`, for this number of `classes`.

    The subclass must take that number as its field `count`. The loss is built with an error cost of
    1, which the goal later replaces. None is returned as it is, and means the usual error matrix.
    """
    if given is None:
        return None
    kind: Any = installed_losses().get(given) if isinstance(given, str) else given
    if not (isinstance(kind, type) and issubclass(kind, Loss)):
        names = " or ".join(map(repr, installed_losses()))
        raise InputError(f"loss is {given!r}. Give {names}, or leave it out for the usual loss.")
    make: Any = kind
    return make(np.ones((1, 1)), count=classes)
