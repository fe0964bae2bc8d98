"""The published results can be rebuilt from the jobs' records that lie beside them."""

import importlib.util
import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from cwcf.files.atomic import write_json
from cwcf.learners.methods import methods
from cwcf.research.report import revisions
from cwcf.research.report.build import build
from cwcf.research.report.results import hardware
from cwcf.research.report.subset_size import at_one_size
from cwcf.research.studies import record
from harness import DEFAULTS, ROOT
from planning.plan import Plan
from planning.summary import gather

pytestmark = pytest.mark.slow

PUBLISHED = ROOT / "docs" / "results"
LINES = [json.loads(line) for line in (PUBLISHED / "jobs.jsonl").read_text().splitlines()]
JOBS = [job for job in LINES if job.get("shown", True)]
CONFIRMING = [json.loads(line) for line in (PUBLISHED / "confirm.jsonl").read_text().splitlines()]


def test_the_published_figures_are_those_of_the_published_jobs():
    figures = pd.read_csv(PUBLISHED / "runs.csv")["value"]
    runs = at_one_size([job["run"] for job in JOBS if "side_run" not in job["run"]])
    recorded = [row["value"] for run in runs for row in run["test"]]
    assert sorted(figures) == pytest.approx(sorted(recorded), abs=1e-5, rel=1e-5)


