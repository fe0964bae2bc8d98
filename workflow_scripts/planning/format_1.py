"""Migrates the results of cwcf 0.1.0, whose file names hash source code instead of revisions.

Each record is rewritten in today's format, as revision 1 of its method. If its old name can be
recomputed from this config's data and splits, it also gets today's key, and so counts as done.
`format_1_release.json` lists the methods and datasets of 0.1.0 and the hashes of its source. There
are two sets of hashes, since they depend on the version of Python.
"""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from filelock import FileLock

from cwcf.data.source import sources
from cwcf.errors import InputError
from cwcf.files.atomic import RUN_FORMAT, write_json
from planning.identity import REVISIONS, digest, table_contents
from planning.plan import Plan
from planning.steps import Step

OldRecord = dict[str, Any]
# Marks a folder as migrated. It lists the files that a run with another config may yet match.
UNMATCHED = "migrated.json"
COMMIT = "f7f0079"
IN_OLD_KEY = ("study", "dataset", "method", "settings", "budget", "seed", "lambdas")


class SourceHashes(TypedDict):
    steps: dict[str, str]
    readers: list[str]
    methods: list[str]


class Release(TypedDict):
    methods: list[str]
    datasets: list[str]
    hashes: dict[str, SourceHashes]  # by the Pythons that give them


@cache
def release() -> Release:
    return json.loads(Path(__file__).with_name("format_1_release.json").read_text())


def migrate(plan: Plan) -> int:
    """Migrates the plan's results folder, if that is still to do. Returns the files rewritten."""
    marker = plan.folder / UNMATCHED
    if not (plan.folder / "runs").is_dir() or _listed(marker) == []:
        return 0
    with FileLock(f"{marker}.lock"):
        names = _listed(marker)
        paths = [plan.folder / name for name in names or []]
        paths += plan.folder.glob("runs/*/*/*/*.json") if names is None else []
        unmatched, rewritten = [], 0
        # An added method may have left a file for each of its edits. The newest gets the key.
        for path in sorted(filter(Path.exists, paths), key=os.path.getmtime, reverse=True):
            try:
                run = json.loads(path.read_text())
            except ValueError:  # the report names a damaged file
                continue
            identity = _todays_identity(plan, path, run)
            if identity is None:
                unmatched.append(path.relative_to(plan.folder).as_posix())
            rewritten += _rewrite(path, run, identity)
        if unmatched != names:
            write_json(marker, unmatched)
        (plan.folder / "adopted.json").unlink(missing_ok=True)  # 0.2.0's notes on these files
    return rewritten


def _listed(marker: Path) -> list[str] | None:
    return json.loads(marker.read_text()) if marker.exists() else None


def _key_in_name(path: Path) -> str:
    return path.name.split(".")[-2]


def _rewrite(path: Path, run: OldRecord, identity: dict[str, str] | None) -> bool:
    """Rewrites `run` in today's format, named for its key. Returns False if it already is."""
    own = identity or {"key": _key_in_name(path)}
    target = path.with_name(path.name.replace(_key_in_name(path), own["key"]))
    if target.exists() and target != path:  # a later training holds the key
        own, target = {"key": _key_in_name(path)}, path
    if run["format"] != 1 and target == path:
        return False
    if run["format"] == 1:
        is_released = any(run["code_hash"] in hashes["methods"] for hashes in _hashes())
        run |= {"format": RUN_FORMAT, "revision": 1, "commit": COMMIT if is_released else None}
    before = path.stat()
    write_json(target, run | own)
    os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))  # reports show the newest
    if target != path:
        path.unlink()
    return True


def _hashes() -> list[SourceHashes]:
    return list(release()["hashes"].values())


def _todays_identity(plan: Plan, path: Path, run: OldRecord) -> dict[str, str] | None:
    """The `key` and `data_hash` of the training that made `run`. None if this config lacks it."""
    # 0.2.0 kept the old name when it trained a job again under --forceall.
    if "code_hash" not in run or run.get("key", _key_in_name(path)) != _key_in_name(path):
        return {"key": run["key"]}
    if run["dataset"] not in sources() | plan.config["tables"] or REVISIONS[run["study"]] != 1:
        return None
    is_added = run["method"] not in release()["methods"]
    for holes in dict.fromkeys([None, run["settings"].get("holes")]):  # it may have had an imputer
        step = plan.training_of(run | {"revision": 1}, holes)
        for hashes in _hashes():
            if not is_added and run["code_hash"] not in hashes["methods"]:
                continue
            inputs = [_old_key(prepared, run, hashes) for prepared in step.inputs.values()]
            about = {name: run[name] for name in IN_OLD_KEY}
            about |= {"code_hash": run["code_hash"], "data_hash": inputs[0]}
            if digest(about, inputs) == _key_in_name(path):
                return {"key": step.key, "data_hash": step.about["data_hash"]}
    return None


def _old_key(step: Step, run: OldRecord, hashes: SourceHashes) -> str | None:
    """The key that 0.1.0 gave a step that prepares data. None if the step has been revised."""
    if step.script == "parse":
        name = step.arguments["dataset"]
        is_released = run["data_hash"] in (digest(reader, name) for reader in hashes["readers"])
        is_same = is_released or name not in release()["datasets"]
        return run["data_hash"] if is_same and sources()[name].revision == 1 else None
    if REVISIONS[step.script] != 1:
        return None
    if step.script == "parse_table":
        table = step.arguments["table"]
        if isinstance(table.get("prices"), str) and _restricts_purchases(table["prices"]):
            return None
        return digest(hashes["steps"]["parse_table"], table_contents(table))
    inputs = {role: _old_key(prepared, run, hashes) for role, prepared in step.inputs.items()}
    return digest(hashes["steps"][step.script], inputs, step.arguments)


@cache
def _restricts_purchases(prices: str) -> bool:
    """Whether a price table has a column that 0.1.0 ignored, and that now changes the task."""
    from cwcf.files.tables.layout import Expected
    from cwcf.files.tables.options import Reading
    from cwcf.files.tables.reading import read_table

    try:
        columns = read_table(prices, Expected(["feature", "price"]), Reading()).columns
    except InputError:  # 0.1.0 could read it, so its runs stand
        return False
    return any(str(name).strip().lower().startswith(("requires", "mandatory")) for name in columns)
