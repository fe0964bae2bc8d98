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
    """The input is larger than a limit."""


def check_limit(what: str, size: int, where: object, cure: str, counted: bool = True) -> None:
    """`counted` says that `size` is all that there is, and not only what was read so far."""
    if size > LIMITS[what]:
        amount = f"{size:,}" if counted else f"at least {size:,}"
        raise PastLimit(f"{where} has {amount} {what}; the limit is {LIMITS[what]:,}. {cure}")
