"""The array type used in annotations, and a quick reduction over a few classes.

Shapes and element types are given in comments.

In a shape, n counts rows, F features, C (or K) classes, A possible answers and G fee groups.
"""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# From this many columns on, NumPy adds in another order, which would change the rounding. Below
# this many rows, one call is quicker than one for each column.
MANY_COLUMNS, MANY_ROWS = 8, 100


def across(operation: np.ufunc, values: Array) -> Array:
    """Returns `operation.reduce(values, -1)`, such as each row's minimum for `np.minimum`.

    NumPy is about ten times slower over a short last axis than from one column to the next.
    """
    if values.ndim == 2 and 1 < values.shape[1] < MANY_COLUMNS and len(values) >= MANY_ROWS:
        return reduce(operation, values.T)
    return operation.reduce(values, -1)
