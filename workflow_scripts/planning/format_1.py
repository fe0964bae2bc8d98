"""Recognising the results of cwcf 0.1.0, whose file names hash source code and not revisions.

Such a file stands for a planned training if the old name, worked out anew from today's settings
and data, is its name. It is then used where it lies, unchanged. `format_1_hashes.json` holds the
hashes of the released source, once for each of the two ways in which Pythons print it.
"""

import json
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cwcf.data.source import sources
from cwcf.errors import InputError
from cwcf.files import write_json
from planning.identity import REVISIONS, digest, table_contents
from planning.steps import Step

COMMIT = "f7f0079"  # the released source
NAMED = ("study", "dataset", "method", "settings", "budget", "seed", "lambdas")


@cache
def released_hashes() -> list[dict[str, Any]]:
    return list(json.loads(Path(__file__).with_name("format_1_hashes.json").read_text()).values())


def upgraded(run: dict[str, Any]) -> dict[str, Any]:
    """A record of any format, with the revision and commit that format 1 lacks."""
    if "code_hash" not in run:
        return run
    released = any(run["code_hash"] in hashes["methods"] for hashes in released_hashes())
    return {"revision": 1, "commit": COMMIT if released else None} | run


class Format1Results:
    """The format 1 results in one preset's folder.

    The old hash of a method or reader that a user added cannot be worked out again. Its results
    are taken to be those of the file as it is when first seen, and `adopted.json` remembers that,
    so that a later edit of the file reruns them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "adopted.json"

    @cached_property
    def adopted(self) -> dict[str, str]:
        """The key that each such file stands for, by its path in the folder."""
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def remember(self) -> None:
        if self.adopted:
            write_json(self.path, self.adopted)

    def find(self, step: Step) -> Path | None:
        """The newest file that holds this training's result under an old name."""
        found = [path for path in step.other_results() if self._stands_for(path, step)]
        return found[0] if found else None

    def _stands_for(self, path: Path, step: Step) -> bool:
        run: dict[str, Any] = {}
        with suppress(ValueError):  # a damaged file is no result
            run = json.loads(path.read_text())
        if "code_hash" not in run:
            return run.get("key") == step.key  # trained again in place, by --forceall
        old_key = path.name.split(".")[-2]
        if all(_old_run_key(step, run, hashes) != old_key for hashes in released_hashes()):
            return False
        if not _is_added_method(step) and not _is_added_dataset(step.inputs["data"]):
            return True
        name = path.relative_to(self.folder).as_posix()
        return self.adopted.setdefault(name, step.key) == step.key


def _is_added_method(step: Step) -> bool:
    return isinstance(step.arguments["about"]["revision"], str)  # the hash of its file


def _is_added_dataset(data: Step) -> bool:
    return data.script == "parse" and sources()[data.arguments["dataset"]].revision is None


def _old_run_key(step: Step, run: dict[str, Any], hashes: dict[str, Any]) -> str | None:
    """The key that `run`'s code gave this training. None if a revision has been raised since."""
    about = step.arguments["about"]
    same_code = about["revision"] == 1 and run["code_hash"] in hashes["methods"]
    if not (same_code or _is_added_method(step)) or REVISIONS[about["study"]] != 1:
        return None
    inputs = [_old_key(each, run, hashes) for each in step.inputs.values()]
    old = {key: about[key] for key in NAMED}
    return digest(old | {"code_hash": run["code_hash"], "data_hash": inputs[0]}, inputs)


def _old_key(step: Step, run: dict[str, Any], hashes: dict[str, Any]) -> str | None:
    """Of a step that prepares data. None, which matches nothing, if it has been revised."""
    if _is_added_dataset(step):
        return run["data_hash"]
    if step.script == "parse":
        name = step.arguments["dataset"]
        released = run["data_hash"] in (digest(reader, name) for reader in hashes["readers"])
        return run["data_hash"] if released and sources()[name].revision == 1 else None
    if REVISIONS[step.script] != 1:
        return None
    if step.script == "parse_table":
        table = step.arguments["table"]
        if isinstance(table.get("prices"), str) and _restricts_purchases(table["prices"]):
            return None
        return digest(hashes["steps"]["parse_table"], table_contents(table))
    inputs = {role: _old_key(each, run, hashes) for role, each in step.inputs.items()}
    return digest(hashes["steps"][step.script], inputs, step.arguments)


@cache
def _restricts_purchases(prices: str) -> bool:
    """Whether a price table has a column that 0.1.0 ignored, and that now changes the task."""
    from cwcf.tables.layout import Expected
    from cwcf.tables.options import Reading
    from cwcf.tables.reading import read_table

    try:
        columns = read_table(prices, Expected(["feature", "price"]), Reading()).columns
    except InputError:  # 0.1.0 could read it, so its runs stand
        return False
    return any(str(name).strip().lower().startswith(("requires", "mandatory")) for name in columns)
