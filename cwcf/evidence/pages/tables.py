"""Tables, and their CSV, Markdown and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from dataclasses import dataclass

from cwcf.files.spreadsheet import inert

LETTERS_ACROSS_A4, CELL_PADDING = 110, 1  # in letters of the size that tables are printed in
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "\n": " ",
}


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # an interval, set smaller
    style: str = ""
    link: str = ""  # on the page, to the element with this id
    anchor: str = ""  # its own id there
    mark: str = ""  # a word of judgement, set below the note

    def __str__(self) -> str:
        return " ".join(filter(None, [self.text, self.note, self.mark]))


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    caption: str
    header: list[str]
    rows: list[list[Cell | str]]
    kind: str = "table"

    def is_prose(self, column: int) -> bool:
        return any(getattr(row[column], "style", "") in ("prose", "words") for row in self.rows)

    @property
    def is_vast(self) -> bool:
        """Whether it is too wide for a sheet of A4, unless words were broken."""
        widths = (
            max(len(word) for cell in column for word in re.split("[ _]", cell)) + CELL_PADDING
            for column in zip(*self._lines(), strict=True)
        )
        return sum(widths) > LETTERS_ACROSS_A4

    def _lines(self) -> list[list[str]]:
        return [self.header, *([str(cell) for cell in row] for row in self.rows)]

    def csv(self) -> str:
        """Returns the table as CSV.

        Intervals get their own columns, so that numbers stay numbers.
        """
        split = [
            any(getattr(row[place], "note", "") for row in self.rows)
            for place in range(len(self.header))
        ]
        header: list[Cell | str] = [Cell(name, f"{name}: interval") for name in self.header]
        out = io.StringIO()
        for row in [header, *self.rows]:
            cells = [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]
            texts = [
                text
                for cell, both in zip(cells, split, strict=True)
                for text in (cell.text, cell.note)[: 1 + both]
            ]
            csv.writer(out, lineterminator="\n").writerow(map(inert, texts))
        return out.getvalue()

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(
                r"([\\`*<>|&$~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[])",
                r"\\\1",
                " ".join(text.split()),
            )

        header, *rows = (f"| {' | '.join(map(escape, line))} |" for line in self._lines())
        rule = "|---" * len(self.header) + "|"
        return "\n".join(
            [f"**{escape(self.title)}.** {escape(self.caption)}", "", header, rule, *rows, ""]
        )

    def latex(self) -> str:
        def escape(text: str) -> str:
            return text.translate(str.maketrans(LATEX))

        header, *rows = (" & ".join(map(escape, line)) + r" \\" for line in self._lines())
        lines = [
            r"\begin{table}",
            rf"\caption{{{escape(self.title)}. {escape(self.caption)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *[r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""],
        ]
        return "\n".join(lines)
