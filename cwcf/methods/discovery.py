"""Methods that are not built in: from other packages' entry points, or from added files."""

import hashlib
import importlib
import pkgutil
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from cwcf.errors import CwcfWarning
from cwcf.methods.method import Method

GROUP = "cwcf.methods"
PACKAGE = Path(__file__).parent.parent
# An added file declares neither, so both follow from the names of its settings.
TRAINING_LENGTHS = ("effort", "episodes", "steps", "window", "rounds")
MAY_BE_ZERO = ("layers", "dropout", "decay", "varied", "blur", "bins", "pretraining_steps")


def extended(built_in: dict[str, Method]) -> dict[str, Method]:
    """Adds to `built_in`. A source that fails or reuses a name is skipped, with a warning."""
    found = dict(built_in)
    for origin, load in _sources({each.module for each in built_in.values()}):
        try:
            added = {each.name: each for each in load()}
            if taken := sorted(added.keys() & found.keys()):
                raise ValueError(f"the name {taken[0]!r} is taken")
        except Exception as error:
            message = f"The methods of {origin} are left out. {type(error).__name__}: {error}"
            warnings.warn(message, CwcfWarning, stacklevel=2)
        else:
            found |= added
    return found


def _sources(declared: set[str]) -> Iterator[tuple[str, Callable[[], list[Method]]]]:
    """Each source's description, and a function that loads its methods."""
    for folder in ("agents", "classifiers"):
        for info in pkgutil.iter_modules([str(PACKAGE / folder)]):
            module, base = f"cwcf.{folder}.{info.name}", PACKAGE / folder / info.name
            path = base / "__init__.py" if info.ispkg else base.with_suffix(".py")
            if module not in declared and path.is_file() and b"METHODS" in path.read_bytes():
                yield str(path), partial(_from_file, module, path)
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        yield f"the entry point {point.name} = {point.value}", partial(_from_entry_point, point)


def _from_entry_point(point: EntryPoint) -> list[Method]:
    loaded = point.load()
    listed = list(loaded) if isinstance(loaded, list | tuple) else [loaded]
    if not all(isinstance(each, Method) for each in listed):
        raise TypeError("it must name a cwcf.extend.Method, or a list of them")
    return listed


def _from_file(module: str, path: Path) -> list[Method]:
    """A file with `METHODS` (names, each with its settings), a dataclass `Settings` and `fit`."""
    declared, source = vars(importlib.import_module(module)), path.read_bytes()
    if "METHODS" not in declared:
        return []
    settings = declared["Settings"]()
    method = Method(
        name="unnamed",
        module=module,
        # Without a declared revision, any edit of the file counts as one.
        revision=declared.get("REVISION", hashlib.sha256(source).hexdigest()[:12]),
        default_settings=settings,
        effort_scales=next((key for key in TRAINING_LENGTHS if key in asdict(settings)), None),
        is_agent=module.startswith("cwcf.agents."),
        uses_gpu=b"torch" in source,
        any_terms=declared.get("ANY_TERMS", False),
        fit_at_middle=declared.get("FIT_AT_MIDDLE", False),
        two_classes_only=declared.get("TWO_CLASSES_ONLY", False),
        imputes=declared.get("IMPUTES", False),
        choices=declared.get("CHOICES", {}),
        may_be_zero=MAY_BE_ZERO,
    )
    return [method.variant(name, **own) for name, own in declared["METHODS"].items()]
