"""Finding, probing and sharing GPUs, with stand-ins for nvidia-smi and for CUDA."""

import contextlib
import os
import re
import sys
from dataclasses import replace

import pytest
import torch

import check_gpu
import cwcf
import gpus
from cwcf.errors import CwcfWarning
from cwcf.learners.methods import methods
from cwcf.learners.training.device import gpu_fault
from harness import Workflow
from planning import machine

pytestmark = pytest.mark.slow

ONE_JOB = {"studies": "costly", "datasets": "wine", "methods": "all_features"}


@pytest.fixture
def two_listed(tmp_path, monkeypatch):
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: A'\necho 'GPU 1: B'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.fixture
def broken_cuda(monkeypatch):
    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nA hint follows.")

    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)


@pytest.mark.parametrize(("visible", "found"), [(None, ["0", "1"]), ("1", ["1"]), ("", [])])
def test_gpus_are_found(two_listed, monkeypatch, visible, found):
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert machine.listed_gpus() == found


def test_jobs_spread_over_all_gpus_before_they_share_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CWCF_GPU_SLOTS", "0,1,0,1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    given = []
    with contextlib.ExitStack() as running:
        for _ in range(4):
            running.enter_context(gpus.slot())
            given.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert given == ["0", "1", "0", "1"]


@pytest.mark.parametrize(
    ("limit", "broken", "slots"),
    [(None, None, "0,1,0,1"), (1, None, "0,0"), (0, None, ""), (1, 0, "1,1")],
)
def test_the_users_limit_counts_usable_gpus(two_listed, tmp_path, limit, broken, slots):
    workflow = Workflow(tmp_path, own_copy=True, jobs_per_gpu=2)
    workflow.resources = [] if limit is None else ["--resources", f"gpu={limit}"]
    scripts = {
        "probe_gpu": f"sys.exit(os.environ['CUDA_VISIBLE_DEVICES'] == '{broken}' and 'it is old')",
        "estimate": "print('Slots:', os.environ['CWCF_GPU_SLOTS'])",
    }
    for name, line in scripts.items():
        (tmp_path / f"workflow_scripts/{name}.py").write_text(
            f"import os, sys\ndef main(**_): {line}"
        )
    said = workflow.run("estimate")
    assert f"Slots: {slots}\n" in said
    assert ("GPU 0 is not used, as it is old." in said) == (broken == 0)


def test_with_gpu_0_a_network_trains_on_the_cpu(two_listed, tmp_path):
    workflow = Workflow(tmp_path, **ONE_JOB)
    workflow.resources = ["--resources", "gpu=0"]
    said = workflow.run("--until", "train_costly", "--printshellcmds")
    assert '"gpu": false' in said and "and no GPU" in said and "Note" not in said
    assert len(list(workflow.results.glob("runs/costly/wine/all_features/*.json"))) == 1


def test_a_job_whose_gpu_is_unusable_takes_the_cpu_and_says_so(broken_cuda, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    note = "on the CPU, as torch cannot use the GPU (CUDA error: no kernel image is available)."
    with pytest.warns(CwcfWarning, match=re.escape(note)), gpus.borrowed_device(True) as device:
        assert device == "cpu"


def test_a_probe_that_crashes_marks_its_gpu():
    probe = [sys.executable, "-c", "import os; os._exit(os.environ['CUDA_VISIBLE_DEVICES'] == '1')"]
    assert machine.gpu_faults(["0", "1"], probe) == {"1": "it crashed"}


def test_the_gpu_check_says_when_it_is_not_run(broken_cuda):
    assert check_gpu.main([]) == f"The GPU check was not run, as {gpu_fault()}."


def test_the_gpu_check_fails_a_worse_fit_and_one_that_does_not_resume(monkeypatch):
    method = methods()["all_features"]
    assert check_gpu.check_method(method, "cpu")
    assert not check_gpu.check_method(methods()["svm"], "cpu")  # it keeps no checkpoint

    real = type(method).fit

    def fit(self, task, settings, run):
        labels = task.train.y if run.device == "cpu" else 1 - task.train.y
        task = replace(task, train=replace(task.train, y=labels))
        return real(self, task, settings, replace(run, device="cpu"))

    monkeypatch.setattr(type(method), "fit", fit)
    assert not check_gpu.check_method(method, "cuda")


def test_the_gpu_check_resumes_autos_network():
    assert check_gpu.resumed_cost(methods()["auto"], "cpu") == 8


def test_the_gpu_check_fails_fits_that_agree_in_learning_nothing(monkeypatch):
    monkeypatch.setattr(check_gpu, "cost_and_seconds", lambda *_: (50, 1))
    monkeypatch.setattr(check_gpu, "resumed_cost", lambda *_: 50)
    assert not check_gpu.check_method(methods()["dqn"], "cuda")


@pytest.mark.parametrize("estimator", [cwcf.CostAwareClassifier, cwcf.MissingValueClassifier])
def test_an_estimator_says_why_a_listed_gpu_is_unusable(broken_cuda, monkeypatch, estimator):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.raises(ValueError, match=r"no kernel image is available\)\. Give device='cpu'"):
        estimator(device="cuda").fit([[0], [1]] * 10, [0, 1] * 10)
