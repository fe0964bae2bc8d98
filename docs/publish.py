"""Write docs/results.md and docs/results/ from the folder of a finished run."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

DOCS = Path(__file__).parent
# A heading, then the tables and figures under it, by their names in the run's folder.
OUTLINE = {
    "Verdicts": ["verdicts"],
    "Costly features": ["lookahead_returns", "table_3_1", "table_5_1", "table_5_2", "table_3_3"],
    "Missing values": ["table_4_2", "figure_4_9"],
    "Accuracy against cost": ["poster_figure_1", "poster_areas"],
    "Lookahead": ["lookahead_differences", "lookahead_areas", "lookahead_ablation", "fit_times"],
    "Departures": ["departures"],
}


def git(*arguments: str) -> str:
    return subprocess.run(
        ["git", *arguments], cwd=DOCS, capture_output=True, text=True, check=True
    ).stdout.strip()


def introduction(summary: dict) -> list[str]:
    runs = summary["runs"]
    devices = Counter(run["device"] for run in runs)
    hardware = "; ".join(
        f"{count} on {'a CPU core' if name == 'cpu' else name}" for name, count in devices.items()
    )
    seeds = sorted({run["seed"] for run in runs})
    absent = [f"- {about['absent']}" for about in summary["datasets"].values() if about["absent"]]
    return [
        "# Results",
        (
            f"`make results` writes this page from one run of the `{summary['preset']}` preset."
            f" {summary['preset_note']}"
        ),
        (
            f"Seeds {seeds[0]} to {seeds[-1]}, commit `{git('rev-parse', '--short', 'HEAD')}`,"
            f" {len(runs)} jobs: {hardware}. The whole [report](results/report.html), which also"
            " says how verdicts are reached, [every test figure](results/runs.csv) and [every"
            " job's time](results/timings.csv) lie beside it."
        ),
        "## Not run",
        "\n".join(absent) or "Every dataset was at hand.",
    ]


def publish(folder: Path) -> None:
    (path,) = (folder / "summary").glob("*.json")
    summary = json.loads(path.read_text())
    if summary["modified"] or summary["not_run"] or any(run["stale"] for run in summary["runs"]):
        sys.exit(f"{folder} is not a whole run of an unmodified preset. Run `make results`.")
    blocks, kept = (
        introduction(summary),
        [folder / name for name in ("report.html", "runs.csv", "timings.csv")],
    )
    for heading, names in OUTLINE.items():
        blocks.append(f"## {heading}")
        for name in names:
            if (figure := folder / "figures" / f"{name}.svg").exists():
                kept.append(figure)
                blocks.append(f"![{name.replace('_', ' ')}](results/{figure.name})")
            elif (table := folder / "tables" / f"{name}.md").exists():
                blocks.append(table.read_text("utf-8").strip())
    shutil.rmtree(DOCS / "results", ignore_errors=True)
    (DOCS / "results").mkdir()
    for file in kept:
        shutil.copy(file, DOCS / "results")
    (DOCS / "results.md").write_text("\n\n".join(blocks) + "\n", "utf-8")


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
