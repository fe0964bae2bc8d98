"""`make gpu-check`: every method that uses a GPU against its CPU fit, then the smoke preset.

A GPU draws other random numbers, so fits are compared by their test cost on a task whose best
policy is plain: 8 for an agent that finds it, and an error rate in per cent for a classifier.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.learners.methods import methods
from cwcf.learners.training.device import gpu_fault
from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.task import Run
from harness import ROOT
from tiny_fits import enough_to_learn, with_titles
from toys import second_of_three, task_of

TASK, TEST = task_of(second_of_three, Terms.plain([8, 8, 8], 100, 2), rows=400)
HOLES = np.random.default_rng(0).random(TASK.train.x.shape) < 0.2
MISSING_TASK = with_titles(MissingTask(TASK.train, HOLES, TASK.valid, 2, TASK.categories))
TOLERANCE = 9  # one needless purchase; a fit that learned nothing costs 40 more
GUESSING = 40  # from here up a fit has learned nothing, and agreeing with it shows nothing


class Interrupted(Exception):
    pass


# On so plain a task auto would not train its network, which is its only use of a GPU.
@patch("cwcf.learners.lookahead.fitting._may_win", lambda race: True)
@patch("cwcf.learners.lookahead.looks.STILL_TO_GAIN", np.inf)
def cost_and_seconds(method, run):
    sizes, started = enough_to_learn(method.name), time.perf_counter()
    sizes |= {"effort": 1} if method.is_agent else {}
    settings = {key: sizes[key] for key in sizes.keys() & method.defaults}
    fitted = method.fit(TASK if method.is_agent else MISSING_TASK, settings, run)
    seconds = time.perf_counter() - started
    if method.is_agent:
        return replay(fitted, TASK.terms, TEST.x).total_costs(TEST.y, TASK.terms).mean(), seconds
    return 100 * (fitted.predict_proba(TEST.x).argmax(1) != TEST.y).mean(), seconds


def resumed_cost(method, device):
    """Of a fit that is stopped at its second checkpoint and taken up again. NaN if it is not."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(StringIO()) as said:
        checkpoint, shares = Path(folder) / "checkpoint.npz", []

        def interrupt(share):
            shares.append(share)
            if len(shares) == 2:
                raise Interrupted

        with suppress(Interrupted):
            cost_and_seconds(method, Run(0, device, checkpoint, 0, interrupt))
        cost, _ = cost_and_seconds(method, Run(0, device, checkpoint))
    saves_none = method.name == "aaco"  # its training is over in seconds
    return cost if saves_none or "Resumed after" in said.getvalue() else np.nan


def check_method(method, device):
    """Prints a row of the table, and returns whether the method passed."""
    try:
        on_cpu, cpu_seconds = cost_and_seconds(method, Run())
        on_device, seconds = cost_and_seconds(method, Run(device=device))
        resumed = resumed_cost(method, device)
    except Exception as error:
        print(f"{method.name:26}FAILED: {type(error).__name__}: {error}", flush=True)
        return False
    agree = all(abs(cost - on_cpu) <= TOLERANCE for cost in (on_device, resumed))
    passed = agree and on_cpu < GUESSING
    figures = "".join(
        f"{each:10.2f}" for each in (on_cpu, on_device, resumed, cpu_seconds, seconds)
    )
    print(f"{method.name:26}{figures}  {'ok' if passed else 'FAILED'}", flush=True)
    return passed


def check_smoke(names, device):
    """Runs the preset with gpu=1. Each of these methods must have trained on the device."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "all"]
        command += ["--resources", "gpu=1", "--config", "preset=smoke"]
        command += [f"methods=[{','.join(names)}]"] if names else []
        environment = os.environ | {"CWCF_OFFLINE": "1"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        paths = Path(folder).glob("results/smoke/runs/*/*/*/*.json")
        runs = [json.loads(path.read_text()) for path in paths]
    devices = [run["device"] for run in runs if methods()[run["method"]].uses_gpu]
    placed = sum((each == "cpu") == (device == "cpu") for each in devices)
    passed = done.returncode == 0 and 0 < placed == len(devices)
    print(f"smoke: {placed} of {len(devices)} network jobs ran on {device}.")
    print("" if passed else done.stderr[-3000:], end="")
    return passed


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="by default, all that use a GPU")
    parser.add_argument("--device", default="cuda", help="cpu tries this script without a GPU")
    options, started = parser.parse_args(arguments), time.monotonic()
    if options.device != "cpu" and (fault := gpu_fault()):
        return f"The GPU check was not run, as {fault}."
    names = options.methods or [name for name, method in methods().items() if method.uses_gpu]
    columns = ["cpu cost", "cost", "resumed", "cpu s", "s"]
    print(f"{'on ' + options.device:26}{''.join(f'{each:>10}' for each in columns)}")
    failed = [name for name in names if not check_method(methods()[name], options.device)]
    failed += [] if check_smoke(options.methods, options.device) else ["smoke"]
    print(f"It took {time.monotonic() - started:.0f} s.")
    return f"Failed: {', '.join(failed)}." if failed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
