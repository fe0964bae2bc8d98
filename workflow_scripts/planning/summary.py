"""The stored runs that a report is about, and what it must say of those that are not there."""

import json
from pathlib import Path
from typing import Any

from cwcf.data.source import sources
from cwcf.errors import InputError
from cwcf.files import RUN_FORMAT
from planning.plan import Plan, Step

MODIFYING_KEYS = ("studies", "datasets", "methods", "seeds", "lambdas", "settings")


def stored_run(step: Step) -> dict[str, Any] | None:
    """The step's result, or else the newest one made with other code, data or settings."""
    wanted = Path(step.output)
    stem = wanted.name.removesuffix(f"{step.key}.json")
    others = wanted.parent.glob(f"{stem}{'?' * len(step.key)}.json")
    path = (
        wanted if step.is_done else max(others, key=lambda each: each.stat().st_mtime, default=None)
    )
    if path is None:
        return None
    try:
        run = json.loads(path.read_text())
    except ValueError:
        raise InputError(
            f"{path} is damaged. Delete it, and the next run trains it again."
        ) from None
    if run["format"] > RUN_FORMAT:
        raise InputError(f"{path} was written by a later cwcf. Upgrade to read it.")
    return run | {"stale": path != wanted}


def gather(plan: Plan, target: str | None, absent: dict[str, str]) -> dict[str, Any]:
    config, selection = plan.config, plan.selection
    runs, not_run, datasets = [], [], {}
    for name in plan.datasets(target):
        table, source = config["tables"].get(name), sources().get(name)
        datasets[name] = {
            "title": source.title if source else name,
            "credit": "A user's table." if table or not source else source.credit,
            "user_supplied": bool(table),
            "published_shape": source.shape if source else None,
            "absent": absent.get(name),
            "studies": sorted({study for study, _ in selection.methods(name)}),
        }
        for step in plan.trainings(name):
            about = step.arguments["about"]
            if run := stored_run(step):
                short = selection.is_cut_short(about["study"], name, about["method"])
                runs.append(run | {"cut_short": short})
            elif name not in absent:
                not_run.append({key: about[key] for key in ("study", "dataset", "method", "seed")})
    return {
        "preset": config["preset"],
        "preset_note": config["presets"][config["preset"]]["note"],
        "modified": {key: config[key] for key in MODIFYING_KEYS if config[key]},
        "target": target,
        "datasets": datasets,
        "not_run": not_run,
        "runs": runs,
    }
