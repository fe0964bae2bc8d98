"""Writing a model in the format that a file's ending names."""

import json
from collections.abc import Sequence
from pathlib import Path

from cwcf.errors import InputError
from cwcf.export.document import document, exportable_policy
from cwcf.export.page import offline_page
from cwcf.files.atomic import atomic
from cwcf.runtime.model import Model

ENDINGS = (".svg", ".pdf", ".html", ".htm", ".json")


def ending_of(path: str | Path) -> str:
    if (ending := Path(path).suffix.lower()) not in ENDINGS:
        raise InputError(
            f"{path} names no format. End it in .svg or .pdf for a flowchart, .html for a page that"
            " walks a case, or .json."
        )
    return ending


def export(
    model: Model, path: str | Path, title: str, fonts: Sequence[str] = (), hints: bool = True
) -> None:
    """Writes the whole file or none. `fonts` are files for letters that the usual font lacks.

    Without `hints`, a page gives no reasons.
    """
    ending = ending_of(path)
    if not hints and ending not in (".html", ".htm"):
        raise InputError(f"--no-hints is for a page, and {path} shows the whole model. Give .html.")
    exportable_policy(model)  # before freezing, so that its error can give a protocol's cost
    model = model.frozen_copy()
    if ending == ".json":
        text = json.dumps(document(model, title), ensure_ascii=False, allow_nan=False, indent=1)
        content = f"{text}\n".encode(errors="backslashreplace")
    elif ending in (".html", ".htm"):
        content = offline_page(document(model, title) | {"hints": hints}, title).encode(
            errors="replace"
        )
    else:
        from cwcf.export.flowchart.drawing import flowchart

        content = flowchart(model, title, ending, fonts)
    with atomic(path) as file:
        file.write(content)
