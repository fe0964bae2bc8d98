"""A released import path."""

from cwcf.training.task import Run, Task

__all__ = ["Run", "Task"]
