"""A PDF's text as an eye finds it: by where each letter is drawn, not by its order in the file."""

import re
from itertools import groupby

import pypdfium2

LEFTWARDS = "[\u0590-\u08ff]"
# In points: between two rows, two words and two cells.
ROW_GAP, WORD_GAP, CELL_GAP = 4, 1.2, 7


def letters_on(page):
    """Each as (the height of its middle, its left edge, its right edge, itself)."""
    text = page.get_textpage()
    for at in range(text.count_chars()):
        if (letter := chr(pypdfium2.raw.FPDFText_GetUnicode(text, at))).strip():
            left, bottom, right, top = text.get_charbox(at, loose=True)
            yield -(bottom + top) / 2, left, right, letter


def as_read(drawn):
    """Text drawn from left to right, with each run of right-to-left words read from its right."""
    # PDFium reports a bracket near such words mirrored, whichever way its shape faces.
    drawn = re.sub(r"(?<= )\)([^ ]*)\(", r"(\1)", drawn)
    return re.sub(f"{LEFTWARDS}+(?: {LEFTWARDS}+)*", lambda run: run[0][::-1], drawn)


def rows_of(path):
    """Every page's rows from the top, each a list of its cells from the left."""
    for page in pypdfium2.PdfDocument(path):
        row, last, numbered = 0, None, []
        for middle, *rest in sorted(letters_on(page)):
            row += last is not None and middle - last > ROW_GAP
            numbered.append((row, *rest))
            last = middle
        for _, letters in groupby(sorted(numbered), lambda letter: letter[0]):
            drawn, edge = "", None
            for _, left, right, letter in letters:
                gap = 0 if edge is None else left - edge
                drawn += ("\t" if gap > CELL_GAP else " " * (gap > WORD_GAP)) + letter
                edge = right
            yield [as_read(cell) for cell in drawn.split("\t")]
