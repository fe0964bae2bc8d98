"""The preset `confirm` runs what its plan names, and the plan leaves no comparison out."""

import json
from dataclasses import astuple

from cwcf.research.report import confirmation, discounts
from cwcf.research.report.claims import CLAIMS
from cwcf.research.report.results import Results
from cwcf.research.report.verdicts import verdict
from harness import DEFAULTS, ROOT
from planning.plan import Plan

PLAN = confirmation.plan()


def published(name):
    return [*map(json.loads, (ROOT / "docs" / "results" / name).read_text().splitlines())]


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


def test_the_plan_has_the_discount_that_did_best_on_the_development_seeds():
    runs = [job["run"] for job in published("jobs.jsonl")]
    results = Results({"runs": runs, "datasets": {}, "not_run": []})
    returns = discounts.validation_returns(results)
    assert list(returns) == [0.8, 0.9, 0.95, 1]
    best = max(returns, key=lambda discount: sum(returns[discount]))
    assert best == PLAN["methods"]["dqn"]["settings"]["discount"]


def test_the_published_runs_are_the_planned_ones_and_their_verdicts_never_change():
    runs = published("confirm.jsonl")
    assert len(runs) == 160 and all(map(confirmation.is_planned, runs))
    datasets = {name: {"title": name, "user_supplied": False} for name in PLAN["datasets"]}
    results = Results({"runs": runs, "datasets": datasets, "not_run": [], "preset": "confirm"})
    cells = {}
    for claim in CLAIMS:
        judged = verdict(results, claim)
        for dataset in judged.before:
            cells.setdefault(judged.words[dataset], []).append(f"{claim.name} {dataset}")
    assert len(cells.pop("holds")) == 11
    assert cells == {
        "the same": ["5e mean"],
        "contradicted": [
            *["3e1 mean", "3g pendigits", "5a pendigits", "5a beans"],
            *["5b pendigits", "5d mean", "5f pendigits"],
        ],
    }
