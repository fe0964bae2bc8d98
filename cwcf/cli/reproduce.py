"""`cwcf reproduce`: Snakemake on the workflow that came with the package."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from cwcf.errors import about_missing


def run(arguments: list[str]) -> int:
    if find_spec("snakemake") is None:
        lacking = about_missing(ModuleNotFoundError(name="snakemake"))
        print(f"cwcf reproduce: {lacking}", file=sys.stderr)
        return 2
    package = Path(__file__).parent.parent
    in_wheel = package / "workflow"
    workflow = in_wheel if in_wheel.is_dir() else package.parent
    # Our flags go first and end in a plain value, so a target may follow and a later --cores wins.
    ours = ["--snakefile", str(workflow / "Snakefile"), "--cores", "all"]
    command = [sys.executable, "-m", "snakemake", *ours, *arguments]
    if sys.platform == "win32":  # its exec returns to the prompt at once, and loses the exit code
        return subprocess.call(command)
    os.execv(sys.executable, command)
