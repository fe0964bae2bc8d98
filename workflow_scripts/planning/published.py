"""The published runs, and which of a plan's trainings can be paired with them for `compare`."""

import json
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from pathlib import Path

from cwcf.errors import InputError
from cwcf.learners.methods import methods
from cwcf.research.records import RunRecord, Training
from cwcf.research.report.subset_size import at_one_size
from planning.plan import Plan
from planning.steps import Step

# A wheel carries the file at the same place beside the workflow.
JOBS = Path(__file__).parent.parent.parent / "docs" / "results" / "jobs.jsonl"
PRESET = "standard"


@cache
def published_runs() -> list[RunRecord]:
    """Returns the runs of the published report.

    RFE has the subset size that is best over all its published seeds.
    """
    lines = map(json.loads, JOBS.read_text("utf-8").splitlines())
    runs = at_one_size(
        [line["run"] for line in lines if line.get("shown", True) and "side_run" not in line["run"]]
    )
    for run in runs:
        run.pop("by_size", None)
    return runs


def rivals_of(about: Training) -> list[RunRecord]:
    """The published runs with a training's study, data and seed."""
    split = itemgetter("study", "dataset", "data_hash", "seed")
    return [run for run in published_runs() if split(run) == split(about)]


def obstacle(plan: Plan, step: Step) -> str | None:
    """Why a training cannot be paired with published runs, as a clause. None if it can."""
    about = step.about
    rivals = rivals_of(about)
    if not rivals:
        return "no run is published for its data and seed"
    if step.shape[0] < plan.shape(about["dataset"])[0]:
        return f"this preset takes only some of its rows; use preset={PRESET}"
    lambdas = sorted({value for run in rivals for value in run["lambdas"]})
    if lambdas and lambdas != plan.selection.lambdas(about["dataset"]):
        return f"the published curves have the lambdas {lambdas}"
    return None


@dataclass(frozen=True)
class Pairing:
    steps: list[Step]  # the trainings that have published runs on their split
    left_out: list[str]  # a sentence for each study and dataset that has none

    @staticmethod
    def of(plan: Plan) -> "Pairing":
        if plan.config["methods"] is None:
            raise InputError("`compare` needs your method's name: add --config methods=[NAME].")
        steps, left_out = [], {}
        for step in (training for name in plan.datasets() for training in plan.trainings(name)):
            about = step.about
            if "side_run" in about:
                continue
            if reason := obstacle(plan, step):
                left_out[about["study"], about["dataset"]] = reason
            else:
                steps.append(step)
        for step in steps:  # where some seeds pair, the others need no mention
            left_out.pop((step.about["study"], step.about["dataset"]), None)
        sentences = [f"{dataset} in {study}: {why}." for (study, dataset), why in left_out.items()]
        if not steps:
            raise InputError(f"Nothing can be compared. {' '.join(sentences[:3])}")
        return Pairing(steps, sentences)

    def datasets(self) -> list[str]:
        return list(dict.fromkeys(step.about["dataset"] for step in self.steps))

    def outputs(self, absent: dict[str, str]) -> list[str]:
        return [step.output for step in self.steps if step.about["dataset"] not in absent]


def beside(own: list[RunRecord]) -> list[RunRecord]:
    """The published runs on the splits of `own`. One that shares a method's name is renamed."""
    names = {run["method"] for run in own}
    splits = {(run["study"], run["dataset"], run["seed"]): run for run in own}
    return [
        run
        | {"method": run["method"] + "_by_cwcf" * (run["method"] in names)}
        | {
            "current_revision": methods()[run["method"]].revision,
            "stale": False,
            "cut_short": False,
        }
        for own_run in splits.values()
        for run in rivals_of(own_run)
    ]
