"""From a model to the bytes of its flowchart."""

from collections.abc import Iterator, Sequence

from cwcf.export.flowchart.chart import Box
from cwcf.export.flowchart.fonts import Ruler, fallbacks_for, printable
from cwcf.export.flowchart.pages import Pager, parts_of
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.flowchart.svg import as_svg
from cwcf.runtime.model import Model


def flowchart(model: Model, title: str, ending: str, fonts: Sequence[str] = ()) -> bytes:
    chart = chart_of(model, title)
    if ending == ".svg":
        return as_svg(Pager(Ruler(), chart).pages(), title)
    from cwcf.export.flowchart.pdf import as_pdf

    texts = [title, *chart.legend, *chart.notes]
    texts += [text for part in parts_of(chart.start) for text in _texts(part)]
    fallbacks = fallbacks_for(printable(" ".join(texts)), fonts)
    return as_pdf(Pager(Ruler(fallbacks), chart).pages(), title, fallbacks)


def _texts(box: Box) -> Iterator[str]:
    yield from (line.text for line in box.lines)
    if box.worksheet:
        yield from box.worksheet.columns
        for row in (row for block in box.worksheet.blocks for row in block):
            yield from (row.example, *(line.text for line in (*row.lines, *row.outcome)))
    for branch in box.branches:
        yield from (branch.result, *_texts(branch.box))
