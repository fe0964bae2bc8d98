"""The evidence as plain text."""

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from cwcf.evidence.comparisons import COMPARED
from cwcf.evidence.differences import difference_tables
from cwcf.evidence.notes import AS_RECORDED
from cwcf.evidence.opening import Paragraph, opening
from cwcf.evidence.page_tables import Row, labels
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.evidence.rivals import OWN, PANEL
from cwcf.evidence.subgroups.tables import neglected_table, subgroup_tables
from cwcf.runtime.model import Model

WIDTH, MOST_ANSWERS, MOST_NAMED = 100, 12, 15
WORDS_WIDTH, FIGURE_WIDTH = 24, 16  # of a table's columns


def as_text(found: dict[str, Any], model: Model) -> str:
    """Returns the text that `print(evidence)` shows, from `Evidence.to_dict()`."""
    paragraphs = opening(found, model)
    paragraphs.pop("The alternatives", None)  # their table follows
    paragraphs.pop("The promise", None)
    tables = [neglected_table(found["neglected"])] * (len(found["neglected"]) > 1)
    tables += subgroup_tables(found) + difference_tables(found, labels(model.wording))
    means = [f"{'rows':12}{found['rows']}"] + [
        f"{name:12}{_number(found[name], '.4f'):<12}{_interval(interval, '.4f')}".rstrip()
        for name, interval in found["intervals"].items()
        if name != "total_cost" or found["error_cost_source"]
    ]
    means += [f"{'auc':12}{_number(found['auc'], '.4f')}"] * (found["auc"] is not None)
    parts = [
        "\n".join(_paragraph(title, own) for title, own in paragraphs.items()),
        "\n".join([f"{found['basis']}, with 95% intervals:", *means]),
        _classes(found),
        "\n".join(_promise(promise) for promise in found["promises"]),
        _rivals(found) if found["rivals"] else "",
        _as_recorded(found),
        *map(plain_table, tables),
        wrapped(" ".join(found["notes"])),
    ]
    return "\n\n".join(filter(None, parts))


def _paragraph(title: str, paragraph: Paragraph) -> str:
    points = (wrapped(f"  - {point}", "    ") for point in paragraph.points)
    return "\n".join([wrapped(f"{title}. {paragraph.text}", "  "), *points])


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def plain_table(table: Table) -> str:
    """Renders a page's table as text. Long cells wrap, and an interval goes under its figure."""
    words = [0, *filter(table.is_prose, range(len(table.header)))]

    def lines_of(cell: Cell | str, place: int) -> list[str]:
        cell = cell if isinstance(cell, Cell) else Cell(cell)
        width = WORDS_WIDTH if place in words else FIGURE_WIDTH
        return textwrap.wrap(cell.text, width, break_long_words=False) + [cell.note] * bool(
            cell.note
        )

    lines: list[Sequence[str]] = []
    for row in [Row(table.header), *table.rows]:
        lines += zip_longest(*map(lines_of, row, range(len(row))), fillvalue="")
    return f"{wrapped(f'{table.title}. {table.caption}')}\n{aligned(lines, words)}"


