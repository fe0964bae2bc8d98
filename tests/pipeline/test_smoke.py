"""The whole smoke preset, run once, and what follows from a finished run."""

import re

import pandas as pd
import pytest

from cwcf.learners.methods import methods
from harness import Workflow
from sizes import make_brief

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("smoke")]
EDITED = ["research/agents/budget_prune.py", "research/methods/poster.py"]
TABLES = [f"table_{number}" for number in ("2_1", "3_1", "3_2", "3_3", "4_1", "4_2", "5_1", "5_2")]
FIGURES = [
    f"figure_{number}" for number in ("3_5", "3_6", "3_7", "3_8", "4_8", "4_9", "5_7", "5_8", "5_9")
]


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    workflow = Workflow(tmp_path_factory.mktemp("smoke") / "a folder's name", own_copy=True)
    make_brief(workflow.source / "cwcf")
    workflow.run()
    return workflow


def test_every_table_and_figure_of_both_works_is_there(smoke):
    page = (smoke.results / "report.html").read_text("utf-8")
    for kind, names, forms in [
        (
            "tables",
            [
                *TABLES,
                "poster_table_2",
                "holes_returns",
                "shared_returns",
                "shared_differences",
                "open_losses",
                "open_decoder",
                "best_possible",
            ],
            ["csv", "md", "tex"],
        ),
        (
            "figures",
            [*FIGURES, "poster_figure_1", "poster_figure_2", "poster_histogram"],
            ["svg", "pdf"],
        ),
    ]:
        for name in names:
            assert f'<figure id="{name}">' in page
            assert all((smoke.results / kind / f"{name}.{form}").stat().st_size for form in forms)
    assert "Its numbers mean nothing" in page
    assert not re.search(r'<script|(src|href)="(?!#|data:)', page)
    verdicts = re.findall(r'class="verdict \w+"><a href="[^"]+">([a-z ]*[a-z])', page)
    assert set(verdicts) == {"too small", "not run"}


@pytest.mark.parametrize("method", ["auto", "panel", "protocol", "lookahead"])
def test_each_of_our_agents_is_in_both_studies_that_buy(smoke, method):
    assert pd.read_csv(smoke.results / "tables/own_returns.csv")[method].dtype == float
    areas = pd.read_csv(smoke.results / "tables/poster_areas.csv", index_col=0)
    assert -1 < float(areas.loc[method, "Wine"]) <= 1
    assert f"<!-- {method} -->" in (smoke.results / "figures/own_curves.svg").read_text("utf-8")


def test_runs_csv(smoke):
    runs = pd.read_csv(smoke.results / "runs.csv")
    assert (
        ",".join(runs)
        == "study,dataset,method,seed,metric,value,lambda,budget,missing,variant,selected"
    )
    # These need a language model's vectors, and are run in test_transfer.py.
    titled = {name for name, method in methods().items() if "titles" in method.defaults}
    assert set(runs["method"]) == set(methods()) - titled
    costly = runs[runs["study"] == "costly"].pivot(
        index=["dataset", "method"], columns="metric", values="value"
    )
    assert costly["return"].tolist() == pytest.approx(
        (200 * costly["accuracy"] - 100 - costly["spent"]).tolist()
    )
    capped = runs.query("study == 'budget' and metric == 'features'")
    assert set(capped["budget"]) == {1, 2, 3, 5, 10} and (capped["value"] <= capped["budget"]).all()
    assert set(runs["missing"].dropna()) == {
        "random",
        "mar",
        "mnar",
        *map(str, range(13)),
        "0.25",
        "0.5",
        "0.75",
    }
    assert pd.read_csv(smoke.results / "timings.csv")["memory_mb"].between(30, 4000).all()


def test_only_what_changed_is_trained_again(smoke):
    assert "Nothing to be done" in smoke.run()
    assert {seed for _, _, seed in smoke.planned(seeds=2)} == {"1"}
    assert smoke.planned(settings={"dqn_ra": {"rate": "1e-3"}}) == {("dqn_ra", "wine", "0")}
    assert {dataset for _, dataset, _ in smoke.planned("wine", seeds=2)} == {"wine"}

    agent, declared = (smoke.source / "cwcf" / name for name in EDITED)
    originals = {path: path.read_text() for path in (agent, declared)}
    try:
        agent.write_text(originals[agent].replace("CAPACITY", "LARGEST_FLOW"))
        assert "Nothing to be done" in smoke.run("-n")
        bumped = re.sub(r'(agents.budget_prune",\s+revision=)', r"\g<1>9", originals[declared])
        declared.write_text(bumped)
        said = smoke.run("-n")
        assert re.findall(r"Training (\w+)", said) == ["budget_prune"]
        rules = set(re.findall(r"^(\w+) +\d+$", said, re.M))
        assert rules == {"train_tradeoff", "summarise", "report", "all", "total"}
    finally:
        for path, text in originals.items():
            path.write_text(text)


def test_narrowing_report_only_and_equal_bytes(smoke):
    def outputs():
        files = [smoke.results / "report.html", *(smoke.results / "figures").iterdir()]
        return {path.name: path.read_bytes() for path in files}

    before, stored = outputs(), sorted(smoke.results.glob("runs/*/*/*/*"))
    smoke.run(
        "report_only", studies=["costly"], methods=["dqn"], seeds=2, settings={"dqn": {"batch": 8}}
    )
    page = (smoke.results / "report.html").read_text("utf-8")
    assert "2 runs are stale" in page and "2 runs are absent" in page and "smoke, modified" in page
    assert set(pd.read_csv(smoke.results / "runs.csv")["method"]) == {"dqn"}
    assert "Training" not in smoke.run(cold=True)  # with another hash seed
    assert sorted(smoke.results.glob("runs/*/*/*/*")) == stored
    assert outputs() == before


def test_snakemakes_own_report_and_the_estimate(smoke):
    smoke.run("--report", "own.html")
    assert "table_3_1.csv" in (smoke.folder / "own.html").read_text("utf-8")
    said = smoke.run("estimate", studies=["missing"], seeds=3)
    assert re.search(r"^missing +wine +24 ", said, re.M) and "Training" not in said
