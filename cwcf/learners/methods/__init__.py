"""The registry: every method by name. Listing it imports no method's code."""

from functools import cache

from cwcf.learners.methods import own, plugins
from cwcf.learners.methods.method import Method

__all__ = ["Method", "methods"]


@cache
def methods() -> dict[str, Method]:
    """The product's own methods, then the papers', then those that other packages add."""
    return plugins.extended({method.name: method for method in own.METHODS})
