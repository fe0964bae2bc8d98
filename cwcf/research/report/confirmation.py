"""The pre-registered confirmatory experiment: which comparisons and runs belong to it.

Its plan, confirmation.yaml, was committed before any of its seeds was run. Where the plan names a
claim on a dataset, the verdict rests on those runs alone. Every other verdict is exploratory.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from cwcf.research.records import RunRecord
from cwcf.research.report.claims import Claim
from cwcf.research.report.comparisons import MEAN, Comparison
from cwcf.research.report.results import Results

# Reports of other presets get this preset's runs as an extra experiment of the same name.
PRESET = "confirm"
CONFIRMED, EXPLORATORY = "confirmed", "exploratory"


@cache
def plan() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))


def is_planned(run: RunRecord) -> bool:
    """Whether a run has a seed, a dataset, a revision and settings that the plan names."""
    wanted = plan()["methods"].get(run["method"])
    return (
        wanted is not None
        and run["study"] == "costly"
        and run["seed"] in plan()["seeds"]
        and run["data_hash"] == plan()["datasets"].get(run["dataset"])
        and run["revision"] == wanted["revision"]
        and run["settings"] == wanted["settings"]
    )


@dataclass(frozen=True)
class Confirmation:
    """Those of a report's runs that belong to the pre-registered confirmatory experiment."""

    results: Results

    @staticmethod
    def within(results: Results) -> "Confirmation":
        own = results if results.summary["preset"] == PRESET else results.side_run(PRESET)
        summary = own.summary.copy()
        summary["runs"], summary["not_run"] = list(filter(is_planned, summary["runs"])), []
        return Confirmation(Results(summary))

    def cells(self, claim: Claim) -> dict[str, list[Comparison]]:
        """Returns a claim's pre-registered comparisons by dataset, where all runs are done."""
        cells: dict[str, list[Comparison]] = {}
        for name, *comparison in plan()["comparisons"]:
            if name == claim.name:
                cells.setdefault(comparison[0], []).append(Comparison(*comparison))
        return {name: cell for name, cell in cells.items() if all(map(self._is_done, cell))}

    def _is_done(self, comparison: Comparison) -> bool:
        datasets = plan()["datasets"] if comparison.dataset == MEAN else [comparison.dataset]
        return all(
            len(self.results.of("costly", dataset, method)) == len(plan()["seeds"])
            for dataset in datasets
            for method in comparison.methods
        )
