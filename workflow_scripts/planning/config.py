"""Checking the config and typing its values, many of which `--config` delivers as text."""

import fnmatch
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from cwcf.data.source import sources
from cwcf.errors import InputError, suggest
from cwcf.methods import methods

KEYS = [
    *["preset", "studies", "datasets", "methods", "seeds", "lambdas", "settings", "tables"],
    *["results_dir", "jobs_per_gpu", "contents", "presets"],
]
TABLE_KEYS = [
    *["path", "target", "prices", "error_cost", "budget", "categorical", "ignore", "decimal"],
    *["sizes", "test_rows"],
]
# Rules, and folders that lie beside a dataset's own.
RESERVED = [
    *["all", "fetch", "parse", "parse_table", "split", "normalise", "mask", "impute", "summarise"],
    *["train_costly", "train_missing", "train_tradeoff", "report", "report_only", "estimate"],
    *["summarise_dataset", "report_dataset", "unknown"],
    *["data", "runs", "logs", "checkpoints", "summary", "tables", "figures"],
]


def one_of(value: Any, valid: Iterable[str], what: str) -> str:
    if value not in (valid := list(valid)):
        raise InputError(f"There is no {what} {value!r}. {suggest(value, valid)}")
    return value


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def mapping(value: Any, what: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise InputError(f"{what} must be a mapping, as in {{name: value}}, not {value!r}.")
    return {str(key): each for key, each in (value or {}).items()}


def number(value: Any, kind: Callable[[Any], Any], what: str, least: float) -> Any:
    try:
        if least <= float(value) < math.inf and kind(float(value)) == float(value):
            return kind(float(value))
    except (TypeError, ValueError):
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise InputError(f"{what} cannot be {value!r}: give {wanted}, at least {least}.")


def seed_list(seeds: Any) -> list[int]:
    if isinstance(seeds, list | tuple) and seeds:
        return sorted({number(seed, int, "A seed", 0) for seed in seeds})
    return list(range(number(seeds, int, "`seeds`", 1)))


def checked_table(name: str, given: Any) -> dict[str, Any]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) or name.lower() in RESERVED:
        raise InputError(
            f"A table cannot be named {name!r}. Choose another name, of letters, digits and _."
        )
    if name in sources() and (sources()[name].files or sources()[name].embedded):
        raise InputError(f"{name!r} is a built-in dataset. Give your table a name of its own.")
    table = {
        key: value for key, value in mapping(given, f"Table {name}").items() if value is not None
    }
    for key in table:
        one_of(key, TABLE_KEYS, f"key of table {name} called")
    for key in {"path", "target"} - table.keys():
        raise InputError(
            f"Table {name} has no `{key}`. Give at least its path and its target column."
        )
    for key in ("prices", "error_cost"):
        if isinstance(table.get(key), dict | list):
            table[key] = _numbers_in(table[key], f"Table {name}'s {key}")
        elif key in table and re.fullmatch(r"[-+.\de]+", str(table[key])):
            table[key] = number(table[key], float, f"Table {name}'s {key}", 0)
    for key in ("path", "prices", "error_cost"):
        if isinstance(table.get(key), str):
            table[key] = str(Path(table[key]).expanduser())
            if not Path(table[key]).is_file():
                raise InputError(
                    f"Table {name}: there is no file {table[key]}. Correct its `{key}`."
                )
    for key, kind in [("budget", float), ("test_rows", int)]:
        if key in table:
            table[key] = number(table[key], kind, f"Table {name}'s {key}", 0)
    for key in table.keys() & {"categorical", "ignore"}:
        table[key] = listed(table[key])
    if "sizes" in table:
        table["sizes"] = [
            number(size, int, f"Table {name}'s size", 1) for size in listed(table["sizes"])
        ]
        if len(table["sizes"]) != 3:
            raise InputError(f"Table {name}'s sizes must be [training, validation, test] rows.")
    if "decimal" in table:
        one_of(table["decimal"], ".,", "decimal mark")
    return table


def _numbers_in(value: Any, what: str) -> Any:
    if isinstance(value, dict):
        return {str(key): _numbers_in(each, what) for key, each in value.items()}
    if isinstance(value, list):
        return [_numbers_in(each, what) for each in value]
    return number(value, float, what, 0)


def checked(given: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {key: given.get(key) for key in KEYS}
    for key in given:
        one_of(key, KEYS, "config key")
    one_of(config["preset"], config["presets"], "preset")
    tables = mapping(config["tables"], "`tables`")
    config["tables"] = {name: checked_table(name, table) for name, table in tables.items()}
    for key, what, valid in [
        ("studies", "study", config["contents"]),
        ("datasets", "dataset", sources() | config["tables"]),
        ("methods", "method", methods()),
    ]:
        if config[key] is not None:
            names = [one_of(name, valid, what) for name in listed(config[key])]
            config[key] = list(dict.fromkeys(names))
    if config["seeds"] is not None:
        config["seeds"] = seed_list(config["seeds"])
    if config["lambdas"] is not None:
        lambdas = listed(config["lambdas"]) or [None]
        config["lambdas"] = sorted({number(each, float, "A lambda", 1e-9) for each in lambdas})
    config["settings"] = mapping(config["settings"], "`settings`")
    for pattern, overrides in config["settings"].items():
        for name in fnmatch.filter(methods(), pattern) or [one_of(pattern, methods(), "method")]:
            methods()[name].settings(mapping(overrides, f"The settings of {name}"))
    config["jobs_per_gpu"] = number(config["jobs_per_gpu"], int, "`jobs_per_gpu`", 1)
    config["results_dir"] = str(Path(str(config["results_dir"])).expanduser())
    if re.search("[{}]", config["results_dir"]):
        raise InputError("`results_dir` cannot hold braces, which Snakemake reads as wildcards.")
    return config
