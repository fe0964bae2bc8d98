"""The package's own source, read without importing it."""

import ast
import hashlib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent


def path_of(module: str) -> Path | None:
    base = ROOT.joinpath(*module.split("."))
    return next(
        (each for each in (base.with_suffix(".py"), base / "__init__.py") if each.is_file()), None
    )


@cache
def syntax(path: Path) -> ast.Module:
    """Without comments and docstrings, which change no result."""
    tree = ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            node.body = node.body[1:] or [ast.Pass()]
    return tree


@cache
def imports(path: Path) -> frozenset[str]:
    """Every name that a file imports anywhere, in full."""
    names = set()
    for node in ast.walk(syntax(path)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return frozenset(names)


@cache
def closure(path: Path) -> frozenset[Path]:
    """A file and all of the package that it leads to, but for the lazy top-level `__init__`."""
    found, waiting = set(), [path]
    while waiting:
        if (current := waiting.pop()) not in found:
            found.add(current)
            own = (path_of(name) for name in imports(current) if name.startswith("cwcf."))
            waiting += [each for each in own if each]
    return frozenset(found)


@cache
def fingerprint(*paths: Path) -> str:
    """A hash that changes when the code that these files run does."""
    texts = sorted(_text(each) for each in frozenset().union(*map(closure, paths)))
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


@cache
def _text(path: Path) -> str:
    return ast.unparse(syntax(path))


@cache
def needs(path: Path, library: str) -> bool:
    return any(library in imports(each) for each in closure(path))
