"""Pages as one SVG, each below the last. Its text stays text."""

from xml.sax.saxutils import escape

from cwcf.export.flowchart.chart import Box
from cwcf.export.flowchart.fonts import printable
from cwcf.export.flowchart.pages import MARGIN
from cwcf.export.flowchart.shapes import DASH, PORTRAIT, Arrow, Frame, Page, Point, Shape, Text

# Text is measured in the first font. The others are narrower, so it fits in them too.
FAMILIES = "DejaVu Sans, Arial, Helvetica, sans-serif"
# A4 in whole CSS pixels, in points. A browser cuts a long picture into sheets at whole pixels.
SHEET_WIDTH, SHEET_HEIGHT = 794 * 0.75, 1123 * 0.75


def as_svg(pages: list[Page], title: str) -> bytes:
    """Returns the pages as one SVG.

    Several pages are all in portrait, and print one to a sheet. A single page is cropped below its
    content.
    """
    width, height = SHEET_WIDTH, SHEET_HEIGHT * len(pages)
    sheet = SHEET_WIDTH, SHEET_HEIGHT
    if len(pages) == 1:
        width, height = pages[0].size[0], pages[0].bottom * pages[0].scale + MARGIN
        sheet = sheet if pages[0].size == PORTRAIT else sheet[::-1]
    parts = {box: at for at, box in enumerate((box for page in pages for box in page.parts), 1)}
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.2f}pt" height="{height:.2f}pt"'
        f' viewBox="0 0 {width:.2f} {height:.2f}" font-family="{FAMILIES}"'
        ' text-rendering="geometricPrecision">',
        f"<title>{escape(printable(title))}</title>",
        f"<style>@page {{ size: {sheet[0]}pt {sheet[1]}pt; margin: 0 }}"
        " @media print { .between { display: none } }</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    for number, page in enumerate(pages):
        top = number * SHEET_HEIGHT
        lines.append(f'<g transform="translate(0 {top:.2f}) scale({page.scale:.4f})">')
        if number:
            lines.append(f'<path class="between" d="M0 0H{width / page.scale:.0f}" stroke="#999"/>')
        for box, y in page.parts.items():
            lines.append(f'<path id="part-{parts[box]}" d="M0 {y:.2f}h1"/>')
        lines += [*(_element(shape, parts) for shape in page.shapes), "</g>"]
    return "\n".join([*lines, "</svg>\n"]).encode()


def _listed(points: list[Point]) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in points)


def _element(shape: Shape, parts: dict[Box, int]) -> str:
    if isinstance(shape, Text):
        weight = ' font-weight="bold"' if shape.bold else ""
        x, anchor = shape.x, ""
        if shape.middle is not None:  # it stays centred in a viewer's narrower font
            x, anchor = shape.middle, ' text-anchor="middle"'
        return (
            f'<text x="{x:.2f}" y="{shape.y:.2f}" font-size="{shape.size:g}"{weight}{anchor}>'
            f"{escape(shape.text)}</text>"
        )
    dashes = f' stroke-dasharray="{DASH}"' if shape.dashed else ""
    if not isinstance(shape, Frame):
        points, head = shape.points, ""
        if isinstance(shape, Arrow):
            points, head = shape.shaft, f'<polygon points="{_listed(shape.head)}"/>'
        return (
            f'<polyline points="{_listed(points)}" fill="none" stroke="#000"'
            f' stroke-width="{shape.width:g}"{dashes}/>{head}'
        )
    where = (
        f'x="{shape.x:.2f}" y="{shape.y:.2f}" width="{shape.width:.2f}" height="{shape.height:.2f}"'
    )
    frame = (
        f'<rect {where} rx="{shape.radius:g}" fill="#{f"{shape.grey:02x}" * 3}" stroke="#000"'
        f' stroke-width="{shape.stroke:g}"{dashes}/>'
    )
    if shape.target is None:
        return frame
    return f'<a href="#part-{parts[shape.target]}">{frame}</a>'
