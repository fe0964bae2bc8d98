"""Validates the config: first its shape by the schema, then the names and files it refers to."""

import fnmatch
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cwcf.data.source import Source, sources
from cwcf.errors import InputError, suggest
from cwcf.learners.methods import methods
from planning.identity import TABLE_FILES
from planning.schema import at, validated

OPTIONAL = ("studies", "datasets", "methods", "seeds", "lambdas", "settings", "tables")
FIRST_PATTERN_WINS = ("seeds_by_method", "seeds_by_study")  # elsewhere, later entries win
# Names that a table may not have: those of rules, and of folders that lie beside a dataset's own.
RESERVED = [
    *["all", "fetch", "parse", "parse_table", "split", "normalise", "mask", "impute", "summarise"],
    *["train_costly", "train_missing", "train_tradeoff", "report", "report_only", "estimate"],
    *["summarise_dataset", "report_dataset", "try_fetch", "unknown", "train_budget", "train_holes"],
    *["fit_predictor", "train_shared", "embed", "train_transfer"],
    *["data", "runs", "logs", "checkpoints", "summary", "tables", "figures"],
]
# Datasets added to the catalogue after a user's table could already have their name. Such a table
# keeps the name, and hides the built-in dataset.
ADDED_LATER = ("thyroid",)


def source_of(config: dict[str, Any], name: str) -> Source | None:
    """The built-in dataset that a name stands for, if any."""
    return None if name in ADDED_LATER and name in config["tables"] else sources().get(name)


def in_order_of(defaults: Any, merged: Any, first_wins: bool = False) -> Any:
    """Returns a config with its keys in the order of `defaults`, and a user's where they win.

    The order of a preset's entries decides between those that overlap. Snakemake puts the keys of
    a --configfile first, where they would lose to ours.
    """
    if not isinstance(defaults, dict) or not isinstance(merged, dict):
        return merged
    ours, added = (
        [key for key in defaults if key in merged],
        [key for key in merged if key not in defaults],
    )
    return {
        key: in_order_of(defaults.get(key), merged[key], first_wins or key in FIRST_PATTERN_WINS)
        for key in (added + ours if first_wins else ours + added)
    }


def checked(given: dict[str, Any]) -> dict[str, Any]:
    """The config with every key present and typed. Raises an InputError that names a mistake."""
    for name in given["tables"] if isinstance(given.get("tables"), dict) else []:
        _check_table_name(str(name))
    config: dict[str, Any] = dict.fromkeys(OPTIONAL) | validated(given)
    one_of(config["preset"], config["presets"], "preset")
    config["tables"] = {
        name: _table(name, entry) for name, entry in (config["tables"] or {}).items()
    }
    datasets = [*sources(), *config["tables"]]
    for key, what, valid in [
        ("studies", "study", config["contents"]),
        ("datasets", "dataset", datasets),
        ("methods", "method", methods()),
    ]:
        if config[key] is not None:
            config[key] = list(dict.fromkeys(one_of(name, valid, what) for name in config[key]))
    if config["seeds"] is not None:
        config["seeds"] = seed_list(config["seeds"])
    if config["lambdas"] is not None:
        config["lambdas"] = sorted(set(config["lambdas"]))
    config["settings"] = config["settings"] or {}
    for pattern, overrides in config["settings"].items():
        with _under("settings", pattern):
            for name in _matching(pattern):
                methods()[name].settings(overrides or {})
    _check_contents_and_presets(config, datasets)
    config["results_dir"] = str(Path(config["results_dir"]).expanduser())
    if re.search("[{}]", config["results_dir"]):
        raise InputError("`results_dir` cannot hold braces, which Snakemake reads as wildcards.")
    return config


def one_of(value: Any, valid: Iterable[str], what: str) -> str:
    if value not in (valid := list(valid)):
        raise InputError(f"There is no {what} {value!r}. {suggest(value, valid)}")
    return value


def seed_list(seeds: int | list[int] | None) -> list[int]:
    """Returns a sorted list of seeds. A count n stands for the seeds 0 to n - 1."""
    if seeds is None:
        raise InputError(
            "The preset gives no `seeds`, or no `curve_seeds`. Give a count or a list."
        )
    return sorted(set(seeds)) if isinstance(seeds, list) else list(range(seeds))


@contextmanager
def _under(*place: str) -> Iterator[None]:
    """Adds the place in the config to an error's message."""
    try:
        yield
    except InputError as error:
        raise InputError(at(place, str(error))) from None


def _matching(pattern: str) -> list[str]:
    return fnmatch.filter(methods(), pattern) or [one_of(pattern, methods(), "method")]


def _check_table_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) or name.lower() in RESERVED:
        raise InputError(
            f"A table cannot be named {name!r}. Choose another name, of letters, digits and _."
        )
    source = None if name in ADDED_LATER else sources().get(name)
    if source and (source.files or source.embedded):
        raise InputError(f"{name!r} is a built-in dataset. Give your table a name of its own.")


def _table(name: str, given: dict[str, Any]) -> dict[str, Any]:
    table = {key: value for key, value in given.items() if value is not None}
    for key in TABLE_FILES:
        if isinstance(table.get(key), str):
            table[key] = str(Path(table[key]).expanduser())
            if not Path(table[key]).is_file():
                raise InputError(
                    f"Table {name}: there is no file {table[key]}. Correct its `{key}`."
                )
    return table


def _check_contents_and_presets(config: dict[str, Any], datasets: list[str]) -> None:
    for study, contents in config["contents"].items():
        for group, names in contents.items():
            valid, what = (datasets, "dataset") if group == "datasets" else (methods(), "method")
            with _under("contents", study, group):
                for name in names:
                    one_of(name, valid, what)
    groups = sorted(
        {group for contents in config["contents"].values() for group in contents} - {"datasets"}
    )
    for name, preset in config["presets"].items():
        _check_options(("presets", name), preset, groups, [*config["presets"]])
        for names, options in (preset.get("by_dataset") or {}).items():
            with _under("presets", name, "by_dataset"):
                for dataset in names.split():
                    one_of(dataset, datasets, "dataset")
            _check_options(
                ("presets", name, "by_dataset", names), options, groups, [*config["presets"]]
            )


def _check_options(
    place: tuple[str, ...], options: dict[str, Any], groups: list[str], presets: list[str]
) -> None:
    """Checks the names that are used in a preset, or in one of its `by_dataset` entries."""
    for key, value in options.items():
        for entry in value if isinstance(value, dict | list) else []:
            with _under(*place, key):
                if key == "also":
                    one_of(entry, groups, "group of methods")
                elif key == "seeds_by_method":
                    _matching(entry)
                elif key == "seeds_by_study":
                    for pattern in value[entry]:
                        _matching(pattern)
                elif key == "side_runs":
                    for patterns in value[entry]["methods"].values():
                        for pattern in patterns:
                            _matching(pattern)
                    one_of(value[entry].get("like", place[1]), presets, "preset")
                    changes = {"settings": value[entry].get("settings")}
                    _check_options((entry,), changes, groups, presets)
                elif key == "methods":
                    for name in value[entry]:
                        one_of(name, methods(), "method")
                elif key.endswith("settings"):
                    # Check against the first match only, which is a built-in method if any. Another
                    # package's method may match a pattern by chance.
                    methods()[_matching(entry)[0]].settings(value[entry] or {})
