"""Names in right-to-left scripts, within sentences and tables that run from left to right.

Left alone, such a name draws the numbers and names beside it into its own direction. So each is
enclosed in Unicode's isolating marks. An SVG's viewer obeys them, and the PDF is drawn run by run.
"""

import re
from collections.abc import Iterator

from cwcf.plans.wording import Wording

OPEN, CLOSE = "\u2068", "\u2069"  # first strong isolate, and pop directional isolate
LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
ISOLATED = re.compile(f"({OPEN}[^{CLOSE}]*{CLOSE})")


def isolated(name: str) -> str:
    """Wraps a name in isolating marks if it has right-to-left letters."""
    # The name's own marks might be left open.
    name = re.sub("[\u202a-\u202e\u2066-\u2069]", "", name)
    return f"{OPEN}{name}{CLOSE}" if re.search(LETTER, name) else name


def with_words_isolated(text: str) -> str:
    """Isolates each run of right-to-left words that is not marked yet, taking it for one name."""
    parts = ISOLATED.split(text)
    words = re.compile(f"{LETTER}+(?:[ \u200c\u200d]{LETTER}+)*")
    parts[::2] = [words.sub(lambda found: isolated(found[0]), part) for part in parts[::2]]
    return "".join(parts)


def closed_on_each(lines: list[str]) -> list[str]:
    """Balances the marks on each wrapped line, where an isolated name runs over a line's end."""
    closed, is_open = [], False
    for line in lines:
        line = OPEN * is_open + line
        is_open = line.rfind(OPEN) > line.rfind(CLOSE)
        closed.append(line + CLOSE * is_open)
    return closed


def runs(line: str) -> Iterator[tuple[str, bool]]:
    """Yields a line's parts from left to right, unmarked, and whether each is right-to-left."""
    for place, part in enumerate(ISOLATED.split(line)):
        if part := part.strip(OPEN + CLOSE):
            first = re.search(r"[^\W\d_]", part)
            yield part, bool(place % 2 and first and re.match(LETTER, first[0]))


class PaperWording(Wording):
    """A wording that wraps right-to-left names in Unicode's isolating marks."""

    def name(self, feature: int) -> str:
        return isolated(super().name(feature))

    def answer(self, place: int) -> str:
        return isolated(super().answer(place))

    def value(self, feature: int, number: float) -> str:
        words = super().value(feature, number)
        return isolated(words) if self.choices(feature) else words
