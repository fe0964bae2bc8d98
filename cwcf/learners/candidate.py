"""What a candidate of `auto` declares, and the modules that its folder must have.

| module | has | may import |
| `policy` | the fitted policy, with a `size`; `PARTS`, its classes that a file may hold | NumPy |
| `search` | `for_terms(search: Search)`, which gives the best policy for some terms | NumPy |
| `calibration` | `calibrated(policy, search, share)`, which makes it that much less sure | NumPy |
| `fitting` | if it `trains`: `train(data, settings, run, race)`, run once in a fit | anything |
"""

import importlib
from dataclasses import dataclass
from types import ModuleType

from cwcf.errors import InputError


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
    # its policy gives its own `unseen_estimate`, and the `judged_rows` that this rests on.
    fewest_rows: int = 0

    def module(self, name: str) -> ModuleType:
        return importlib.import_module(f"cwcf.learners.{self.name}.{name}")

    def fault(self) -> str | None:
        """Why the package that it requires cannot be loaded, with the cure; None if it can."""
        try:
            if self.requires:
                importlib.import_module(self.requires)
        except ImportError:
            return f"{self.requires} is not installed. Run: pip install {self.requires}"
        except OSError as error:
            cause = str(error).partition("\n")[0]
            return (
                f"{self.requires} cannot be loaded ({cause}). It needs OpenMP."
                " On macOS, run: brew install libomp. On Debian or Ubuntu: apt-get install libgomp1"
            )
        return None

    @property
    def installed(self) -> bool:
        return self.fault() is None

    def check_loads(self) -> None:
        if fault := self.fault():
            raise InputError(f"The {self.name} cannot be trained, as {fault}")
