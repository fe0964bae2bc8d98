"""The keys of results.

A file's name holds a hash of everything that determines its contents. Code enters the hash only
through declared revisions: a method's, a dataset reader's, and those below. So an edit that changes
no result reruns nothing, and a key is the same on every machine and Python.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from cwcf.data.source import sources
from cwcf.research.records import Training

# Raise a step's revision when it gives another result from the same inputs. That step and all that
# depend on it then run again.
REVISIONS = {
    "parse_table": 1,
    "split": 1,
    "normalise": 1,
    "mask": 1,
    "impute": 1,
    "fit_predictor": 1,
    "embed": 1,
    "costly": 1,
    "missing": 1,
    "tradeoff": 1,
    "budget": 1,
    "holes": 1,
    "shared": 1,
    "transfer": 1,
}
# Added to the revision of `parse_table` for these kinds of file only, so that a change in one
# reader leaves the runs on other kinds valid.
FILE_REVISIONS = dict.fromkeys(
    [".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".ods", ".json", ".parquet"], 1
)
TABLE_FILES = ("path", "prices", "error_cost")  # the keys of a table that may name a file


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_contents(table: dict[str, Any]) -> dict[str, Any]:
    """A table's config entry, with each file's hash in place of its path."""
    files = [key for key in TABLE_FILES if isinstance(table.get(key), str)]
    return table | {key: file_digest(table[key]) for key in files}


def table_key(table: dict[str, Any]) -> str:
    """Returns a user's table's key, from its files' contents and options but not their paths."""
    added = sum(FILE_REVISIONS.get(ending.lower(), 0) for ending in Path(table["path"]).suffixes)
    return digest(REVISIONS["parse_table"] + added, table_contents(table))


def dataset_key(name: str) -> str:
    """Returns a built-in dataset's key, from its files' checksums and its reader's revision."""
    source = sources()[name]
    return digest(name, source.revision, [file.sha256 for file in source.files])


def preparation_key(step: str, inputs: dict[str, str], arguments: dict[str, object]) -> str:
    """Returns the key of a split, a scaling, a set of masks or an imputer.

    `inputs` holds the keys of the steps that it reads, by role.
    """
    return digest(step, REVISIONS[step], inputs, arguments)


def run_key(about: Training, inputs: dict[str, str]) -> str:
    """Returns a training's key, from everything in `about` and the keys of its inputs."""
    return digest(REVISIONS[about["study"]], about, inputs)