def aligned(rows: Sequence[Sequence[str]], prose: Sequence[int] = (0,)) -> str:
    """Returns a table as text, with figures aligned right and the `prose` columns left."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, place: int) -> str:
        gap = " " * (widths[place] - _width(cell))
        return cell + gap if place in prose else gap + cell

    lines = ["  ".join(map(padded, row, range(len(row)))) for row in rows]
    return "\n".join(line.rstrip() for line in lines)


def _width(text: str) -> int:
    """Returns a text's width in a terminal, where an East Asian letter takes two columns."""
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def _number(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else f"{value:{form}}"


def _interval(interval: list[float] | None, form: str = ".3f") -> str:
    return "" if interval is None else f"[{interval[0]:{form}}, {interval[1]:{form}}]"


def _classes(found: dict[str, Any]) -> str:
    if found["confusion"] is None:
        return ""
    answers = list(next(iter(found["confusion"].values())))
    shown = answers if len(answers) <= MOST_ANSWERS else []
    rows = [["true class", "rows", "recall", "", "precision", "answered:" * bool(shown), *shown]]
    for label, own in found["classes"].items():
        shares = (
            _number(own["recall"]),
            _interval(own["recall_interval"]),
            _number(own["precision"]),
        )
        counts = [str(found["confusion"][label][answer]) for answer in shown]
        rows.append([label, str(own["rows"]), *shares, "", *counts])
    return aligned(rows)


def _promise(promise: dict[str, Any]) -> str:
    measure = "a recall" if promise["measure"] == "recall" else "an agreement"
    return (
        f"Promised for {promise['classes']}: {measure} of {promise['min_recall']:g}. Here"
        f" {_number(promise['recall'])} {_interval(promise['recall_interval'])}, with"
        f" {promise['misses']} of {promise['rows']} missed."
    )


def _as_recorded(found: dict[str, Any]) -> str:
    if not (own := found["as_recorded"]):
        return ""
    name = "total_cost" if found["error_cost_source"] else "accuracy"
    form = ".2f" if name == "total_cost" else ".3f"
    figure = f"{_number(own[name], form)} {_interval(own['intervals'][name], form)}"
    heading = f"{AS_RECORDED.capitalize()}, its {name.replace('_', ' ')} is {figure}"
    if not own["rivals"]:
        return wrapped(f"{heading}, and it spends {own['spent']:.2f}.")
    return f"{heading}:\n{_comparison(found | own)}"


def _comparison(found: dict[str, Any]) -> str:
    shares = "accuracy", "brier"
    means: list[str] = [name for name in (*shares, "spent", "waits") if name in found]
    quality = "brier" if "brier" in found else "accuracy"
    gaps = {
        "spent_difference": ("spent - rival's", 2),
        f"{quality}_difference": (f"{quality} - rival's", 3),
    }
    if found["error_cost_source"]:
        means, gaps = [*means, "total_cost"], {"difference": ("model - rival", 2)}
    promised = [f"{promise['measure']} of {promise['classes']}" for promise in found["promises"]]
    heads = [head for title, _ in gaps.values() for head in (title, "")]
    rows = [["", *promised, *means, *heads, ""]]
    for name, own in ({OWN: found} | found["rivals"]).items():
        cells = [_number(promise["recall"]) for promise in own["promises"]]
        cells += [_number(own[key], ".3f" if key in shares else ".2f") for key in means]
        for key, (_, digits) in gaps.items() if name != OWN else ():
            form = f"+z.{digits}f"
            cells += [_number(own[key], form), _interval(own[f"{key}_interval"], form)]
        rows.append([name, *cells, *[""] * len(heads) * (name == OWN), own.get("verdict", "")])
    last = len(rows[0]) - 1
    return aligned(rows, prose=(0, last, *range(last - 1, last - len(heads), -2)))


def _rivals(found: dict[str, Any]) -> str:
    lines = [_comparison(found), *_recalls(found)]
    for name in (rival for rival in (PANEL, COMPARED) if rival in found["rivals"]):
        bought = found["rivals"][name]["bought"]
        more = f" and {len(bought) - MOST_NAMED} more" * (len(bought) > MOST_NAMED)
        listed = ", ".join(bought[:MOST_NAMED]) or "nothing"
        lines.append(f"In most rows, {'the ' * (name == PANEL)}{name} buys {listed}{more}.")
    return "\n".join(lines)


def _recalls(found: dict[str, Any]) -> list[str]:
    """Returns the lines of a table of each policy's recall by class, or none for many classes."""
    if len(found["classes"]) > MOST_ANSWERS:
        return []
    rows = [["Recall of", *found["classes"]]]
    for name, own in ({OWN: found} | found["rivals"]).items():
        rows.append([f"  {name}", *(_number(label["recall"]) for label in own["classes"].values())])
    return ["", aligned(rows), ""]
