"""Kill the real workflow, run the same command, and compare with an unbroken run."""

import os
import signal
import time

import pytest

from harness import Workflow

pytestmark = pytest.mark.slow

CONFIG = {
    "studies": ["costly"],
    "datasets": ["wine"],
    "methods": ["dqn"],
    "settings": {"dqn": {"episodes": 600, "rounds": 12}},
}


def wait_for(process, folder, pattern):
    deadline = time.monotonic() + 120
    while not any(folder.glob(pattern)):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.xdist_group("resuming")
def test_every_kind_of_stop_ends_in_the_unbroken_result(tmp_path):
    unbroken, broken = (Workflow(tmp_path / name, **CONFIG) for name in ("unbroken", "broken"))
    broken.environment["CWCF_CHECKPOINT_SECONDS"] = "0"
    unbroken.run()
    checkpoint = "checkpoints/*/checkpoint.npz"

    def stop(pattern, send, how):
        process = broken.start(cold=True)
        wait_for(process, broken.results, pattern)
        send(process.pid, how)
        process.wait()

    stop("data/wine/split/*.npz", os.killpg, signal.SIGKILL)
    stop(checkpoint, os.killpg, signal.SIGINT)
    (log,) = broken.results.glob("logs/runs/costly/wine/dqn/*")
    log.unlink()
    process = broken.start(cold=True)
    wait_for(process, log.parent, log.name)
    while "done" not in log.read_text():
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert "Resumed after round" in log.read_text()
    assert not any(broken.results.glob("runs/*/*/*/*.json"))
    log.unlink()
    stop(
        "logs/runs/costly/wine/dqn/*", os.kill, signal.SIGKILL
    )  # Snakemake alone: its job lives on
    stop("figures/*.svg", os.killpg, signal.SIGKILL)

    broken.run(cold=True)
    for name in ("runs.csv", "figures/figure_3_8.svg"):
        assert (broken.results / name).read_bytes() == (unbroken.results / name).read_bytes()
    assert not any(broken.results.glob(checkpoint))
