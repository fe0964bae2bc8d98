"""The preset `confirm` runs what its plan names, and the plan leaves no comparison out."""

import json
from dataclasses import astuple

from cwcf.research.report import confirmation
from cwcf.research.report.claims import CLAIMS
from harness import DEFAULTS
from planning.plan import Plan

PLAN = confirmation.plan()


def trainings(preset):
    plan = Plan(DEFAULTS | {"preset": preset})
    return [step.about for name in plan.datasets() for step in plan.trainings(name)]


def test_the_preset_runs_each_planned_method_on_each_planned_seed_and_nothing_else():
    found = json.loads(json.dumps(trainings("confirm")))  # tuples are stored as lists
    assert all(map(confirmation.is_planned, found))
    assert len({(run["dataset"], run["method"], run["seed"]) for run in found}) == 2 * 8 * 10


def test_no_other_preset_has_a_seed_of_the_plan():
    others = DEFAULTS["presets"].keys() - {"confirm"}
    assert not {run["seed"] for name in others for run in trainings(name)} & {*PLAN["seeds"]}


def test_the_plan_has_every_comparison_of_chapters_3_and_5_on_its_datasets():
    claimed = [
        [claim.name, *astuple(comparison)]
        for claim in CLAIMS
        for comparison in claim.comparisons
        if claim.name[0] in "35" and comparison.dataset in ("pendigits", "beans", "mean")
    ]
    assert PLAN["comparisons"] == json.loads(json.dumps(claimed).replace("_undiscounted", ""))


def test_all_agents_of_the_plan_share_one_discount():
    settings = {name: method["settings"] for name, method in PLAN["methods"].items()}
    assert len({own["discount"] for name, own in settings.items() if "dqn" in name}) == 1
