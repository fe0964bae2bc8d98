"""The stored runs that a report is about, and what it must say of those that are not there."""

import json
import platform
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from itertools import groupby
from pathlib import Path

import cwcf
from cwcf.errors import InputError
from cwcf.files.atomic import RUN_FORMAT
from cwcf.research.records import LIBRARIES, DatasetEntry, RunRecord, Summary
from planning.config import source_of
from planning.identity import digest, file_digest
from planning.plan import Plan
from planning.steps import Step

MODIFYING_KEYS = ("studies", "datasets", "methods", "seeds", "lambdas", "settings")
REPORT_CODE = (
    "research/report/**/*.*",
    "research/statistics.py",
    "evidence/pages/**/*.*",
    "research/stats.py",
    "files/spreadsheet.py",
)


def summary_key(plan: Plan, runs: list[str], absent: dict[str, str]) -> str:
    """Returns the summary's key, which changes whenever the report must be rebuilt.

    That is when the selection of runs or the installed versions change, or the report's code,
    templates or published figures are edited.
    """
    package = Path(cwcf.__file__).parent
    files = [path for pattern in REPORT_CODE for path in package.glob(pattern)]
    made_by = sorted(path for path in [*files, Path(__file__)] if path.suffix != ".pyc")
    code = [file_digest(path) for path in made_by]
    return digest(runs, absent, plan.config, code, installed_versions())


def read_record(path: Path) -> RunRecord:
    try:
        run = json.loads(path.read_text())
    except ValueError:
        raise InputError(
            f"{path} is damaged. Delete it, and the next run trains it again."
        ) from None
    if run["format"] > RUN_FORMAT:
        raise InputError(f"{path} was written by a later cwcf. Upgrade to read it.")
    if run["format"] < RUN_FORMAT:
        raise InputError(
            f"{path} is of cwcf 0.1.0, and came after this folder was migrated. Delete"
            " migrated.json beside runs/, and run again."
        )
    return run


def current_or_newest(steps: list[Step]) -> list[Path | None]:
    """Returns each training's result file or, failing that, its newest stale one, or None.

    A stale file is one of another revision, other data or other settings.
    """
    return [
        Path(step.output) if step.is_done else next(iter(step.other_results()), None)
        for step in steps
    ]


def by_method(steps: list[Step]) -> list[list[Step]]:
    """A dataset's trainings, in one list for each study, method and side run."""
    groups = groupby(steps, lambda step: (Path(step.output).parent, step.about.get("side_run")))
    return [list(group) for _, group in groups]


def reported(step: Step, path: Path, cut_short: bool) -> RunRecord:
    """Reads the record at `path`, and notes how it differs from the training that is asked for."""
    run = read_record(path)
    if step.arguments["is_private"]:
        run.pop("cases", None)  # earlier versions stored single rows of a user's table
    run["stale"], run["cut_short"] = path != Path(step.output), cut_short
    run["current_revision"] = step.about["revision"]
    asked = json.loads(json.dumps(step.about["settings"]))  # tuples are stored as lists
    run["changed_settings"] = {
        name: value for name, value in asked.items() if run["settings"].get(name, value) != value
    }
    return run


def installed_versions() -> dict[str, str]:
    """Returns the versions of Python and of `LIBRARIES`, without importing the libraries."""
    found = {"python": platform.python_version()}
    for package in LIBRARIES.values():
        for name in (package, f"{package}-cpu"):
            with suppress(metadata.PackageNotFoundError):
                found[package] = metadata.version(name)
    return found


def gather(
    plan: Plan,
    target: str | None,
    absent: dict[str, str],
    choose: Callable[[list[Step]], list[Path | None]] = current_or_newest,
) -> Summary:
    """What a report is made from. `choose` gives the file to show for each of a method's steps."""
    config, selection = plan.config, plan.selection
    runs, not_run = [], []
    datasets: dict[str, DatasetEntry] = {}
    for name in plan.datasets(target):
        table, source = config["tables"].get(name), source_of(config, name)
        datasets[name] = {
            "title": source.title if source else name,
            "credit": "A user's table." if table or not source else source.credit,
            "user_supplied": bool(table),
            "published_shape": source.shape if source else None,
            "absent": absent.get(name),
            "studies": sorted({study for study, _ in selection.methods(name)}),
        }
        if table:
            limits = ("budget", "max_waits")
            datasets[name]["limits"] = {k: table[k] for k in limits if table.get(k) is not None}
        steps = plan.trainings(name)
        paths = [path for group in by_method(steps) for path in choose(group)]
        for step, path in zip(steps, paths, strict=True):
            about = step.about
            if path:
                short = selection.is_cut_short(about["study"], name, about["method"])
                runs.append(reported(step, path, short))
            elif name not in absent:
                not_run.append(about)
    return {
        "preset": config["preset"],
        "preset_note": config["presets"][config["preset"]].get("note", ""),
        "modified": {key: config[key] for key in MODIFYING_KEYS if config[key]},
        "target": target,
        "datasets": datasets,
        "not_run": not_run,
        "runs": runs,
        "installed": installed_versions(),
    }
