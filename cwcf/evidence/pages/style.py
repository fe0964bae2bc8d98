"""How figures look: each method has one colour and marker everywhere."""

import base64
import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

# Okabe and Ito's colours, which the colour-blind can tell apart, and two greys.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
BLACK, GREY = "#222222", "#8a8a8a"
SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.markersize": 5,
    "svg.hashsalt": "cwcf",  # equal inputs give equal bytes
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "axes.formatter.useoffset": False,
}


@contextmanager
def styled(selectable_text: bool = False) -> Iterator[None]:
    """Applies the figures' style.

    With `selectable_text`, an SVG keeps its words as text, so that the browser can draw any script.
    """
    settings = SETTINGS | ({"svg.fonttype": "none"} if selectable_text else {})
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(titles: list[str], height: float = 2.8, most: int = 3) -> tuple[Canvas, list[Axes]]:
    columns = min(2 if len(titles) == 4 else most, most, len(titles))
    rows = math.ceil(len(titles) / columns)
    canvas = Canvas(((5.5, 8.5, 10.5)[columns - 1], rows * height + 0.5), layout="constrained")
    axes = [
        canvas.add_subplot(rows, columns, place + 1, title=title)
        for place, title in enumerate(titles)
    ]
    return canvas, axes


def add_legend(canvas: Canvas) -> None:
    entries = {
        label: handle
        for axes in canvas.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        canvas.legend(
            entries.values(),
            entries,
            loc="outside lower center",
            ncols=int(canvas.get_figwidth() // 2),
        )


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    title: str
    caption: str
    canvas: Canvas | None  # None if its runs are absent
    kind: str = "figure"

    def render(self, form: str) -> bytes:
        assert self.canvas is not None
        out = io.BytesIO()
        undated = {"Date": None, "Creator": None} if form == "svg" else {"CreationDate": None}
        self.canvas.savefig(out, format=form, metadata=undated)
        self.canvas.set_layout_engine("none")  # keep this layout for any later format
        return out.getvalue()

    @cached_property
    def svg(self) -> bytes:
        return re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", b" ", self.render("svg"))  # XML bars these

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()
