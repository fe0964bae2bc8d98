"""Python processes that start with the large libraries already imported.

The tests start hundreds of jobs and commands, and importing torch or scikit-learn takes longer than
most of them. So `server.py` imports those once, and forks for each command that `client.py` hands
it. A command still has a process of its own, and imports cwcf for itself.

Forked processes share one hash seed, and a signal sent to the client does not reach them. A test of
either uses the plain interpreter.
"""

import atexit
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

HERE, PROGRAMS = Path(__file__).parent, Path(sys.executable).parent


@cache
def programs():
    """A folder with `python`, `cwcf` and `snakemake`, which behave as the installed ones do."""
    if sys.platform != "linux":  # elsewhere it is not safe to fork after these imports
        return PROGRAMS
    folder = Path(tempfile.mkdtemp())
    # The server ends when its input closes, and so with this process, however that ends.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    server = subprocess.Popen([sys.executable, HERE / "server.py", folder], **pipes)
    atexit.register(lambda: (server.communicate(), shutil.rmtree(folder)))
    for name in ("python", "cwcf", "snakemake"):
        words = [sys.executable, "-I", "-S", HERE / "client.py", folder / "socket"]
        words += [PROGRAMS / name] * (name != "python")
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        (folder / name).chmod(0o700)
    assert server.stdout.readline() == "ready\n"
    return folder


def python():
    return str(programs() / "python")
