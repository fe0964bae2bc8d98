"""The registry: every method by name. Listing it imports no method's code."""

from functools import cache

from cwcf.learners.method import Method
from cwcf.learners.methods import own, plugins

__all__ = ["Method", "candidates", "methods"]


@cache
def methods() -> dict[str, Method]:
    """Returns every method by name: our own, then the papers', then other packages'."""
    found = plugins.extended({method.name: method for method in own.METHODS})
    return found | {"auto": own.auto_among(found.values())}


def candidates() -> dict[str, Method]:
    """Returns the methods that compete in `auto`: ours, simplest first, then other packages'."""
    return {name: method for name, method in methods().items() if method.in_auto}
