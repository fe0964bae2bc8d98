"""From a model to the bytes of its flowchart."""

from collections.abc import Iterator, Sequence

from cwcf.export.flowchart.chart import Box
from cwcf.export.flowchart.fonts import Ruler, fallbacks_for, printable
from cwcf.export.flowchart.pages import Pager
from cwcf.export.flowchart.steps import first_box, footnotes, legend
from cwcf.export.flowchart.svg import as_svg
from cwcf.model.model import Model


def flowchart(model: Model, title: str, ending: str, fonts: Sequence[str] = ()) -> bytes:
    start, key, notes = first_box(model), legend(model), footnotes(model)
    if ending == ".svg":
        return as_svg(Pager(Ruler(), title, key, notes).pages(start), title)
    from cwcf.export.flowchart.pdf import as_pdf

    fallbacks = fallbacks_for(printable(" ".join([title, key, *notes, *_texts(start)])), fonts)
    return as_pdf(Pager(Ruler(fallbacks), title, key, notes).pages(start), title, fallbacks)


def _texts(box: Box) -> Iterator[str]:
    yield from (line.text for line in box.lines)
    for branch in box.branches:
        yield from (branch.result, *_texts(branch.box))
