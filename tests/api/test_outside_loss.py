"""A loss that another package declares is found by name, and by a process that loads a model."""

import os
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import cwcf
from cwcf.extend import Loss
from cwcf.files.pricing.losses import read_loss
from harness import install

SOURCE = """
from dataclasses import dataclass
from cwcf.extend import Loss

@dataclass(frozen=True, eq=False)
class Spherical(Loss):
    count: int = 2
    classes = property(lambda self: self.count)

    def decide(self, proba, stakes=None):
        return proba.argmax(-1)

    def costs(self, proba, label, stakes=None):
        length = (proba**2).sum(-1, keepdims=True) ** 0.5
        return self.amount_at(stakes) * (1 - proba / length.clip(1e-12))
"""
Y = np.arange(100) % 2
X = Y[:, None] + np.random.default_rng(0).normal(0, 0.1, (100, 1))


def package(site, monkeypatch, target="spherical:Spherical"):
    install(site, "spherical", {"spherical": target}, {"spherical.py": SOURCE}, "cwcf.losses")
    monkeypatch.syspath_prepend(site)


@pytest.mark.slow
def test_a_new_process_loads_the_model_without_importing_the_loss(tmp_path, monkeypatch):
    package(tmp_path, monkeypatch)
    estimator = cwcf.CostAwareClassifier(1, 100, effort=0.05, loss="spherical").fit(X, Y)
    notes = {own["method"]: own["note"] for own in estimator.model_.candidates}
    assert "cannot learn for the loss Spherical" in notes["panel"]
    estimator.save(tmp_path / "m.cwcf")
    program = "import cwcf; print(cwcf.Model.load('m.cwcf').acquire([[0.0], [1.0]]).label)"
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    command, environment = [sys.executable, "-c", program], os.environ | {"PYTHONPATH": paths}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "[0 1]\n", done.stderr


def test_a_loss_that_fails_to_load_is_left_out(tmp_path, monkeypatch):
    package(tmp_path, monkeypatch, "no_such_module:Loss")
    with pytest.warns(cwcf.CwcfWarning, match="left out"), pytest.raises(cwcf.InputError):
        read_loss("spherical", 2)


@dataclass(frozen=True)  # no eq=False, and the name of one of ours
class Brier(Loss):
    """The distance between ordered classes. Its best answer is the median class."""

    count: int = 2
    classes = property(lambda self: self.count)

    def decide(self, proba, stakes=None):
        return (proba.cumsum(-1) >= 0.5).argmax(-1)

    def costs(self, proba, label, stakes=None):
        return self.amount_at(stakes) * abs(np.asarray(label)[..., None] - np.arange(self.count))


@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
def test_a_loss_whose_answer_is_not_the_likeliest_is_saved_and_explained(tmp_path):
    y = np.repeat([0, 1, 2], [90, 40, 70])
    x = np.random.default_rng(0).normal(size=(200, 1))
    estimator = cwcf.CostAwareClassifier(50, 100, method="mixture", effort=0.05, loss=Brier)
    estimator.fit(x, y).save(tmp_path / "m.cwcf")
    case = cwcf.Model.load(tmp_path / "m.cwcf").new_case()
    assert case.label == 1
    assert "0 is the likeliest, but 1 is the answer of least expected cost" in str(case.reason())
