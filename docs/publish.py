"""Write docs/results.md and docs/results/ from the `standard` preset's runs.

With `restore`, put the published jobs back among the runs, so that only the others are trained.
Publishing trains nothing. It lists the jobs that are absent, and shows a method's earlier revision
or settings, labelled, until the current ones have enough runs to take their place.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from cwcf.evidence.pages.tables import Cell
from cwcf.files.atomic import write_json, write_text
from cwcf.research.records import RunRecord, Summary, Training
from cwcf.research.report import confirmation, revisions
from cwcf.research.report.build import build
from cwcf.research.report.opening import Opening
from cwcf.research.report.results import FEWEST_SEEDS, Results, hardware
from planning.format_1 import migrate
from planning.plan import Plan
from planning.steps import Step
from planning.summary import by_method, gather, read_record

DOCS = Path(__file__).parent
JOBS = DOCS / "results" / "jobs.jsonl"
CONFIRMING = DOCS / "results" / "confirm.jsonl"
# A heading, then the tables and figures under it, by their names in the run's folder.
OUTLINE = {
    "Verdicts": ["grid_thesis", "grid_poster", "confirmed", "verdicts", "hindsight"],
    "Costly features": [
        "lookahead_returns",
        "agent_returns",
        "table_3_1",
        "table_5_1",
        "table_5_2",
        "discounts",
        "table_3_3",
        "best_possible",
    ],
    "Missing values": ["table_4_2", "thesis_size", "batch_against_epoch", "figure_4_9"],
    "Accuracy against cost": ["poster_figure_1", "poster_areas"],
    "Hard budgets": ["budget_accuracy", "budget_curves", "budget_differences"],
    "Training with holes": ["holes_returns", "holes_curves", "holes_differences"],
    "One predictor for all agents": ["shared_returns", "shared_differences"],
    "The thesis's open work": ["open_titles", "transfer_accuracy", "open_losses", "open_decoder"],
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
    "Not run": ["not_run"],
    "Departures": ["departures"],
}
STUDIES = {  # of the headings whose figures are all from one
    "Verdicts": "costly",
    "Costly features": "costly",
    "Accuracy against cost": "tradeoff",
    "Hard budgets": "budget",
    "Training with holes": "holes",
}


def shown_runs(steps: list[Step]) -> list[Path | None]:
    """The files to show for one method on one dataset, or None where a run is absent.

    All are of one revision and settings: the current ones, unless earlier ones have more runs and
    the current too few to judge.
    """
    current: list[Path | None] = [Path(step.output) if step.is_done else None for step in steps]
    earlier: dict[tuple[str, str], list[Path | None]] = {}
    for place, step in enumerate(steps):
        for path in reversed(step.other_results()):  # so that the newest file stays
            if (made_with := recipe(read_record(path))) != recipe(step.about):
                earlier.setdefault(made_with, [None] * len(steps))[place] = path
    enough = FEWEST_SEEDS * len(steps) / len({step.about["seed"] for step in steps})
    newest_first = [current, *(earlier[made_with] for made_with in sorted(earlier, reverse=True))]
    return max(newest_first, key=lambda paths: min(enough, sum(map(bool, paths))))


def recipe(training: Training) -> tuple[str, str]:
    """The revision and the settings, as text that sorts later revisions last."""
    return f"{training['revision']:>20}", json.dumps(training["settings"], sort_keys=True)


def without_others_data(run: RunRecord) -> RunRecord:
    """Worked cases keep the features' names but not their values, which are not ours to hand on."""
    if "cases" not in run or run["dataset"] == "synthetic":
        return run
    cases = [case | {"bought": [step[:1] for step in case["bought"]]} for case in run["cases"]]
    return run | {"cases": cases}


def introduction(summary: Summary, findings: Opening) -> list[str]:
    runs = summary["runs"]
    devices = Counter(map(hardware, runs)).most_common()
    machines = " and ".join(f"{count} jobs on {name}" for name, count in devices)
    hours = sum(run["cpu_seconds"] for run in runs) / 3600
    outdated = " ".join(revisions.notes(Results(summary)))
    return [
        "# Results",
        *("".join(map(as_markdown, sentence)) for sentence in findings.overview),
        "![Our returns beside the thesis's](results/ours_and_published.svg)",
        "\n".join(f"- {''.join(map(as_markdown, sentence))}" for sentence in findings.details),
        "`make results` writes this page from the `standard` preset."
        f" {summary['preset_note']} It shows {machines}, {hours:.1f} core-hours in all. The whole"
        " [report](results/report.html), which has the evidence for each verdict and each run's"
        " commit, [each run's figures](results/runs.csv), [every job's time](results/timings.csv)"
        " and [its record](results/jobs.jsonl) lie beside it."
        + " The confirmatory run has [its own records](results/confirm.jsonl)."
        * CONFIRMING.exists(),
        *([f"**Not all of it is current.** {outdated}"] if outdated else []),
    ]


def as_markdown(part: Cell | str) -> str:
    return part if isinstance(part, str) else f"[{part.text}](results/report.html#{part.link})"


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


def confirmatory_runs(config: dict[str, Any]) -> list[RunRecord]:
    """The runs of the preset `confirm`. Once they are all published, they are never replaced."""
    if confirmation.PRESET not in config["presets"]:
        return []
    if not CONFIRMING.exists():
        plan = Plan(config | {"preset": confirmation.PRESET})
        summary = gather(plan, None, {})
        if summary["not_run"] or not all(map(confirmation.is_planned, summary["runs"])):
            return []
        lines = (json.dumps(without_others_data(run)) + "\n" for run in summary["runs"])
        write_text(CONFIRMING, "".join(lines))
    runs = map(json.loads, CONFIRMING.read_text().splitlines())
    return [run | {"side_run": confirmation.PRESET} for run in runs]


def publish(plan: Plan) -> None:
    folder, summary = plan.folder, gather(plan, None, plan.out_of_reach(), shown_runs)
    if not summary["runs"]:
        sys.exit(f"{folder} holds no run to publish. Run `make results`.")
    summary["runs"] = [without_others_data(run) for run in summary["runs"]]
    summary["runs"] += confirmatory_runs(plan.config)
    shutil.rmtree(folder / "summary", ignore_errors=True)  # so that the pipeline renders anew
    blocks, results = introduction(summary, build(summary, folder)), Results(summary)
    kept = [folder / name for name in ("report.html", "runs.csv", "timings.csv")]
    kept += folder.glob("figures/ours_and_published.svg")
    for heading, names in OUTLINE.items():
        blocks.append(f"## {heading}")
        for name in names:
            if (figure := folder / "figures" / f"{name}.svg").exists():
                kept.append(figure)
                blocks.append(f"![{name.replace('_', ' ')}](results/{figure.name})")
                blocks += revisions.notes(results, figure.read_text("utf-8"), STUDIES.get(heading))
            elif (table := folder / "tables" / f"{name}.md").exists():
                blocks.append(table.read_text("utf-8").strip())
        if blocks[-1] == f"## {heading}":
            blocks.append("[Not run](#not-run)." if heading != "Not run" else "Everything was run.")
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
