"""Pages as a PDF of A4, with its fonts inside."""

from datetime import UTC, datetime
from pathlib import Path

from fpdf import FPDF

from cwcf.export.flowchart.chart import Box
from cwcf.export.flowchart.direction import runs
from cwcf.export.flowchart.fonts import USUAL, printable
from cwcf.export.flowchart.shapes import DASH, Arrow, Frame, Page, Stroke, Text


def as_pdf(pages: list[Page], title: str, fallbacks: list[Path]) -> bytes:
    pdf = FPDF(unit="pt", format=pages[0].size)
    pdf.set_title(printable(title))
    pdf.set_creation_date(datetime(2000, 1, 1, tzinfo=UTC))  # equal models give equal bytes
    pdf.set_auto_page_break(False)
    pdf.alias_nb_pages("")  # or a name with {nb} in it would be rewritten
    pdf.c_margin = 0
    for bold, path in USUAL.items():
        pdf.add_font("usual", "B" if bold else "", path)
    for number, path in enumerate(fallbacks):
        pdf.add_font(f"fallback{number}", "", path)
    pdf.set_fallback_fonts([f"fallback{n}" for n in range(len(fallbacks))], exact_match=False)
    links = {
        box: pdf.add_link(y=y * page.scale, page=number)
        for number, page in enumerate(pages, 1)
        for box, y in page.parts.items()
    }
    for page in pages:
        pdf.add_page(format=page.size)
        for shape in page.shapes:
            if isinstance(shape, Text):
                _write(pdf, shape, page.scale)
                continue
            dash = DASH * page.scale * shape.dashed
            pdf.set_dash_pattern(dash, dash)
            if isinstance(shape, Frame):
                _frame(pdf, shape, page.scale, links)
            else:
                _line(pdf, shape, page.scale)
    return bytes(pdf.output())


def _write(pdf: FPDF, text: Text, scale: float) -> None:
    size = text.size * scale
    pdf.set_font("usual", "B" if text.bold else "", size)
    pdf.set_xy(text.x * scale, text.y * scale - 0.8 * size)  # where a cell has its baseline
    for part, is_leftwards in runs(text.text):  # each cell starts where the last one ends
        pdf.set_text_shaping(True, direction="rtl" if is_leftwards else "ltr")
        pdf.cell(h=size, text=part)


def _frame(pdf: FPDF, frame: Frame, scale: float, links: dict[Box, int]) -> None:
    x, y, width, height, radius, stroke = (scale * length for length in frame[:6])
    pdf.set_line_width(stroke)
    pdf.set_fill_color(frame.grey)
    style = "DF" if stroke else "F"
    pdf.rect(x, y, width, height, style, round_corners=bool(radius), corner_radius=radius)
    if frame.target:
        pdf.link(x, y, width, height, links[frame.target])


def _line(pdf: FPDF, line: Stroke | Arrow, scale: float) -> None:
    pdf.set_line_width(line.width * scale)
    points = line.shaft if isinstance(line, Arrow) else line.points
    pdf.polyline([(x * scale, y * scale) for x, y in points])
    if isinstance(line, Arrow):
        pdf.set_fill_color(0)
        pdf.polygon([(x * scale, y * scale) for x, y in line.head], style="F")
