"""The fonts of a flowchart, and text measured and wrapped in them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont

from cwcf.errors import InputError
from cwcf.export.flowchart.direction import CLOSE, OPEN, closed_on_each, with_words_isolated

DEJAVU = Path(matplotlib.get_data_path(), "fonts", "ttf")
USUAL = {False: DEJAVU / "DejaVuSans.ttf", True: DEJAVU / "DejaVuSans-Bold.ttf"}  # by boldness
UNKNOWN_WIDTH, EMOJI_WIDTH = 1.05, 1.3  # in ems, for letters that an SVG's viewer must supply


@cache
def widths(path: Path) -> dict[str, float]:
    """Returns each character's width in ems, or nothing if the file is not an outline font."""
    try:
        with TTFont(path, fontNumber=0, lazy=True) as font:
            if "glyf" not in font and "CFF " not in font:
                return {}
            metrics, em = font["hmtx"], font["head"].unitsPerEm
            return {chr(code): metrics[name][0] / em for code, name in font.getBestCmap().items()}
    except Exception:  # a damaged font fails in any number of ways
        return {}


def printable(text: str) -> str:
    """Returns the text on one line, replacing the characters that no font or XML file can hold."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    text = with_words_isolated(text)
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def fallbacks_for(text: str, given: Sequence[str]) -> list[Path]:
    """Returns fonts for the letters that DejaVu lacks: from those `given`, or installed ones."""
    for path in given:
        if not widths(Path(path)):
            raise InputError(
                f"{path} is not a font that can be read. Give a .ttf, .otf or .ttc file."
            )
    usual = widths(USUAL[False]).keys() & widths(USUAL[True]).keys()
    lacking = {letter for letter in set(text) - usual if unicodedata.category(letter) != "Cf"}
    found, candidates = [], _candidates(given)
    while lacking and (font := next(candidates, None)):
        if lacking & widths(font).keys():
            found.append(font)
            lacking -= widths(font).keys()
    if lacking:
        letters = ", ".join(f"{letter} (U+{ord(letter):04X})" for letter in sorted(lacking)[:5])
        raise InputError(
            f"No installed font has {letters}, so a PDF would show empty boxes. Give a font that"
            " does with --font FILE, or export .svg, which uses the fonts of whoever opens it."
        )
    return found


def _candidates(given: Sequence[str]) -> Iterator[Path]:
    yield from [*map(Path, given), USUAL[False]]
    from matplotlib.font_manager import findSystemFonts  # slow, and seldom needed

    def plain_first(path: Path) -> tuple[bool, bool, Path]:
        styled = re.search("bold|italic|oblique|light|thin|black|serif|mono", path.name, re.I)
        return bool(re.search("last.?resort", path.name, re.I)), bool(styled), path

    installed = sorted(map(Path, findSystemFonts()), key=plain_first)
    # A last-resort font is all boxes.
    yield from (path for path in installed if not plain_first(path)[0])


class Ruler:
    """Measures and wraps text in the flowchart's fonts."""

    def __init__(self, fallbacks: Sequence[Path] = ()) -> None:
        self.widths = {
            bold: {k: v for path in [*fallbacks[::-1], usual] for k, v in widths(path).items()}
            | {OPEN: 0.0, CLOSE: 0.0}
            for bold, usual in USUAL.items()
        }

    def width(self, text: str, size: float, bold: bool = False) -> float:
        known = self.widths[bold]
        return size * sum(
            known.get(letter, EMOJI_WIDTH if letter > "\uffff" else UNKNOWN_WIDTH)
            for letter in text
        )

    def wrap(self, text: str, room: float, size: float, bold: bool = False) -> list[str]:
        """Breaks the text into lines no wider than `room`."""
        lines: list[str] = []
        for word in printable(text).split():
            for at, piece in enumerate(self._pieces(word, room / size, bold)):
                longer = lines and f"{lines[-1]}{'' if at else ' '}{piece}"
                if longer and self.width(longer, size, bold) <= room:
                    lines[-1] = longer
                else:
                    lines.append(piece)
        return closed_on_each(lines)

    def _pieces(self, word: str, ems: float, bold: bool) -> Iterator[str]:
        """Splits a word wider than `ems` after its punctuation, or else between letters."""
        if self.width(word, 1, bold) <= ems:
            yield word
            return
        for part in re.split(r"(?<=[_/.,-])(?=\D)", word):
            if self.width(part, 1, bold) <= ems:
                yield part
                continue
            start = 0
            for at, letter in enumerate(part[1:], 1):
                if not unicodedata.category(letter).startswith("M"):  # a mark stays on its letter
                    yield part[start:at]
                    start = at
            yield part[start:]
