"""A released import path."""

from cwcf.training.device import isolated

__all__ = ["isolated"]
