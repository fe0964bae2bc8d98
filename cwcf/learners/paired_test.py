"""Whether one model is better than another on the same rows, beyond chance."""

import numpy as np

from cwcf.core.arrays import Array


def is_clear_gain(gains: Array, standard_errors: float) -> bool:
    """Whether the sum of independent `gains` (n,) is over so many `standard_errors` above 0.

    The standard error is the one that holds if each gain is as likely to be a loss of the same
    size. So a gain on a single row never counts for more than one standard error.
    """
    return bool(gains.sum() > standard_errors * np.linalg.norm(gains) + 1e-9)
