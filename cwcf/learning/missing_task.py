"""A released import path."""

from cwcf.training.missing_task import MissingTask

__all__ = ["MissingTask"]
