"""Users' tables, datasets out of reach, failures, and lost data."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from cwcf.data.rows import Dataset
from harness import DEFAULTS, Workflow
from planning import machine
from planning.plan import Plan
from toys import CLINIC_PRICES, clinic

pytestmark = pytest.mark.slow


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
    assert page.count("every agent keeps to") == page.count("keeps to budget 12 in each row") == 1

    assert message in "".join(workflow.run("pendigits", fails=True).splitlines()[-12:])
    (tmp_path / "prices.csv").write_text((tmp_path / "prices.csv").read_text().replace("30", "31"))
    shutil.rmtree(tmp_path / ".snakemake")
    assert workflow.planned() == {("budget_prune", "clinic", "0")}


def test_a_tables_keys_say_how_it_is_read_and_bought(tmp_path):
    """Each key changes a value that is checked, or the file cannot be read without it."""
    cells = [["7.100", "02/01/1970", "болен"], ["1.200", "-999", "здоров"]] * 30
    text = "".join("\t".join(row) + "\n" for row in cells)
    (tmp_path / "cases.tsv").write_bytes(text.encode("cp1251"))
    X, y = clinic(60)
    with pd.ExcelWriter(tmp_path / "cases.xlsx") as book:
        for sheet, rows in [("first", 50), ("all", 60)]:
            X.assign(outcome=y).head(rows).to_excel(book, sheet_name=sheet, index=False)
    (tmp_path / "prices.csv").write_text("feature,price,delayed\n1,2,yes\n2,3,yes\n")
    typed = {"path": "cases.tsv", "target": "3", "header": "none", "encoding": "cp1251"}
    typed |= {"decimal": ",", "missing": [-999], "date_order": "dmy"}
    typed |= {"prices": "prices.csv", "error_cost": 100, "wait_cost": 5, "max_waits": 1}
    tables = {"typed": typed, "book": {"path": "cases.xlsx", "target": "outcome", "sheet": "all"}}
    workflow = Workflow(tmp_path, studies="costly", datasets=[*tables], methods="protocol")
    workflow.run(tables=tables)

    read, book = (Dataset.load(*workflow.results.glob(f"data/{each}/table.*")) for each in tables)
    np.testing.assert_array_equal(read.x, [[7100, 1], [1200, np.nan]] * 30)
    assert read.classes == ["болен", "здоров"] and read.terms.max_waits == 1 and len(book.x) == 60
    runs = pd.read_csv(workflow.results / "runs.csv").query("dataset == 'typed'")
    assert runs.set_index("metric")["value"]["total_cost"] == 2 + 5  # one test, and one wait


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
    assert "Nothing to be done" in workflow.run("-n")
    assert workflow.planned("--forceall") == {("svm", "wine", "0")}
    assert re.findall(r"Training svm .*(seed\d)", workflow.run(seeds=2)) == ["seed1"]


def test_a_second_run_in_the_folder_is_refused(tmp_path):
    workflow = Workflow(tmp_path)
    with machine.claim(workflow.results):
        assert "Another run is at work" in workflow.run(fails=True)


def test_the_full_preset_is_the_papers_protocol():
    plan = Plan(DEFAULTS | {"preset": "full"})
    runs = [step.about for step in plan.trainings("miniboone")]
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
