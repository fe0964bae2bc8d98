"""`cwcf example`: writes the files of a made-up example, and prints commands to try."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from cwcf.cli.stories import claims, clinic
from cwcf.errors import InputError
from cwcf.files.atomic import write_text

STORIES = {"clinic": clinic, "claims": claims}


def run(options: Namespace) -> None:
    story, folder = STORIES[options.name], Path(options.folder)
    files = story.files()
    _check_nothing_is_lost(files, folder)
    for name, text in files.items():
        write_text(folder / name, text)
    print(f"Wrote {', '.join(files)}. The data are made up. Try:\n", file=sys.stderr)
    if folder.resolve() != Path.cwd():
        print(f"cd {shlex.quote(str(folder))}")
    print(*story.COMMANDS, sep="\n")


def _check_nothing_is_lost(files: dict[str, str], folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the example.")
    for name, text in files.items():
        path = folder / name
        if path.exists() and (path.is_dir() or path.read_bytes() != text.encode()):
            raise InputError(
                f"{path} exists, and the example would replace it. Name another folder, as in:"
                " cwcf example NAME FOLDER"
            )
