"""Pages as one SVG, each below the last. Its text stays text."""

from itertools import accumulate
from xml.sax.saxutils import escape

from cwcf.export.flowchart.chart import Box
from cwcf.export.flowchart.fonts import printable
from cwcf.export.flowchart.pages import MARGIN
from cwcf.export.flowchart.shapes import DASH, Arrow, Frame, Page, Point, Shape, Text

# Text is measured in the first, and the others are narrower.
FAMILIES = "DejaVu Sans, Arial, Helvetica, sans-serif"


def as_svg(pages: list[Page], title: str) -> bytes:
    width = max(page.size[0] for page in pages)
    tops = [0.0, *accumulate(page.size[1] for page in pages[:-1])]
    height = tops[-1] + pages[-1].bottom * pages[-1].scale + MARGIN
    parts = {box: at for at, box in enumerate((box for page in pages for box in page.parts), 1)}
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}pt" height="{height:.0f}pt"'
        f' viewBox="0 0 {width:.0f} {height:.0f}" font-family="{FAMILIES}"'
        ' text-rendering="geometricPrecision">',
        f"<title>{escape(printable(title))}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    for number, page in enumerate(pages):
        lines.append(f'<g transform="translate(0 {tops[number]:.2f}) scale({page.scale:.4f})">')
        if number:
            lines.append(f'<path d="M0 0H{width / page.scale:.0f}" stroke="#999"/>')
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
            f' stroke-width="0.8"{dashes}/>{head}'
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
