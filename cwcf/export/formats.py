"""Writing a model in the format that a file's ending names."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cwcf.errors import InputError
from cwcf.export.document import document, page_document, plan_of
from cwcf.export.page import offline_page
from cwcf.export.reading import read_export
from cwcf.files.atomic import atomic
from cwcf.plans.written.writing import as_yaml
from cwcf.runtime.model import Model

ENDINGS = (".svg", ".pdf", ".html", ".htm", ".json", ".yaml", ".yml", ".sql")


def ending_of(path: str | Path) -> str:
    if (ending := Path(path).suffix.lower()) not in ENDINGS:
        raise InputError(
            f"{path} names no format. End it in .svg or .pdf for a flowchart, .html for a page that"
            " walks a case, .yaml for a protocol to edit, .json for data, or .sql for a query."
        )
    return ending


def export(
    model: Model, path: str | Path, title: str, fonts: Sequence[str] = (), hints: bool = True
) -> None:
    """Writes the model atomically, in the format that the ending of `path` names.

    `fonts` are font files for letters that a PDF's usual font lacks. With `hints=False`, an HTML
    page does not explain its steps.
    """
    if (ending := ending_of(path)) == ".sql":
        raise InputError("A query needs a dialect and a table. Write it with `Model.to_sql`.")
    if not hints and ending not in (".html", ".htm"):
        raise InputError(f"--no-hints is for a page, and {path} shows the whole model. Give .html.")
    plan_of(model)  # check before freezing: the error may need the planner to estimate costs
    model = model.frozen_copy()
    if ending == ".json":
        content = _as_json(document(model, title))
    elif ending in (".yaml", ".yml"):
        text = as_yaml(plan_of(model), model.wording, model.acting_terms, model.about)
        content = text.encode(errors="backslashreplace")
    elif ending in (".html", ".htm"):
        content = offline_page(page_document(model, title) | {"hints": hints}, title).encode(
            errors="replace"
        )
    else:
        from cwcf.export.flowchart.drawing import flowchart

        content = flowchart(model, title, ending, fonts)
    with atomic(path) as file:
        file.write(content)


def upgrade(source: str | Path, path: str | Path) -> None:
    """Rewrites a JSON file that any release exported in the current format."""
    if ending_of(path) != ".json":
        raise InputError(
            f"{source} is an exported file, which gives only another .json. For {path}, give the"
            " model's own file, which `cwcf fit` wrote."
        )
    content = _as_json(read_export(source).document)
    with atomic(path) as file:
        file.write(content)


def _as_json(content: dict[str, Any]) -> bytes:
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1)
    return f"{text}\n".encode(errors="backslashreplace")
