"""Temperature scaling."""

import numpy as np
from scipy.special import log_softmax, softmax

from cwcf.core.arrays import Array

TEMPERATURES = np.geomspace(1 / 8, 8, 61)  # the grid that is searched, in steps of about 7%
PULL = 4  # the penalty on the squared log of the temperature, in units of one row's log loss


def best_temperature(logits: Array, y: Array, weights: Array, offset: Array | float = 0) -> float:
    """Returns the T for which softmax(logits / T + offset) has the least weighted log loss on `y`.

    A penalty pulls it towards 1, so that a few easy rows cannot make the model certain.
    """

    def loss(temperature: float) -> float:
        log_proba = log_softmax(logits / temperature + offset, axis=1)[np.arange(len(y)), y]
        return float(-weights @ log_proba + PULL * np.log(temperature) ** 2)

    return float(min(TEMPERATURES, key=loss))


def tempered(logits: Array, temperature: float, offset: Array | float = 0) -> Array:
    return softmax(logits / temperature + offset, axis=1)
