"""Sizes far above real use, past which input is refused before it can exhaust the machine."""

from cwcf.errors import InputError

LIMITS = {
    "columns": 5_000,
    "cells": 200_000_000,
    "categories": 2_000,
    "classes": 500,
    "bytes": 2_000_000_000,  # of a table's file or a model, once unpacked
}


class PastLimit(InputError):
    """The input exceeds one of the `LIMITS`."""


def check_limit(what: str, size: int, where: object, cure: str, counted: bool = True) -> None:
    """Raises `PastLimit` if `size` exceeds `LIMITS[what]`.

    The message names the input as `where` and ends with the advice `cure`. Pass `counted=False` if
    only part of the input was read, so that `size` is reported as a lower bound.
    """
    if size > LIMITS[what]:
        amount = f"{size:,}" if counted else f"at least {size:,}"
        raise PastLimit(f"{where} has {amount} {what}; the limit is {LIMITS[what]:,}. {cure}")
