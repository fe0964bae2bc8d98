"""Sizes far above real use, past which input is refused before it can exhaust the machine."""

from cwcf.errors import InputError

LIMITS = {
    "columns": 5_000,
    "cells": 200_000_000,
    "categories": 2_000,
    "classes": 500,
    "bytes": 2_000_000_000,  # of a text file, an unpacked workbook or a model
}


def check_limit(what: str, size: int, where: object, cure: str) -> None:
    if size > LIMITS[what]:
        raise InputError(f"{where} has {size:,} {what}; the limit is {LIMITS[what]:,}. {cure}")
