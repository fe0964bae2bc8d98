"""cwcf reproduce"""

import os
import sys
from pathlib import Path


def run(arguments: list[str]) -> int:
    package = Path(__file__).parent.parent
    workflow = (
        package / "workflow" if (package / "workflow").is_dir() else package.parent
    )  # a wheel, or a checkout
    # Ours go first and end in a plain value, so that a target may follow and a later --cores wins.
    ours = ["--snakefile", str(workflow / "Snakefile"), "--cores", "all"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *ours, *arguments])
