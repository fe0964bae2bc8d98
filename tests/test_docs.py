"""The manual's examples, run as they stand."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cwcf.api import cost_aware, missing_value
from harness import ROOT, Workflow


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    assert found
    return found


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), names := {})
    assert names["case"].ask() is None and names["case"].spent > 0


@pytest.mark.parametrize("module", [cost_aware, missing_value])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_worked_example(tmp_path):
    said = shell(blocks("docs/your-data.md", "sh")[0], tmp_path)
    assert float(re.search(r"^accuracy +(\S+)", said, re.M)[1]) > 0.85
    assert re.findall(r"^([ABC]),", said, re.M) == list("ABC")
    assert (tmp_path / "wine.html").exists()


def test_adding_a_method_and_a_dataset_reaches_the_report(tmp_path):
    workflow = Workflow(tmp_path, own_copy=True)
    method, dataset = blocks("docs/extending.md", "python")
    (tmp_path / "cwcf/agents/cheapest.py").write_text(method)
    (tmp_path / "cwcf/data/catalogue/iris.py").write_text(dataset)
    shell(blocks("docs/extending.md", "sh")[0], tmp_path)
    assert "costly,iris,cheapest,0,spent,9.0" in (workflow.results / "runs.csv").read_text()
    assert "<td>cheapest</td>" in (workflow.results / "report.html").read_text("utf-8")


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
