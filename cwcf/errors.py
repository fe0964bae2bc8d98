"""Errors and warnings that are meant for the user's eyes."""

import difflib
import warnings
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and the cure."""


class FinalModelError(InputError):
    """The user's own model raised an error, or gave something that is not a class.

    Attributes
    ----------
    acquisition : Acquisition or None
        Of a batch, its whole result. The rows that failed are in its `failures`.
    values : dict or None
        After `acquire_lazily`, what was fetched: a list for each feature, with None elsewhere.
    """

    acquisition: Any = None
    values: dict[Any, list[Any]] | None = None


class CwcfWarning(UserWarning):
    """The work went on, but the user should know about this."""


def note(message: str) -> None:
    """Issues a `CwcfWarning`."""
    warnings.warn(message, CwcfWarning, stacklevel=3)


def about_missing(error: ModuleNotFoundError) -> str:
    """Returns a message that names the missing optional package and how to install it."""
    module = (error.name or "").split(".")[0]
    package = {
        "sklearn": "scikit-learn",
        "fpdf": "fpdf2",
        "yaml": "pyyaml",
        "python_calamine": "python-calamine",
    }.get(module, module)
    if not package:
        return str(error)
    return f"This needs the package {package}, which is not installed. Run: pip install {package}"


def suggest(name: object, valid: Iterable[object]) -> str:
    """The end of an error message: the nearest valid name, and the others if they are few."""
    names = [str(each) for each in valid]
    folded = {each.casefold(): each for each in names}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1, cutoff=0.6)
    hint = f"Did you mean {folded[nearest[0]]!r}? " if nearest else ""
    more = f" and {len(names) - 40} more" if len(names) > 40 else ""
    return f"{hint}Valid: {', '.join(names[:40])}{more}."
