"""`server.py FOLDER` imports the large libraries, and then forks for each client's command."""

import atexit
import gc
import importlib
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

LIBRARIES = [
    "jinja2",
    "lightgbm",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "pandas",
    "scipy.stats",
    "sklearn.ensemble",
    "sklearn.linear_model",
    "snakemake.cli",
    "snakemake.workflow",
    "torch",
    "xgboost",
]


def python_path():
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [str(Path(folder).absolute()) for folder in folders]


def run(arguments):
    """Does what `python ARGUMENTS` does, and returns the exit status."""
    first, *rest = arguments
    try:
        if first == "-c":
            sys.argv, sys.path[:0] = [first, *rest[1:]], [""]
            exec(rest[0], {"__name__": "__main__"})
        elif first == "-m":
            sys.argv, sys.path[:0] = rest, [str(Path.cwd())]
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[:0] = arguments, [str(Path(first).resolve().parent)]
            runpy.run_path(first, run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def serve(client, folder):
    """Takes on the client's streams, environment and folder, and returns its command's status."""
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    arguments, environment, directory = marshal.load(client.makefile("rb"))
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(directory)
    sys.path[:0] = python_path()
    sys.modules["numpy"].random.seed()  # as a new process would
    if "snakemake" in [Path(word).name for word in arguments[:2]]:
        sys.executable = str(folder / "python")  # with which the workflow starts its jobs
    # If the client is killed, so is its command.
    threading.Thread(target=lambda: (client.recv(1), os._exit(1)), daemon=True).start()
    status = run(arguments)
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def forked(action):
    """Runs `action` in a new process, which exits with what it returns. Returns that process."""
    if process := os.fork():
        return process
    try:
        os._exit(action() or 0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def watch(client, folder):
    """Runs the client's command in a child, so as to report its status however it ends."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    status = os.waitpid(forked(lambda: serve(client, folder)), 0)[1]
    with suppress(BrokenPipeError):
        client.sendall(bytes([os.waitstatus_to_exitcode(status) % 256]))


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def main(folder):
    del sys.path[0]
    sys.path[:] = [at for at in sys.path if at not in python_path()]  # each client has its own
    gc.disable()
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()  # or a collection in the child would copy every page
    gc.enable()
    signal.signal(signal.SIGCHLD, reap)
    listener = socket.create_server(str(folder / "socket"), family=socket.AF_UNIX)
    print("ready", flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            forked(partial(watch, client, folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
