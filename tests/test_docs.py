"""The manual's examples, run as they stand."""

import doctest
import os
import re
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

import warm
from cwcf.fit import cost_aware, missing_value, regressor
from harness import ROOT, Workflow, install

pytestmark = pytest.mark.slow


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    assert found
    return found


def shell(script, folder):
    path = f"{warm.programs()}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), names := {})
    assert names["case"].ask() is None and names["case"].spent > 0


@pytest.mark.parametrize("module", [cost_aware, missing_value, regressor])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_loop_after_launch():
    exec(blocks("docs/records.md", "python")[0], names := {})
    everything = names["evidence"].to_dict()["rivals"]["buying everything"]
    assert (
        everything["spent"] == pytest.approx(41) and everything["verdict"] == "the model costs less"
    )


def test_the_worked_case(tmp_path):
    said = shell("exec 2>&1\n" + "\n".join(blocks("docs/your-data.md", "sh")), tmp_path)
    assert len(re.findall(r"^your panel .* the model costs less$", said, re.M)) == 2
    assert float(re.findall(r"a recall of 0.95. Here (\S+)", said)[-1]) >= 0.95
    assert re.findall(r"^([ABC]),", said, re.M) == list("ABC")
    assert (
        re.findall(r"^Note: .*", said, re.M)
        == re.findall(r"^Note: .*'hormone'.*", said, re.M)
        != []
    )
    new, answers = (pd.read_csv(tmp_path / name) for name in ("new.csv", "answers.csv"))
    assert answers["waits"].max() == 1 and "refer" in set(answers["label"])
    assert not answers["bought"][new["sex"] == "m"].str.contains("pregnant").any()
    assert "The commonest paths" in (tmp_path / "decision.html").read_text("utf-8")


def test_the_page_for_a_committee(tmp_path, monkeypatch):
    said = shell("\n".join(blocks("docs/evidence.md", "sh")), tmp_path)
    assert "sex is f" in said and "TRIPOD" in (tmp_path / "committee.html").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/evidence.md", "python")[0], names := {})
    assert names["women"]["rows"] == (names["new"]["sex"] == "f").sum()


def test_from_a_guideline_to_the_committee(tmp_path, monkeypatch):
    page = "docs/protocols.md"
    said = " ".join(shell("\n".join(blocks(page, "sh")), tmp_path).split())
    assert blocks(page, "yaml") == [(tmp_path / "guideline.yaml").read_text()]
    assert float(re.findall(r"total_cost (\S+)", said)[0]) == pytest.approx(56, abs=0.5)
    spending = re.search(r"Today, guideline.yaml spends (\S+) .*? would spend ([\d.]+)", said)
    assert float(spending[1]) == pytest.approx(36, abs=0.5) and float(spending[2]) < 18
    assert "antibodies" not in (tmp_path / "found.yaml").read_text()
    monkeypatch.chdir(tmp_path)
    exec(blocks(page, "python")[0], names := {})
    assert "If symptoms is 0: Answer normal" in names["model"].describe()


def test_the_story_of_ones_own_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/own-model.md", "python")[0], names := {})
    out, new = names["served"].acquire(names["new"]), names["new"]
    assert (out.label == names["ours"].predict(new)).mean() >= 0.99 and out.spent.mean() < 46 / 3


def test_the_page_on_scores(tmp_path, monkeypatch):
    said = " ".join(shell("\n".join(blocks("docs/scores.md", "sh")), tmp_path).split())
    assert "spends 3.00 a case" in said and "value" in pd.read_csv(tmp_path / "estimates.csv")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("docs/scores.md", "python")), names := {})
    out, theirs = names["out"], names["ours"].predict(names["X_new"])
    assert ((out.value - theirs) ** 2).mean() < 15**2 and out.spent.mean() < 50 / 2


def test_the_story_of_stakes(tmp_path):
    said = shell("\n".join(blocks("docs/own-model.md", "sh")), tmp_path)
    assert re.search(r"^If amount is at most \d+: Answer honest", said, re.M)
    assert re.search(r"^best fixed panel .* the model costs less$", said, re.M)
    curve = pd.read_csv(tmp_path / "curve.csv")
    assert curve["point"].dropna().tolist() == ["this model", "your panel"]
    assert curve["flags"].nunique() == 8


def test_a_method_in_another_package_and_an_added_dataset(tmp_path, monkeypatch):
    page, site = "docs/extending.md", tmp_path / "site"
    declaration, agent, dataset = blocks(page, "python")
    project = tomllib.loads(blocks(page, "toml")[0])["project"]
    files = {"cheapest/__init__.py": declaration, "cheapest/agent.py": agent}
    install(site, project["name"], project["entry-points"]["cwcf.methods"], files)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), str(ROOT)]))
    program = """
import sys, cwcf.learners.methods
assert "cheapest" in cwcf.learners.methods.methods() and "numpy" not in sys.modules
from sklearn.datasets import load_iris
X, y = load_iris(return_X_y=True)
estimator = cwcf.CostAwareClassifier([4, 3, 2, 1], 100, method="cheapest").fit(X, y)
assert estimator.score(X, y) > 0.9 and (estimator.acquire(X).spent == 6).all()
"""
    subprocess.run([sys.executable, "-c", program], check=True)

    workflow = Workflow(tmp_path, own_copy=True)
    (tmp_path / "cwcf/data/catalogue/iris.py").write_text(dataset)
    for command, name in zip(blocks(page, "sh"), ["wine", "iris"], strict=True):
        shell(command, tmp_path)
        assert f"costly,{name},cheapest,0,spent,9.0" in (workflow.results / "runs.csv").read_text()
    assert "<td>cheapest</td>" in (workflow.results / "report.html").read_text("utf-8")


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
