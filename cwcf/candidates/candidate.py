"""What a candidate of `auto` declares, and the modules that its folder must have.

| module | has | may import |
| `policy` | the fitted policy, with a `size`; `PARTS`, its classes that a file may hold | NumPy |
| `search` | `for_terms(search: Search)`, which gives the best policy for some terms | NumPy |
| `calibration` | `calibrated(policy, search, share)`, which makes it that much less sure | NumPy |
| `fitting` | if it `trains`: `train(data, settings, run, race)`, run once in a fit | anything |
"""

import importlib
from dataclasses import dataclass
from importlib.util import find_spec
from types import ModuleType


@dataclass(frozen=True)
class Candidate:
    name: str  # of its folder too
    revision: int  # raise it when the same rows and settings would give another policy
    size_unit: str  # what its policy's `size` counts
    trains: bool = False  # it has a slow part that is trained once, and then serves any terms
    readable: bool = False  # a person can follow it, so it stays in the choice under max_leaves
    requires: str | None = None  # a package that only its training needs
    # If above 0, it learns from real rows, not the teacher's, and `auto` tries it from this many.
    # It then has `fit(task, settings, run)` in place of `train`, and no module `calibration`, and
    # its policy gives its own `unseen_estimate`.
    fewest_rows: int = 0

    def module(self, name: str) -> ModuleType:
        return importlib.import_module(f"cwcf.candidates.{self.name}.{name}")

    @property
    def installed(self) -> bool:
        return self.requires is None or find_spec(self.requires) is not None
