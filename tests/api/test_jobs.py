"""The processes that fit the folds."""

import os
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs signals")]

PROGRAM = """
import os, time
import numpy as np
from cwcf.evidence.folds import Fold, each_fold
from cwcf.core.rows import Rows

def judge(train, x):
    print(os.getpid(), flush=True)
    time.sleep(300)

each_fold(Rows(np.zeros((2, 1)), np.zeros(2)), [Fold([0], [1])] * 2, judge, 2)
"""


def test_no_worker_outlives_a_terminated_parent():
    command = [sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        workers = {parent.stdout.readline() for _ in range(2)}
        parent.terminate()
        # Its helpers all hold this pipe, which therefore ends only when the last of them has.
        assert len(workers) == 2 and parent.communicate(timeout=120)[0] == b""
