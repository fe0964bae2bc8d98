"""Classification when features cost something or are missing."""

import importlib
from typing import TYPE_CHECKING, Any

from cwcf import wiring
from cwcf.version import __version__ as __version__

if TYPE_CHECKING:
    from cwcf.errors import CwcfWarning, FinalModelError, InputError
    from cwcf.evidence.cross_validation import cross_validate
    from cwcf.evidence.gathering import evaluate
    from cwcf.fit.cost_aware import CostAwareClassifier
    from cwcf.fit.loading import load
    from cwcf.fit.missing_value import MissingValueClassifier
    from cwcf.fit.regressor import CostAwareRegressor
    from cwcf.fit.scoring import cost_scorer
    from cwcf.runtime.model import Model

__all__ = [
    "CostAwareClassifier",
    "CostAwareRegressor",
    "CwcfWarning",
    "FinalModelError",
    "InputError",
    "MissingValueClassifier",
    "Model",
    "cost_scorer",
    "cross_validate",
    "evaluate",
    "load",
]
_MODULES = {
    "CostAwareClassifier": "cwcf.fit.cost_aware",
    "CostAwareRegressor": "cwcf.fit.regressor",
    "CwcfWarning": "cwcf.errors",
    "FinalModelError": "cwcf.errors",
    "InputError": "cwcf.errors",
    "MissingValueClassifier": "cwcf.fit.missing_value",
    "Model": "cwcf.runtime.model",
    "cost_scorer": "cwcf.fit.scoring",
    "cross_validate": "cwcf.evidence.cross_validation",
    "evaluate": "cwcf.evidence.gathering",
    "load": "cwcf.fit.loading",
}
wiring.connect()


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `import cwcf` and `cwcf --help` are instant."""
    if name not in _MODULES:
        raise AttributeError(f"module 'cwcf' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
