"""What a new method needs. docs/extending.md shows how the names fit together.

Each is imported on first use, so a module that only declares a `Method` stays quick to import.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cwcf.methods.method import Method
    from cwcf.problem.policy import Answer, Policy, State
    from cwcf.problem.terms import Terms
    from cwcf.training.device import isolated
    from cwcf.training.loop import Learner, train
    from cwcf.training.missing_task import MissingTask
    from cwcf.training.sklearn_classifiers import best_of
    from cwcf.training.subsets import SubsetPolicy
    from cwcf.training.task import Run, Task

__all__ = [
    "Answer",
    "Learner",
    "Method",
    "MissingTask",
    "Policy",
    "Run",
    "State",
    "SubsetPolicy",
    "Task",
    "Terms",
    "best_of",
    "isolated",
    "train",
]
_NAMES = {
    "cwcf.training.sklearn_classifiers": ["best_of"],
    "cwcf.training.subsets": ["SubsetPolicy"],
    "cwcf.methods.method": ["Method"],
    "cwcf.problem.policy": ["Answer", "Policy", "State"],
    "cwcf.problem.terms": ["Terms"],
    "cwcf.training.device": ["isolated"],
    "cwcf.training.loop": ["Learner", "train"],
    "cwcf.training.missing_task": ["MissingTask"],
    "cwcf.training.task": ["Run", "Task"],
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'cwcf.extend' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
