"""The subgroups' figures as tables, for the text and the page. `found` is `Evidence.to_dict()`."""

from typing import Any

from cwcf.core.rounding import FEW_ROWS
from cwcf.evidence.page_tables import Row, money, share, signed, with_interval
from cwcf.evidence.pages.tables import Cell, Table

SMALL = 30  # effective rows: with fewer, the interval of a share can be over 30 points wide
MOST_CLASSES = 6  # that get a column each


def subgroup_tables(found: dict[str, Any], private: bool = False) -> list[Table]:
    """Returns a table for each column of `by`, and one for the sites.

    If `private`, a subgroup of fewer than five people is left out, since its figures could reveal
    their outcomes.
    """
    titles = {name: f"By {name}" for name in [*found["by"], *found["sites"]]}
    if found["refitted"]:
        titles |= {name: f"By {name}, each judged by a fit to others" for name in found["sites"]}
    columns = found["by"] | found["sites"]
    return [
        _table(f"by-{number}", titles[name], subgroups, found, private)
        for number, (name, subgroups) in enumerate(columns.items(), 1)
    ]


def _table(
    name: str, title: str, subgroups: dict[str, Any], found: dict[str, Any], private: bool
) -> Table:
    shown = [own for own in subgroups.values() if not private or own["people"] >= FEW_ROWS]
    classes = list(found["classes"]) if len(found["classes"]) <= MOST_CLASSES else []
    has_total, today = bool(found["error_cost_source"]), found["today"]
    gap, measure = ("difference", "total cost") if has_total else ("spent_difference", "spending")
    means = [key for key in ("spent", "waits", *["total_cost"] * has_total) if key in found]
    rows: list[Row] = []
    for own in shown:
        row: Row = [own["description"], Cell(f"{own['rows']:,}", "small group" * own["small"])]
        row += [_recall(own["classes"][label]) for label in classes]
        row.append(with_interval(own["accuracy"], own["intervals"]["accuracy"], share))
        row += [with_interval(own[key], own["intervals"][key], money) for key in means]
        if today:
            rival = own["rivals"][today]
            row.append(with_interval(rival[gap], rival[f"{gap}_interval"], signed))
        rows.append(row)
    header = ["", "cases", *(f"recall of {label}" for label in classes), "accuracy"]
    header += [key.replace("_", " ") for key in means]
    header += [f"{measure} minus that of {today}"] * bool(today)
    caption = "This model's figures for one case, with 95% intervals."
    caption += " In parentheses: how many cases have that class." * bool(classes)
    if any(own["small"] for own in shown):
        caption += f" A small group has under {SMALL} independent cases, and tells little."
    if withheld := len(subgroups) - len(shown):
        caption += f" Left out, as each has fewer than five people: {withheld} of the groups."
    return Table(name, title, caption, header, rows or [["(none)", *[""] * (len(header) - 1)]])


def _recall(figures: dict[str, Any]) -> Cell:
    cell = with_interval(figures["recall"], figures["recall_interval"], share)
    return Cell(f"{cell.text} ({figures['rows']:,})", cell.note)


def neglected_table(findings: list[dict[str, Any]]) -> Table:
    rows: list[Row] = [
        [
            own["description"],
            own["class"],
            Cell(share(own["recall"]), f"of {own['rows']:,} cases"),
            Cell(share(own["recall_elsewhere"]), f"of {own['rows_elsewhere']:,} cases"),
        ]
        for own in findings
    ]
    caption = (
        "Every column of few values was searched, the cheapest being listed first. If no group"
        " were missed more often, chance would put one here in at most one table in ten. A"
        " finding says where the misses fall, and not why."
    )
    header = ["where", "class", "recall there", "recall elsewhere"]
    return Table("neglected", "Where a class is missed more often", caption, header, rows)
