"""Write docs/results.md and docs/results/ from the `standard` preset's runs.

With `restore`, put the published jobs back among the runs, so that only the others are trained.
Publishing trains nothing. It lists the jobs that are absent, and shows a method's older revision,
labelled, until the current one has enough runs to take its place.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import yaml

from cwcf.files import write_json, write_text
from cwcf.research.records import RunRecord, Summary
from cwcf.research.report import revisions
from cwcf.research.report.build import build
from cwcf.research.report.results import FEWEST_SEEDS, Results, hardware
from planning.format_1 import migrate
from planning.plan import Plan
from planning.steps import Step
from planning.summary import by_method, gather, read_record

DOCS = Path(__file__).parent
JOBS = DOCS / "results" / "jobs.jsonl"
# A heading, then the tables and figures under it, by their names in the run's folder.
OUTLINE = {
    "Verdicts": ["grid_thesis", "grid_poster", "ours_and_published", "verdicts"],
    "Costly features": [
        "lookahead_returns",
        "agent_returns",
        "table_3_1",
        "table_5_1",
        "table_5_2",
        "table_3_3",
        "ablations_pooled",
    ],
    "Missing values": ["table_4_2", "batch_against_epoch", "figure_4_9"],
    "Accuracy against cost": ["poster_figure_1", "poster_areas"],
    "Hard budgets": ["budget_accuracy", "budget_curves", "budget_differences"],
    "Our own methods": [
        "own_returns",
        "auto_differences",
        "own_curves",
        "auto_areas",
        "lookahead_differences",
        "lookahead_curves",
        "lookahead_areas",
        "lookahead_ablation",
        "fit_times",
    ],
    "Departures": ["departures"],
}
STUDIES = {  # of the headings whose figures are all from one
    "Verdicts": "costly",
    "Costly features": "costly",
    "Accuracy against cost": "tradeoff",
    "Hard budgets": "budget",
}


def shown_runs(steps: list[Step]) -> list[Path | None]:
    """The files to show for one method on one dataset: all of one revision, or None where absent.

    That is the current revision, unless an older one has more runs and it has too few to judge.
    """
    about = [step.about for step in steps]
    current: list[Path | None] = [Path(step.output) if step.is_done else None for step in steps]
    older: dict[int, list[Path | None]] = {}
    for place, step in enumerate(steps):
        for path in reversed(step.other_results()):  # so that the newest file stays
            if (revision := read_record(path)["revision"]) != about[0]["revision"]:
                older.setdefault(revision, [None] * len(steps))[place] = path
    enough = FEWEST_SEEDS * len(steps) / len({each["seed"] for each in about})
    newest_first = [current, *(older[revision] for revision in sorted(older, reverse=True))]
    return max(newest_first, key=lambda paths: min(enough, sum(map(bool, paths))))


def without_others_data(run: RunRecord) -> RunRecord:
    """Worked cases keep the features' names but not their values, which are not ours to hand on."""
    if "cases" not in run or run["dataset"] == "synthetic":
        return run
    cases = [case | {"bought": [step[:1] for step in case["bought"]]} for case in run["cases"]]
    return run | {"cases": cases}


def unfinished(summary: Summary) -> list[str]:
    left: dict[tuple[str, str], Counter[str]] = {}
    for job in summary["not_run"]:
        left.setdefault((job["study"], job["dataset"]), Counter())[job["method"]] += 1
    return [
        f"- Jobs yet to run in `{study}` on {summary['datasets'][dataset]['title']}: "
        + ", ".join(f"{count} of `{method}`" for method, count in methods.items())
        + "."
        for (study, dataset), methods in sorted(left.items())
    ]


def introduction(summary: Summary) -> list[str]:
    runs, left = summary["runs"], len(summary["not_run"])
    devices = Counter(map(hardware, runs)).most_common()
    machines = " and ".join(f"{count} jobs on {name}" for name, count in devices)
    hours = sum(run["cpu_seconds"] for run in runs) / 3600
    seeds = sorted({run["seed"] for run in runs})
    absent = [f"- {about['absent']}" for about in summary["datasets"].values() if about["absent"]]
    commits = ", ".join(dict.fromkeys(f"`{run['commit'] or 'unknown'}`" for run in runs))
    older = " ".join(revisions.notes(Results(summary)))
    return [
        "# Results",
        "`make results` writes this page from one run of the `standard` preset."
        f" {summary['preset_note']}"
        + (f" **The run is unfinished: {left} jobs are [left](#not-run).**" if left else ""),
        f"Seeds {seeds[0]} to {seeds[-1]}, the code of commit {commits}, {machines},"
        f" {hours:.1f} core-hours. The whole [report](results/report.html), which also says how"
        " verdicts are reached, [each run's figures](results/runs.csv), [every job's"
        " time](results/timings.csv) and [its record](results/jobs.jsonl) lie beside it.",
        *([f"**Not all of it is current.** {older}"] if older else []),
        "## Not run",
        "\n".join(absent + unfinished(summary)) or "Every dataset was at hand.",
    ]


def records(plan: Plan) -> list[dict[str, object]]:
    """The lines of jobs.jsonl: every run that is shown, and current ones that are not yet."""
    lines = []
    for steps in (group for name in plan.datasets() for group in by_method(plan.trainings(name))):
        for step, shown in zip(steps, shown_runs(steps), strict=True):
            own = Path(step.output)
            for path in dict.fromkeys(filter(None, [shown, own if step.is_done else None])):
                line = {"file": path.relative_to(plan.folder).as_posix()}
                line |= {} if path == shown else {"shown": False}
                lines.append(line | {"run": without_others_data(read_record(path))})
    return lines


def publish(plan: Plan) -> None:
    folder, summary = plan.folder, gather(plan, None, plan.out_of_reach(), shown_runs)
    if not summary["runs"]:
        sys.exit(f"{folder} holds no run to publish. Run `make results`.")
    summary["runs"] = [without_others_data(run) for run in summary["runs"]]
    shutil.rmtree(folder / "summary", ignore_errors=True)  # so that the pipeline renders anew
    build(summary, folder)
    blocks, results = introduction(summary), Results(summary)
    kept = [folder / name for name in ("report.html", "runs.csv", "timings.csv")]
    for heading, names in OUTLINE.items():
        blocks.append(f"## {heading}")
        for name in names:
            if (figure := folder / "figures" / f"{name}.svg").exists():
                kept.append(figure)
                blocks.append(f"![{name.replace('_', ' ')}](results/{figure.name})")
                blocks += revisions.notes(results, figure.read_text("utf-8"), STUDIES.get(heading))
            elif (table := folder / "tables" / f"{name}.md").exists():
                blocks.append(table.read_text("utf-8").strip())
    write_text(JOBS, "".join(json.dumps(line) + "\n" for line in records(plan)))
    for figure in JOBS.parent.glob("*.svg"):
        figure.unlink()
    for file in kept:
        shutil.copy(file, JOBS.parent)
    write_text(DOCS / "results.md", "\n\n".join(blocks) + "\n")


def restore(plan: Plan) -> None:
    """A file's name holds its key, so the pipeline takes only the current ones as done."""
    for job in map(json.loads, JOBS.read_text().splitlines()):
        if not (path := plan.folder / job["file"]).exists():
            write_json(path, job["run"])


if __name__ == "__main__":
    config = yaml.safe_load((DOCS.parent / "config.yaml").read_text()) | {"preset": "standard"}
    migrate(plan := Plan(config))
    (restore if sys.argv[1:] == ["restore"] else publish)(plan)
