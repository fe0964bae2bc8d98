"""Results folders of cwcf 0.1.0. The fixture holds what it wrote, planned on two Pythons."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from cwcf.files.atomic import write_json
from cwcf.learners.methods import methods
from harness import DEFAULTS, ROOT, Workflow, install
from planning import format_1, identity
from planning.plan import Plan
from planning.summary import gather

pytestmark = pytest.mark.slow

FIXTURE = ROOT / "tests" / "fixtures" / "format_1_results"
CONFIG = json.loads((FIXTURE / "config.json").read_text())
BUILT_IN = CONFIG | {"methods": ["svm", "mice_mlp_static"]}
TABLE = CONFIG["tables"]["clinic"]
EVERY = {
    (study, dataset)
    for study in ("costly", "missing", "tradeoff")
    for dataset in CONFIG["datasets"]
}
CLINIC = {pair for pair in EVERY if "clinic" in pair}


def unpack(folder, python):
    for name in ("clinic.csv", "prices.csv"):
        shutil.copy(FIXTURE / name, folder)
    jobs = list(map(json.loads, (FIXTURE / f"python_{python}.jsonl").read_text().splitlines()))
    for job in jobs:
        write_json(folder / "results" / "smoke" / job["file"], job["run"])
    return [job["run"] for job in jobs]


@pytest.fixture(params=["3.11.7", "3.12.1"])
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    identity.file_digest.cache_clear()
    format_1._restricts_purchases.cache_clear()
    return unpack(tmp_path, request.param)


def to_train(**config):
    format_1.migrate(plan := Plan(DEFAULTS | BUILT_IN | config))
    steps = [step for name in plan.datasets() for step in plan.trainings(name)]
    about = [step.about for step in steps if not step.is_done]
    return {(each["study"], each["dataset"]) for each in about}


def smoke_with(**options):
    return {"presets": DEFAULTS["presets"] | {"smoke": DEFAULTS["presets"]["smoke"] | options}}


def test_nothing_is_trained_again(stored):
    assert to_train() == set()


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"settings": {"svm": {"rows": 50}}}, {pair for pair in EVERY if "missing" not in pair}),
        ({"lambdas": [0.03]}, {pair for pair in EVERY if "tradeoff" in pair}),
        (smoke_with(max_rows=399), EVERY),
        (smoke_with(curve_rows=29), {pair for pair in EVERY if "missing" in pair}),
        ({"tables": {"clinic": TABLE | {"error_cost": 101}}}, CLINIC),
        ({"tables": {"clinic": TABLE | {"budget": 21}}}, CLINIC),
        ({"tables": {"clinic": TABLE | {"sizes": [28, 16, 16]}}}, {("tradeoff", "clinic")}),
    ],
)
def test_runs_of_other_settings_or_splits_are_not_taken(stored, config, expected):
    assert to_train(**config) == expected


def test_runs_of_an_edited_table_are_not_taken(stored, tmp_path):
    with (tmp_path / "clinic.csv").open("a") as file:
        file.write("44,0.5,well\n")
    assert to_train() == CLINIC


@pytest.mark.parametrize(("column", "expected"), [("Mandatory", CLINIC), ("remark", set())])
def test_runs_that_ignored_a_rule_of_their_price_table_are_not_taken(
    stored, monkeypatch, column, expected
):
    digests = {name: identity.file_digest(name) for name in ("clinic.csv", "prices.csv")}
    monkeypatch.setattr(identity, "file_digest", digests.get)  # as if 0.1.0 had read this table
    Path("prices.csv").write_text(f"feature,price,{column}\nage,1,yes\niron,8,no\n")
    assert to_train() == expected


def test_runs_of_a_revised_step_are_not_taken(stored, monkeypatch):
    monkeypatch.setitem(identity.REVISIONS, "impute", 2)
    assert to_train() == {pair for pair in EVERY if "missing" in pair}


def test_a_revised_methods_runs_are_shown_as_its_first_revision(stored, monkeypatch):
    monkeypatch.setitem(methods(), "svm", replace(methods()["svm"], revision=2))
    assert to_train() == {pair for pair in EVERY if "missing" not in pair}
    runs = gather(Plan(DEFAULTS | BUILT_IN), None, {})["runs"]
    assert {(run["method"], run["revision"], run["stale"]) for run in runs} == {
        ("svm", 1, True),
        ("mice_mlp_static", 1, False),
    }


def files_in(folder):
    return {path: path.read_bytes() for path in folder.glob("runs/*/*/*/*")}


def test_every_record_is_migrated_once_whatever_the_run_selects(stored):
    plan = Plan(DEFAULTS | BUILT_IN | {"methods": ["dqn"], "datasets": ["wine"]})
    assert format_1.migrate(plan) == len(stored)
    migrated = files_in(plan.folder)
    runs = [json.loads(text) for text in migrated.values()]
    assert {(run["format"], run["revision"]) for run in runs} == {(2, 1)}
    assert sorted(str(run["test"]) for run in runs) == sorted(str(run["test"]) for run in stored)
    assert to_train() == set() and files_in(plan.folder) == migrated


def test_runs_of_a_table_that_the_first_config_lacks_are_matched_later(stored):
    assert to_train(tables=None, datasets=["synthetic"]) == set()
    assert to_train() == set()


def test_a_job_that_was_trained_again_under_its_old_name_gets_its_key(stored):
    plan = Plan(DEFAULTS | BUILT_IN)
    step = plan.trainings("synthetic")[0]
    [old] = step.other_results()
    write_json(old, {"format": 2, "key": step.key})
    format_1.migrate(plan)
    assert step.is_done and not old.exists()


def test_a_folder_opens_whole_with_a_method_that_its_user_added(tmp_path):
    """The user's file has become a package, as the manual shows."""
    files = {"cheapest.py": (FIXTURE / "cheapest.py.txt").read_text()}
    install(tmp_path / "site", "cheapest", {"cheapest": "cheapest:METHOD"}, files)
    workflow = Workflow(tmp_path, **CONFIG)
    workflow.environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path / "site"), str(ROOT)])
    runs = unpack(tmp_path, "3.12.1")

    said = workflow.run()
    assert f"{len(runs)} results of cwcf 0.1.0" in said and "Training" not in said
    figures = sorted(row["value"] for run in runs for row in run["test"])
    assert sorted(pd.read_csv(workflow.results / "runs.csv")["value"]) == pytest.approx(figures)
    assert "stale" not in (workflow.results / "report.html").read_text("utf-8")

    added = tmp_path / "site" / "cheapest.py"
    added.write_text(added.read_text().replace("revision=1", "revision=22"))
    assert {method for method, _, _ in workflow.planned()} == {"cheapest"}
