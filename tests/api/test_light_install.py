"""Without PyTorch, Snakemake and statsmodels."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

PROGRAM = """
import sys
from importlib.machinery import PathFinder

find = PathFinder.find_spec
LACKING = ("torch", "snakemake", "statsmodels")
PathFinder.find_spec = lambda name, *rest: None if name in LACKING else find(name, *rest)

from sklearn.datasets import load_iris
from cwcf.cli import main

load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)
fit = "fit iris.csv --target target --effort 0.05 --folds 2 -o m.cwcf"
print([main(command.split()) for command in (fit, fit + " --method lookahead", "reproduce")])
"""


def test_auto_fits_and_whatever_needs_a_package_names_it(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.endswith("[0, 2, 2]\n"), done.stderr
    assert done.stderr.count("auto leaves out its candidate lookahead") == 1
    assert "pip install torch" in done.stderr and "pip install snakemake" in done.stderr
