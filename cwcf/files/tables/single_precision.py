"""Decimals that were stored in single precision, as Stata does by default.

There 0.3 is held as 0.30000001, which would fail the condition `<= 0.3` that a person reads off a
chart. Such a number is read as the decimal that was typed.
"""

import numpy as np

from cwcf.core.arrays import Array

DIGITS = 7  # significant ones: about as many as single precision holds
FIRST_VALUES = 1000  # enough to tell typed decimals from computed numbers


def as_typed(values: Array) -> Array:
    """Undoes single-precision rounding of short decimals, so that 0.30000001 becomes 0.3 again.

    A value that is not exactly the float32 form of a 7-digit decimal stays as it is.
    """
    decimals = _rounded(values)
    return np.where(_in_single_precision(decimals) == values, decimals, values)


def are_single_decimals(values: Array) -> bool:
    """Tells whether a column (n,) holds short decimals that were stored in single precision.

    Every value must be the float32 form of a decimal of at most 7 digits, and at least one must
    differ from that decimal, as 0.30000001 does from 0.3.
    """
    values = values[~np.isnan(values)]
    if not (_in_single_precision(values[:FIRST_VALUES]) == values[:FIRST_VALUES]).all():
        return False
    decimals = _rounded(values := np.unique(values))
    return bool((_in_single_precision(decimals) == values).all() and (decimals != values).any())


def _in_single_precision(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def _rounded(values: Array) -> Array:
    """To `DIGITS` significant digits. A whole number stays as it is."""
    with np.errstate(divide="ignore", invalid="ignore"):
        places = np.clip(DIGITS - np.ceil(np.log10(abs(values))), 0, 22)  # 1e22 is still exact
        return np.where(values % 1 == 0, values, np.round(values * 10**places) / 10**places)
