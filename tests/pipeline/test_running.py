"""Users' tables, datasets out of reach, failures and mistakes in the config."""

import contextlib
import os
import re
import shutil

import pandas as pd
import pytest
import yaml

import gpus
from cwcf.code import ROOT
from cwcf.errors import InputError
from harness import Workflow
from planning import machine
from planning.plan import Plan
from toys import CLINIC_PRICES, clinic

DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text())


def test_tables_join_and_absent_datasets_are_listed(tmp_path):
    X, y = clinic(200)
    X.assign(outcome=y).to_csv(tmp_path / "it's $mine {x}.csv", index=False)
    CLINIC_PRICES.to_csv(tmp_path / "prices.csv", index=False)
    table = {"path": "it's $mine {x}.csv", "target": "outcome"}
    tables = {
        "clinic": table | {"prices": "prices.csv", "error_cost": "300", "budget": 12},
        "healthrisk": table,
    }
    workflow = Workflow(
        tmp_path,
        preset="quick",
        studies=["costly"],
        methods=["budget_prune"],
        seeds=1,
        tables=tables,
    )
    said = workflow.run()
    page = (workflow.results / "report.html").read_text("utf-8")
    (message,) = re.findall(r"Left out: (pendigits is out of reach.*)", said)
    assert "CWCF_OFFLINE is set" in message and "pendigits is out of reach" in page
    assert "lacks the original" in page and "57.05" not in page  # Healthrisk's published return
    runs = pd.read_csv(workflow.results / "runs.csv").set_index(["dataset", "metric"])
    assert set(runs.index.levels[0]) == {"synthetic", "wine", "clinic", "healthrisk"}
    assert (
        0 < runs.loc[("clinic", "spent"), "value"] <= runs.loc[("clinic", "spent"), "budget"] == 12
    )
    assert ("clinic", "return") not in runs.index

    assert message in "".join(workflow.run("pendigits", fails=True).splitlines()[-12:])
    (tmp_path / "prices.csv").write_text((tmp_path / "prices.csv").read_text().replace("30", "31"))
    shutil.rmtree(tmp_path / ".snakemake")
    assert workflow.planned() == {("budget_prune", "clinic", "0")}
    del workflow.environment["CWCF_OFFLINE"]  # a dry run downloads nothing, but plans to try again
    assert ("budget_prune", "pendigits", "0") in workflow.planned()


def test_one_failed_job_stops_no_other_and_is_named_last(tmp_path):
    settings = {"transformer_dqn": {"heads": 5}}
    workflow = Workflow(
        tmp_path,
        studies=["costly"],
        datasets=["wine"],
        methods=["transformer_dqn", "svm"],
        settings=settings,
    )
    last = "\n".join(workflow.run(fails=True).splitlines()[-10:])
    assert "Failed: results/smoke/logs/runs/costly/wine/transformer_dqn/seed0" in last
    assert [path.parent.name for path in workflow.results.glob("runs/*/*/*/*.json")] == ["svm"]


def test_finished_results_outlive_their_data(tmp_path):
    workflow = Workflow(tmp_path, studies=["costly"], datasets=["wine"], methods=["svm"])
    workflow.run()
    shutil.rmtree(workflow.results / "data")
    workflow.run("--omit-from", "train_costly", "train_missing", "train_tradeoff", seeds=2)
    assert workflow.planned(seeds=2) == {("svm", "wine", "1")}


def test_a_second_run_in_the_folder_is_refused(tmp_path):
    workflow = Workflow(tmp_path)
    with machine.claim(workflow.results):
        assert "Another run is at work" in workflow.run(fails=True)


@pytest.mark.parametrize(("arguments", "config"), [(["wines"], {}), ([], {"datasets": ["wines"]})])
def test_a_mistyped_dataset_gets_one_line(tmp_path, arguments, config):
    said = Workflow(tmp_path).run(*arguments, fails=True, **config)
    assert re.search(r"^Error: .*Did you mean 'wine'\? Valid: .*pendigits.*\n\Z", said, re.M)
    assert "Traceback" not in said


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"preset": "fast"}, "Valid: smoke, quick, standard, full"),
        ({"seeds": 0}, "at least 1"),
        ({"lambdas": ["a"]}, "A lambda cannot be 'a'"),
        ({"settings": {"dqn": {"epsiodes": 5}}}, "Did you mean 'episodes'"),
        ({"settings": {"dqn": {"episodes": 0.5}}}, "cannot be 0.5"),
        ({"settings": {"dqn": {"update": "some"}}}, "Valid: all, supervised, single"),
        ({"tables": {"miniboone": {"path": "x", "target": "y"}}}, "built-in"),
        ({"tables": {"../x": {}}}, "cannot be named"),
        ({"tables": {"mine": {"path": "absent.csv", "target": "y"}}}, "no file absent.csv"),
        ({"studies": ["missing"], "methods": ["dqn"]}, "nothing to run"),
    ],
)
def test_mistakes_in_the_config(config, message):
    with pytest.raises(InputError, match=message):
        Plan(DEFAULTS | config).datasets()


def test_the_full_preset_is_the_papers_protocol():
    plan = Plan(DEFAULTS | {"preset": "full"})
    runs = [step.arguments["about"] for step in plan.trainings("miniboone")]
    dqn, agent = (
        [run for run in runs if run["method"] == name] for name in ("dqn", "transformer_dqn")
    )
    assert (len(dqn), dqn[0]["settings"]["episodes"], dqn[0]["settings"]["hidden"]) == (
        40,
        200_000,
        (400, 300),
    )
    assert (len(agent), agent[0]["settings"]["steps"], agent[0]["settings"]["layers"]) == (
        10,
        300_000,
        6,
    )


@pytest.mark.parametrize(("visible", "found"), [(None, ["0", "1"]), ("1", ["1"]), ("", [])])
def test_gpus_are_found(tmp_path, monkeypatch, visible, found):
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: A'\necho 'GPU 1: B'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert machine.gpus(check_torch=False) == found


def test_jobs_spread_over_all_gpus_before_they_share_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CWCF_GPU_SEATS", "0,1,0,1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    given = []
    with contextlib.ExitStack() as running:
        for _ in range(4):
            running.enter_context(gpus.seat())
            given.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert given == ["0", "1", "0", "1"]
