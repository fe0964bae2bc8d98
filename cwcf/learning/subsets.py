"""A released import path."""

from cwcf.classical.subsets import SubsetPolicy

__all__ = ["SubsetPolicy"]
