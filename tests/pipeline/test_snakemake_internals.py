"""workflow_scripts/planning/snakemake_internals.py, in a toy workflow."""

import json
import re
import subprocess

import pytest

import warm
from harness import ROOT

pytestmark = pytest.mark.slow

SNAKEFILE = """
import json, sys
sys.path.insert(0, {scripts!r})
from planning import snakemake_internals as internals

def ask(wildcards):
    names = "uses_conda is_forced runs_jobs is_dry_run on_cluster gpu_limit".split()
    with open("answers.json", "w") as file:
        json.dump({{name: getattr(internals, name)(workflow) for name in names}}, file)
    return []

onstart:
    internals.limit_local_jobs(workflow, config.get("cores", 8), config.get("gpu_jobs", 8))
    internals.add_retries(workflow, "failing", 2)

rule asking:
    input: ask
    output: touch("asked")

rule many:
    input: expand("{{number}}.done", number=range(6))

rule one:
    output: touch("{{number}}.done")
    resources: gpu=1
    shell: "echo + >> trace; sleep 0.3; echo - >> trace"

rule failing:
    shell: "echo + >> trace; false"
"""
USUAL = {"uses_conda": False, "is_forced": False, "is_dry_run": False, "on_cluster": False}


def run(folder, *arguments):
    (folder / "Snakefile").write_text(SNAKEFILE.format(scripts=str(ROOT / "workflow_scripts")))
    command = [warm.python(), "-m", "snakemake", "--cores", "8", "--scheduler", "greedy"]
    subprocess.run([*command, *arguments], cwd=folder, capture_output=True)


@pytest.mark.parametrize(
    ("arguments", "answers"),
    [
        ([], {"runs_jobs": True, "gpu_limit": None}),
        (["--dag", "--resources", "gpu=0"], {"runs_jobs": False, "gpu_limit": 0}),
        (
            ["-n", "--forceall", "--resources", "gpu=2"],
            {"runs_jobs": False, "is_dry_run": True, "is_forced": True, "gpu_limit": 2},
        ),
    ],
)
def test_what_is_read(tmp_path, arguments, answers):
    run(tmp_path, *arguments)
    assert json.loads((tmp_path / "answers.json").read_text()) == USUAL | answers


@pytest.mark.parametrize(
    "arguments",
    [
        ["--config", "gpu_jobs=2"],
        ["--config", "gpu_jobs=2", "--resources", "gpu=1"],
        ["--config", "cores=2"],
    ],
)
def test_limit_local_jobs(tmp_path, arguments):
    run(tmp_path, "many", *arguments)
    steps = [1 if each == "+" else -1 for each in (tmp_path / "trace").read_text().split()]
    assert len(steps) == 12 and max(sum(steps[:end]) for end in range(12)) == 2


def test_add_retries(tmp_path):
    run(tmp_path, "failing", "--retries", "1")
    assert (tmp_path / "trace").read_text().count("+") == 4


def test_no_other_file_reaches_into_snakemake():
    text = "".join(path.read_text() for path in [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")])
    assert set(re.findall(r"\bworkflow\.(\w+)", text)) == {"basedir", "cores"}  # both documented
