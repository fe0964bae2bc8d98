"""A released import path."""

from cwcf.classical.estimators import best_of

__all__ = ["best_of"]
