"""What a new method needs. docs/extending.md shows how the names fit together.

Each is imported on first use, so a module that only declares a `Method` stays quick to import.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cwcf.core.evaluator import replay
    from cwcf.core.loss import Loss
    from cwcf.core.planner import Planner
    from cwcf.core.policy import Answer, Policy, State
    from cwcf.core.terms import Terms
    from cwcf.learners.method import Method
    from cwcf.learners.training.device import isolated
    from cwcf.learners.training.loop import Learner, train
    from cwcf.learners.training.missing_task import MissingTask
    from cwcf.learners.training.sklearn_classifiers import best_of
    from cwcf.learners.training.subsets import SubsetPolicy
    from cwcf.learners.training.task import Run, Task

__all__ = [
    "Answer",
    "Learner",
    "Loss",
    "Method",
    "MissingTask",
    "Planner",
    "Policy",
    "Run",
    "State",
    "SubsetPolicy",
    "Task",
    "Terms",
    "best_of",
    "isolated",
    "replay",
    "train",
]
_NAMES = {
    "cwcf.learners.training.sklearn_classifiers": ["best_of"],
    "cwcf.learners.training.subsets": ["SubsetPolicy"],
    "cwcf.learners.method": ["Method"],
    "cwcf.core.evaluator": ["replay"],
    "cwcf.core.loss": ["Loss"],
    "cwcf.core.planner": ["Planner"],
    "cwcf.core.policy": ["Answer", "Policy", "State"],
    "cwcf.core.terms": ["Terms"],
    "cwcf.learners.training.device": ["isolated"],
    "cwcf.learners.training.loop": ["Learner", "train"],
    "cwcf.learners.training.missing_task": ["MissingTask"],
    "cwcf.learners.training.task": ["Run", "Task"],
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'cwcf.extend' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
