"""Write docs/results.md and docs/results/ from the `standard` preset's runs.

With `restore`, put the published jobs back among the runs, so that only the others are trained.
"""

import json
import platform
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from cwcf.files import write_json, write_text
from cwcf.report.build import build
from cwcf.report.results import hardware
from planning.plan import Plan
from planning.summary import gather

DOCS = Path(__file__).parent
JOBS = DOCS / "results" / "jobs.jsonl"
# A heading, then the tables and figures under it, by their names in the run's folder.
OUTLINE = {
    "Verdicts": ["verdicts"],
    "Costly features": ["lookahead_returns", "table_3_1", "table_5_1", "table_5_2", "table_3_3"],
    "Missing values": ["table_4_2", "batch_against_epoch", "figure_4_9"],
    "Accuracy against cost": ["poster_figure_1", "poster_areas"],
    "Lookahead": [
        "lookahead_differences",
        "lookahead_curves",
        "lookahead_areas",
        "lookahead_ablation",
        "fit_times",
    ],
    "Departures": ["departures"],
}


def commit() -> str:
    command = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.check_output(command, cwd=DOCS, text=True).strip()


@cache
def processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()


def published(run: dict[str, Any]) -> dict[str, Any]:
    if run["device"] == "cpu":  # a restored job keeps the processor that it ran on
        run = run | {"processor": run.get("processor", processor())}
    if "cases" in run and run["dataset"] != "synthetic":  # others' rows are not ours to hand on
        cases = [case | {"bought": [step[:1] for step in case["bought"]]} for case in run["cases"]]
        run = run | {"cases": cases}
    return run


def unfinished(summary: dict[str, Any]) -> list[str]:
    left: dict[tuple[str, str], Counter[str]] = {}
    for job in summary["not_run"]:
        left.setdefault((job["study"], job["dataset"]), Counter())[job["method"]] += 1
    return [
        f"- Jobs yet to run in `{study}` on {summary['datasets'][dataset]['title']}: "
        + ", ".join(f"{count} of `{method}`" for method, count in methods.items())
        + "."
        for (study, dataset), methods in sorted(left.items())
    ]


def introduction(summary: dict[str, Any]) -> list[str]:
    runs, left = summary["runs"], len(summary["not_run"])
    devices = Counter(map(hardware, runs)).most_common()
    machines = " and ".join(f"{count} jobs on {name}" for name, count in devices)
    hours = sum(run["cpu_seconds"] for run in runs) / 3600
    seeds = sorted({run["seed"] for run in runs})
    absent = [f"- {about['absent']}" for about in summary["datasets"].values() if about["absent"]]
    return [
        "# Results",
        "`make results` writes this page from one run of the `standard` preset."
        f" {summary['preset_note']}"
        + (f" **The run is unfinished: {left} jobs are [left](#not-run).**" if left else ""),
        f"Seeds {seeds[0]} to {seeds[-1]}, the code of commit `{commit()}`, {machines},"
        f" {hours:.1f} core-hours. The whole [report](results/report.html), which also says how"
        " verdicts are reached, [every test figure](results/runs.csv), [every job's"
        " time](results/timings.csv) and [its record](results/jobs.jsonl) lie beside it.",
        "## Not run",
        "\n".join(absent + unfinished(summary)) or "Every dataset was at hand.",
    ]


def outputs(plan: Plan) -> list[Path]:
    return [Path(step.output) for name in plan.datasets() for step in plan.trainings(name)]


def publish(plan: Plan) -> None:
    folder, summary = plan.folder, gather(plan, None, plan.out_of_reach(download=False))
    if not summary["runs"] or any(run["stale"] for run in summary["runs"]):
        sys.exit(f"{folder} is empty, or holds runs of older code. Run `make results`.")
    summary["runs"] = [published(run) for run in summary["runs"]]
    build(summary, folder)
    blocks = introduction(summary)
    kept = [folder / name for name in ("report.html", "runs.csv", "timings.csv")]
    for heading, names in OUTLINE.items():
        blocks.append(f"## {heading}")
        for name in names:
            if (figure := folder / "figures" / f"{name}.svg").exists():
                kept.append(figure)
                blocks.append(f"![{name.replace('_', ' ')}](results/{figure.name})")
            elif (table := folder / "tables" / f"{name}.md").exists():
                blocks.append(table.read_text("utf-8").strip())
    jobs = [
        {
            "file": path.relative_to(folder).as_posix(),
            "run": published(json.loads(path.read_text())),
        }
        for path in outputs(plan)
        if path.exists()
    ]
    shutil.rmtree(JOBS.parent, ignore_errors=True)
    write_text(JOBS, "".join(json.dumps(job) + "\n" for job in jobs))
    for file in kept:
        shutil.copy(file, JOBS.parent)
    write_text(DOCS / "results.md", "\n\n".join(blocks) + "\n")


def restore(plan: Plan) -> None:
    """A file's name holds the hash of its code and settings, so only current ones are wanted."""
    wanted = set(outputs(plan))
    for job in map(json.loads, JOBS.read_text().splitlines()):
        if (path := plan.folder / job["file"]) in wanted and not path.exists():
            write_json(path, job["run"])


if __name__ == "__main__":
    config = yaml.safe_load((DOCS.parent / "config.yaml").read_text()) | {"preset": "standard"}
    (restore if sys.argv[1:] == ["restore"] else publish)(Plan(config))
