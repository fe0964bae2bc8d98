"""The heuristics of our own methods, each with a way to switch it off. `ablation.py` runs them."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import Any
from unittest import mock


@dataclass(frozen=True)
class Heuristic:
    """A mechanism that can be taken out, and where to look for the difference.

    `off` maps names under `cwcf.learners`, of settings or functions, to the values that switch it
    off. `method` is the cheapest one that uses it, or "teacher" for the teacher's own predictions.
    Each of `cases` is one of these:

    - a development table, as "TABLE/ROWS/SEED", or "TABLE/ROWS/SEED/PRICE" for another mean price;
    - a situation of the sweep, as "sweep/SHAPE/ROWS/FEATURES";
    - a test that was written for it, as "tests/FILE::NAME", which should fail without it.
    """

    name: str
    method: str
    cases: list[str]
    off: dict[str, Any]
    effort: float = 1.0

    def switched_off(self) -> ExitStack:
        """Returns a context in which it is off. Raises if a name in `off` does not exist."""
        with ExitStack() as patches:
            for name, value in self.off.items():
                patches.enter_context(mock.patch(f"cwcf.learners.{name}", value))
            return patches.pop_all()


def tables(names: str, rows: int, seeds: Iterable[int] = (100,)) -> list[str]:
    """Returns the cases for the tables `names`, which are separated by spaces."""
    return [f"{name}/{rows}/{seed}" for seed in seeds for name in names.split()]


def by_test(name: str, off: dict[str, Any], file: str, test: str) -> Heuristic:
    """Returns a heuristic whose only case is the `test` that was written for it."""
    return Heuristic(name, "auto", [f"tests/{file}.py::test_{test}"], off)


def listed() -> list[Heuristic]:
    """Returns the `HEURISTICS` of every module in this package."""
    modules = (import_module(f"{__name__}.{own.name}") for own in iter_modules(__path__))
    return [heuristic for module in modules for heuristic in module.HEURISTICS]
