"""--final-model module:name. Nothing but this flag can make cwcf import a user's code."""

import importlib
import sys
from argparse import Namespace
from functools import reduce
from pathlib import Path
from typing import Any

from cwcf.errors import InputError


def named_classifier(options: Namespace) -> Any:
    """The object that the flag names, or None. The module may be in the current folder."""
    if (typed := options.final_model) is None:
        return None
    module, _, name = typed.partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), *name.split(".")]):
        raise InputError(
            f"--final-model {typed}: write module:name, as in scoring:model for the variable"
            " `model` of scoring.py."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that no file here stands in for a library
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:
        raise InputError(
            f"--final-model {typed} cannot be imported ({type(error).__name__}: {error}). The"
            " module must be installed, or be in the current folder."
        ) from None