@pytest.mark.parametrize(
    ("flags", "symbol", "name"),
    [
        ("avx2 avx512f", "mkl_serv_intel_cpu_true", "EPYC (MKL on AVX-512)"),
        ("avx2", "mkl_serv_intel_cpu_true", "EPYC"),
        ("avx2 avx512f", "printf", "EPYC"),
    ],
)
def test_a_record_says_if_mkl_was_made_to_use_avx_512(flags, symbol, name, monkeypatch, tmp_path):
    listing = tmp_path / "cpuinfo"
    listing.write_text(f"model name\t: EPYC\nflags\t: {flags}\n")
    monkeypatch.setattr(record, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(record, "Path", lambda _: listing)
    monkeypatch.setattr(record.ctypes, "CDLL", lambda _: SimpleNamespace(**{symbol: None}))
    assert record.processor() == name


def test_the_page_counts_the_jobs_of_each_processor():
    page = (ROOT / "docs" / "results.md").read_text("utf-8")
    runs = [job["run"] for job in JOBS] + CONFIRMING
    for name, count in Counter(map(hardware, runs)).items():
        assert f"{count} jobs on {name}" in page


def test_the_report_opens_with_a_few_sentences_and_a_picture_and_every_link_leads_somewhere():
    page = BeautifulSoup((PUBLISHED / "report.html").read_text("utf-8"), "html.parser")
    overview, findings, opening = (page.find(id=id_) for id_ in ("overview", "findings", "opening"))
    assert len(overview.get_text().split()) < 200 and len(overview.select("a")) <= 3
    assert "MiniBooNE" in overview.get_text()
    assert overview.find_next_sibling()["id"] == "ours_and_published"
    assert overview in findings.find_previous_siblings()
    assert findings in opening.find_previous_siblings()
    assert [link["href"] for link in findings.select("a")[:3]] == [
        "#table_3_1",
        "#table_4_2",
        "#table_5_1",
    ]
    assert [figure["id"] for figure in opening.find_all("figure")] == [
        "grid_thesis",
        "grid_poster",
    ]
    assert all(cell.a for cell in opening.select("td.verdict"))
    anchors = {f"#{each['id']}" for each in page.select("[id]")}
    assert {each["href"] for each in page.select("a")} <= anchors


def test_the_page_says_which_figures_are_of_an_earlier_revision():
    page = (ROOT / "docs" / "results.md").read_text("utf-8")
    notice = "".join(re.findall(r"^\*\*Not all of it is current.*", page, re.M))
    for run in (job["run"] for job in JOBS):
        if run["revision"] != methods()[run["method"]].revision:
            assert re.search(
                rf"\b{run['method']}\b[^.]* are those of revision {run['revision']},", notice
            ), "Run `make publish`."


def test_the_published_cases_hold_no_values_of_others_data():
    runs = [job["run"] for job in LINES] + CONFIRMING
    steps = [
        (run["dataset"], step)
        for run in runs
        for case in run.get("cases", [])
        for step in case["bought"]
    ]
    assert {dataset for dataset, step in steps if len(step) > 1} == {"synthetic"}
    assert "proline = " not in (PUBLISHED / "report.html").read_text("utf-8")


def test_an_older_revision_stays_published_and_labelled_until_it_is_replaced(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("publish", ROOT / "docs" / "publish.py")
    spec.loader.exec_module(publish := importlib.util.module_from_spec(spec))
    jobs = tmp_path / "docs" / "results" / "jobs.jsonl"
    monkeypatch.setattr(publish, "DOCS", tmp_path / "docs")
    names = ["greedy_subset", "all_features", "svm"]  # svm has no run in this study
    config = {"preset": "standard", "studies": "costly", "datasets": "wine", "methods": names}
    config["seeds"], method = 5, methods()["greedy_subset"]
    monkeypatch.setitem(methods(), method.name, replace(method, revision=99))

    def publish_after_training(seeds):
        """Starts from a fresh clone. The new revision's every figure is 0.5."""
        shutil.rmtree(tmp_path / "results", ignore_errors=True)
        config["results_dir"] = str(tmp_path / "results")
        publish.restore(Plan(DEFAULTS | config))
        plan = Plan(DEFAULTS | config)
        for step in plan.trainings("wine"):
            about = step.about
            if about["method"] == method.name and about["seed"] in seeds:
                run = json.loads(step.other_results()[0].read_text()) | about | {"key": step.key}
                write_json(
                    step.output, run | {"test": [row | {"value": 0.5} for row in run["test"]]}
                )
        monkeypatch.setattr(publish, "JOBS", jobs)
        publish.publish(plan)
        values = pd.read_csv(jobs.with_name("runs.csv")).query("method == @method.name")["value"]
        return (tmp_path / "docs" / "results.md").read_text("utf-8"), values

    label = f"greedy_subset are those of revision {method.revision}, not of the current"
    page, values = publish_after_training([0, 1])
    assert label in page and "costly: svm (5)" in page
    assert len(values) == 25 and (values != 0.5).all()  # the two revisions are never pooled
    assert label in re.search(r"\*\*Table 3\.1.*", page)[0]
    assert label in jobs.with_name("report.html").read_text("utf-8")

    page, values = publish_after_training([2, 3, 4])  # the first two were kept in jobs.jsonl
    assert "revision" not in page and len(values) == 25 and (values == 0.5).all()
    assert len(jobs.read_text().splitlines()) == 10


def test_a_report_on_wine_alone_finds_nothing_about_another_dataset(tmp_path):
    config = {"preset": "standard", "results_dir": str(tmp_path), "datasets": "wine"}
    plan = Plan(
        DEFAULTS | config | {"studies": "tradeoff", "methods": "retrace_pretrained", "seeds": 1}
    )
    for job in JOBS:
        if job["file"].startswith("runs/tradeoff/wine/retrace_pretrained/"):
            write_json(plan.folder / job["file"], job["run"])
    build(gather(plan, None, {}), tmp_path)
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert page.find(id="poster_figure_1").img
    prose = page.select("h2#poster ~ p, h2#poster ~ figure")
    assert prose and not re.search(
        "MNIST|CIFAR|Forest|Heart", " ".join(part.text for part in prose)
    )


def test_a_caption_speaks_of_earlier_revisions_only_on_the_datasets_that_it_shows():
    def run(dataset, revision):
        names = {"study": "costly", "dataset": dataset, "method": "dqn"}
        return names | {"revision": revision, "current_revision": 2}

    results = SimpleNamespace(runs=[run("wine", 2), run("beans", 1)], title=str.title)
    said = ["The figures of dqn (costly: Beans) are those of revision 1, not of the current one."]
    assert revisions.notes(results, "dqn on Wine") == []
    assert revisions.notes(results, "dqn on Wine and Beans") == said
    assert revisions.notes(results, "dqn in the mean") == said


def test_a_title_within_a_longer_one_is_not_taken_as_named():
    titles = {"forest": "Forest", "forest2": "Forest, 2 classes"}
    runs = [
        {"study": "tradeoff", "dataset": name, "method": "dqn", "current_revision": 2}
        | {"revision": 1 if name == "forest" else 2}
        for name in titles
    ]
    results = SimpleNamespace(runs=runs, title=titles.get)
    assert revisions.notes(results, "dqn on Forest, 2 classes") == []
    assert len(revisions.notes(results, "dqn on Forest, 2 classes and on Forest")) == 1
