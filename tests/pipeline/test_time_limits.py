"""A cluster's time limit. tests/check_slurm.sh tries it on a real SLURM."""

import os
import re

import numpy as np
import pytest

import training
from attempts import counted_attempt
from cwcf.data.split import normalisation, save_arrays
from cwcf.errors import InputError
from golden import DATASET
from harness import Workflow

pytestmark = pytest.mark.slow


def test_no_job_asks_for_more_than_the_limit(tmp_path):
    config = {"studies": "tradeoff", "datasets": "mnist", "methods": "retrace", "lambdas": 0.01}
    workflow = Workflow(tmp_path, own_copy=True, preset="full", seeds=1, **config)
    rules = tmp_path / "rules" / "tradeoff.smk"
    rules.write_text(rules.read_text().replace('"Training ', '"{resources.runtime} minutes: '))

    def minutes(**config):
        return int(re.search(r"(\d+) minutes: ", workflow.run("-n", **config))[1])

    assert minutes() == 24 * 60 < minutes(max_job_hours=10_000) < 10_000 * 60


def test_attempts_go_on_only_while_they_get_further(tmp_path):
    def attempt(number, saves):
        with pytest.raises(MemoryError), counted_attempt(tmp_path, number):
            if saves:
                (checkpoint := tmp_path / f"subset{number // 2}.npz").touch()
                os.utime(checkpoint, (number, number))
            raise MemoryError("it is full")

    for number in range(1, 9):
        attempt(number, saves=number <= 5)
    with pytest.raises(InputError, match="3 attempts made no progress.*MemoryError: it is full"):
        attempt(9, saves=True)
    attempt(1, saves=False)  # a new run starts the count again


def test_a_job_that_ended_as_its_time_ran_out_is_not_trained_again(tmp_path):
    files = {name: str(tmp_path / name) for name in ("data", "normalised", "scratch", "output")}
    DATASET.save(files["data"])
    parts = dict(zip(("train", "valid", "test"), np.split(np.arange(60), 3), strict=True))
    save_arrays(files["normalised"], normalisation(DATASET, parts))
    about = {"method": "svm", "settings": {}, "lambdas": [], "budget": None, "seed": 0}
    fits, output = [], tmp_path / "output"

    def attempt(number):
        output.unlink(missing_ok=True)  # as Snakemake does after a failure, or under --forceall
        training.train(
            lambda *_: fits.append(number) or {}, about, "key", gpu=False, attempt=number, **files
        )
        return output.read_text()

    assert attempt(1) == attempt(2) and fits == [1]
    attempt(1)
    assert fits == [1, 1]
