"""The published results can be rebuilt from the jobs' records that lie beside them."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

from cwcf.code import ROOT
from cwcf.report.results import hardware

PUBLISHED = ROOT / "docs" / "results"
JOBS = [json.loads(line) for line in (PUBLISHED / "jobs.jsonl").read_text().splitlines()]


def test_the_published_figures_are_those_of_the_published_jobs():
    figures = pd.read_csv(PUBLISHED / "runs.csv")["value"]
    recorded = [row["value"] for job in JOBS for row in job["run"]["test"]]
    assert sorted(figures) == pytest.approx(sorted(recorded), abs=1e-5, rel=1e-5)


def test_the_page_counts_the_jobs_of_each_processor():
    page = (ROOT / "docs" / "results.md").read_text("utf-8")
    for name, count in Counter(hardware(job["run"]) for job in JOBS).items():
        assert f"{count} jobs on {name}" in page


def test_the_published_cases_hold_no_values_of_others_data():
    runs = [job["run"] for job in JOBS]
    steps = [
        (run["dataset"], step)
        for run in runs
        for case in run.get("cases", [])
        for step in case["bought"]
    ]
    assert {dataset for dataset, step in steps if len(step) > 1} == {"synthetic"}
    assert "proline = " not in (PUBLISHED / "report.html").read_text("utf-8")


def test_restoring_brings_back_only_the_jobs_that_are_asked_for(tmp_path):
    for name in ("config.yaml", "docs/publish.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    environment = os.environ | {"PYTHONPATH": str(ROOT / "workflow_scripts")}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    wanted = python(
        "-c",
        "import yaml; from planning.plan import Plan;"
        "config = yaml.safe_load(open('config.yaml')) | {'preset': 'standard'};"
        "print(Plan(config).trainings('wine')[0].output)",
    )
    files = [wanted.removeprefix("results/standard/"), "runs/costly/wine/dqn/seed0.outdated.json"]
    (tmp_path / "docs/results").mkdir()
    lines = [json.dumps({"file": file, "run": {"seed": 0}}) for file in files]
    (tmp_path / "docs/results/jobs.jsonl").write_text("\n".join(lines))
    python("docs/publish.py", "restore")
    assert list((tmp_path / "results").rglob("*.json")) == [tmp_path / wanted]
