"""Every method by name, with its settings. Found by reading the source, so listing needs no torch.

A method's file, in `agents/` or `classifiers/`, has `METHODS` (its names, each with the settings
that define it), a dataclass `Settings` with literal defaults, and `fit(task, settings, run)`.
"""

import ast
import importlib
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cwcf import code
from cwcf.errors import InputError, suggest

MAY_BE_ZERO = {"layers", "dropout", "decay", "varied", "blur", "bins", "pretraining_steps"}


@dataclass(frozen=True)
class Method:
    name: str
    module: str
    path: Path
    defaults: dict[str, Any]
    declared: dict[str, Any]  # the file's literal constants

    @property
    def is_agent(self) -> bool:
        return self.module.startswith("cwcf.agents.")

    def flag(self, name: str) -> Any:
        return self.declared.get(name, False)

    def settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults with `overrides`, checked and given their right types."""
        settings = dict(self.defaults)
        for key, value in overrides.items():
            if key not in settings:
                raise InputError(f"{self.name} has no setting {key!r}. {suggest(key, settings)}")
            choices = self.declared.get("CHOICES", {}).get(key)
            if choices and value not in choices:
                raise InputError(
                    f"{self.name}'s {key} cannot be {value!r}. {suggest(value, choices)}"
                )
            try:
                settings[key] = _like(self.defaults[key], value, key in MAY_BE_ZERO)
            except (TypeError, ValueError, KeyError):
                raise InputError(
                    f"{self.name}'s {key} cannot be {value!r}: give a value like its default, "
                    f"{self.defaults[key]!r}."
                ) from None
        return settings

    def fit(self, task: Any, overrides: Mapping[str, Any], run: Any) -> Any:
        module = importlib.import_module(self.module)
        return module.fit(task, module.Settings(**self.settings(overrides)), run)


def _like(default: Any, value: Any, may_be_zero: bool) -> Any:
    """Command lines and YAML deliver numbers and truth values as text."""
    if isinstance(default, tuple):
        if not isinstance(value, list | tuple) or not value:
            raise TypeError
        return tuple(_like(default[0], each, 0 in default) for each in value)
    if isinstance(default, bool):
        return {"true": True, "false": False}[str(value).lower()]
    if isinstance(default, str):
        return str(value)
    number = float(value)
    in_range = 0 < number < math.inf or (number == 0 and (may_be_zero or default == 0))
    if not in_range or type(default)(number) != number:
        raise ValueError
    return type(default)(number)


def _constants(body: list[ast.stmt]) -> dict[str, Any]:
    found = {}
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            try:
                found[ast.unparse(target)] = ast.literal_eval(node.value)
            except ValueError:
                continue
    return found


def _defaults(path: Path, name: str) -> dict[str, Any]:
    for node in code.syntax(path).body:
        if isinstance(node, ast.ClassDef) and node.name == name:
            bases = [_defaults(path, ast.unparse(base)) for base in node.bases]
            return {
                key: value
                for part in [*bases, _constants(node.body)]
                for key, value in part.items()
            }
        if isinstance(node, ast.ImportFrom) and any(alias.name == name for alias in node.names):
            return _defaults(code.path_of(node.module or "") or path, name)
    raise InputError(f"{path} defines no {name}. Every method's file needs that dataclass.")


@cache
def methods() -> dict[str, Method]:
    found = {}
    for package in ("agents", "classifiers"):
        for info in pkgutil.iter_modules([str(code.ROOT / "cwcf" / package)], f"cwcf.{package}."):
            if path := code.path_of(info.name):
                declared = _constants(code.syntax(path).body)
                for name, own in declared.get("METHODS", {}).items():
                    found[name] = Method(
                        name, info.name, path, _defaults(path, "Settings") | own, declared
                    )
    return found
