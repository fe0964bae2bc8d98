"""`compare`, with the example of a method that comes from another package."""

import json
import os
import re
import tomllib

import pandas as pd
import pytest

from cwcf.errors import InputError
from harness import DEFAULTS, ROOT, Workflow, install
from planning.plan import Plan
from planning.published import Pairing

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "cegb"
ON_WINE = {"preset": "standard", "studies": ["costly"], "datasets": ["wine"]}


def returns_of(runs):
    on_wine = runs.query("study == 'costly' and dataset == 'wine' and metric == 'return'")
    return on_wine.pivot(index="seed", columns="method", values="value")


def published_returns():
    return returns_of(pd.read_csv(ROOT / "docs" / "results" / "runs.csv"))


def test_a_method_from_another_package_is_paired_with_the_published_runs(tmp_path):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    files = {f"cegb/{path.name}": path.read_text() for path in (EXAMPLE / "cegb").glob("*.py")}
    install(tmp_path / "site", "cegb", project["entry-points"]["cwcf.methods"], files)
    workflow = Workflow(tmp_path, **ON_WINE, seeds=5, methods=["cegb"])
    paths = [str(tmp_path / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    workflow.environment["PYTHONPATH"] = os.pathsep.join(paths)
    said = workflow.run("compare", settings={"cegb": {"leaves": [4], "tradeoffs": [1, 4]}})

    assert re.findall(r"Training (\w+)", said) == ["cegb"] * 5
    folder = workflow.results / "compare"
    found = returns_of(pd.read_csv(folder / "runs.csv"))
    pd.testing.assert_frame_equal(found.drop(columns="cegb"), published_returns().loc[:4])
    assert found["cegb"].mean() > found["all_features"].mean()
    lead = (found["cegb"] - found["lookahead"]).mean()
    assert re.search(rf"\| lookahead \| {re.escape(f'{lead:+.2f}')} \[\S+, \S+\]", said)
    assert '<figure id="costly_cegb_leads">' in (folder / "report.html").read_text("utf-8")


def test_one_of_our_methods_run_again_gives_its_published_figure(tmp_path):
    workflow = Workflow(tmp_path, **ON_WINE, seeds=[3], methods=["greedy_subset"])
    workflow.run("compare")
    found = returns_of(pd.read_csv(workflow.results / "compare" / "runs.csv"))
    assert found.loc[3, "greedy_subset"] == pytest.approx(found.loc[3, "greedy_subset_by_cwcf"])
    # On this one seed's validation rows RFE would take another size than on all.
    assert found.loc[3, "rfe_mlp"] == published_returns().loc[3, "rfe_mlp"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"methods": None}, "add --config methods=[NAME]"),
        ({"seeds": [100]}, "wine in costly: no run is published for its data and seed"),
        ({"preset": "quick", "datasets": ["beans"]}, "only some of its rows; use preset=standard"),
        ({"studies": ["tradeoff"], "lambdas": [0.5]}, "have the lambdas [0.003, 0.015, 0.06]"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused_before_any_training(config, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Pairing.of(Plan(DEFAULTS | ON_WINE | {"methods": ["dime"]} | config))


def test_a_table_named_compare_keeps_its_target(tmp_path):
    path = ROOT / "tests" / "fixtures" / "format_1_results" / "clinic.csv"
    table = json.loads(path.with_name("config.json").read_text())["tables"]["clinic"]
    tables = {"compare": {"path": str(path), "target": table["target"]}}
    planned = Workflow(tmp_path, tables=tables, methods=["dqn"]).planned("compare")
    assert planned == {("dqn", "compare", "0")}
