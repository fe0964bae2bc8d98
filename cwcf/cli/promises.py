"""--min-recall, --min-agreement, --max-error, --confidence and --coverage."""

from argparse import Namespace
from typing import Any

from cwcf.cli.shared import number_or_text
from cwcf.core.squared_error import COVERAGE
from cwcf.errors import InputError
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.numbers import to_number
from cwcf.runtime.agreement import read_agreements
from cwcf.runtime.max_error import read_max_error
from cwcf.runtime.promise import read_promises


def promised(options: Namespace, classes: list[Any]) -> list[Any]:
    """Returns the guarantees that --min-recall, --min-agreement and --max-error ask for.

    They are read as CLASS+CLASS=SHARE, but a class's name may itself hold + or =.
    """
    known, min_recall = Levels(classes), dict[Any, float]()
    for typed in options.min_recall:
        names, equals, recall = typed.rpartition("=")
        if not equals:
            raise InputError(f"--min-recall {typed}: write CLASS=SHARE, as in {classes[-1]}=0.95.")
        pieces = [names] if known.find(names) is not None else _split(names, known)
        places = {known.place(piece, "--min-recall: there is no class") for piece in pieces}
        if (key := tuple(classes[place] for place in sorted(places))) in min_recall:
            raise InputError(f"--min-recall names {names} twice. Give it one share.")
        min_recall[key] = _share(recall, f"--min-recall {typed}")
    confidence = _share(options.confidence, f"--confidence {options.confidence}")
    agreements = read_agreements(_agreement(options.min_agreement), confidence, classes)
    limit = options.max_error and number_or_text(options.max_error, "--max-error", options.decimal)
    errors = read_max_error(limit, confidence, options.error_cost is not None)
    return [*read_promises(min_recall, confidence, classes), *agreements, *errors]


def coverage_of(options: Namespace) -> float | None:
    """Returns the prediction intervals' coverage for a regression, or None for a classification.

    The flags decide which it is: --score asks for a regression. Mixing the flags of both is an
    error.
    """
    of_classes = ("target", "min_recall", "min_agreement", "loss")
    of_scores = ("score", "max_error", "coverage")
    first, second = (
        [f"--{name.replace('_', '-')}" for name in names if vars(options)[name] not in (None, [])]
        for names in (of_classes, of_scores)
    )
    if first and second:
        raise InputError(
            f"{first[0]} is for classes, and {second[0]} is for a score. Leave one of them out."
        )
    if not second:
        return None
    return _share(options.coverage or str(COVERAGE), f"--coverage {options.coverage}")


def _agreement(flags: list[str]) -> float | dict[str, float] | None:
    parts = [(typed, *typed.rpartition("=")) for typed in flags]
    shares = {name: _share(share, f"--min-agreement {typed}") for typed, name, _, share in parts}
    if len(shares) < len(flags) or ("" in shares and len(shares) > 1):
        raise InputError("--min-agreement takes one share for all cases, or one for each class.")
    return shares.get("") or shares or None


def _split(names: str, known: Levels) -> list[str]:
    """Splits class names at each +, taking the longest run of pieces that names a class."""
    pieces, found = names.split("+"), list[str]()
    while pieces:
        ends = range(len(pieces), 0, -1)
        end = next((stop for stop in ends if known.find("+".join(pieces[:stop])) is not None), 1)
        found, pieces = [*found, "+".join(pieces[:end])], pieces[end:]
    return found


def _share(typed: str, flag: str) -> float:
    share = to_number(typed, "," if "," in typed else ".")
    if share is None or not 0 < share < 1:
        raise InputError(f"{flag}: give a share above 0 and below 1, such as 0.95 or 95%.")
    return share
