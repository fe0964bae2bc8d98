"""Methods from outside the product: the papers', and those of other packages' entry points."""

import warnings
from importlib.metadata import EntryPoint, entry_points

from cwcf.errors import CwcfWarning
from cwcf.learners.method import Method

GROUP = "cwcf.methods"
# Named here and not in pyproject.toml, so that a checkout that is not installed has them too.
RESEARCH = EntryPoint("research", "cwcf.research.methods:METHODS", GROUP)


def extended(built_in: dict[str, Method]) -> dict[str, Method]:
    """Returns `built_in` plus the methods of all entry points.

    One that fails or reuses a name is skipped, with a warning.
    """
    found = dict(built_in)
    for point in [RESEARCH, *sorted(entry_points(group=GROUP), key=lambda point: point.name)]:
        try:
            added = {method.name: method for method in _declared_by(point)}
            if taken := sorted(added.keys() & found.keys()):
                raise ValueError(f"the name {taken[0]!r} is taken")
        except Exception as error:
            warnings.warn(
                f"The methods of the entry point {point.name} = {point.value} are left out."
                f" {type(error).__name__}: {error}",
                CwcfWarning,
                stacklevel=2,
            )
        else:
            found |= added
    return found


def _declared_by(point: EntryPoint) -> list[Method]:
    loaded = point.load()
    listed = list(loaded) if isinstance(loaded, list | tuple) else [loaded]
    if not all(isinstance(method, Method) for method in listed):
        raise TypeError("it must name a cwcf.extend.Method, or a list of them")
    return listed
