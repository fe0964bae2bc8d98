"""What the package's files import, read without importing them."""

import ast
from functools import cache
from pathlib import Path

from harness import ROOT


@cache
def path_of(module):
    base = ROOT.joinpath(*module.split("."))
    places = (base.with_suffix(".py"), base / "__init__.py")
    return next((each for each in places if each.is_file()), None)


@cache
def imports(path):
    """Every name that a file imports anywhere, in full."""
    names = set()
    for node in ast.walk(ast.parse(Path(path).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return frozenset(names)


@cache
def imported_files(path):
    """The package's files that a file imports. Of `from package import module`, only the module."""
    files = set()
    for node in ast.walk(ast.parse(Path(path).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            files |= {path_of(alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (module := node.module):
            files |= {path_of(f"{module}.{own.name}") or path_of(module) for own in node.names}
    return frozenset(files - {None})


def closure(path):
    """A file and all of the package that it leads to, but for the lazy top-level `__init__`."""
    found, waiting = set(), [path]
    while waiting:
        if (current := waiting.pop()) not in found:
            found.add(current)
            own = (path_of(name) for name in imports(current) if name.startswith("cwcf."))
            waiting += [each for each in own if each]
    return found
