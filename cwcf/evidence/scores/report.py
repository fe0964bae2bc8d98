"""The evidence for a score in sentences and tables, from `ScoreEvidence.to_dict()`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cwcf.evidence.notes import AS_RECORDED
from cwcf.evidence.opening import Paragraph, spending
from cwcf.evidence.page_tables import NO_FIGURE, Row, money, share, signed, with_interval
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.evidence.rivals import EVERYTHING, FINAL, OWN, PANEL
from cwcf.evidence.text import plain_table, wrapped

Found = dict[str, Any]


def number(value: float | None) -> str:
    """Formats about three significant digits, as a score may be a probability or a house price."""
    if value is None:
        return NO_FIGURE
    return f"{value:z,.0f}" if abs(value) >= 99.95 or not value else f"{value:z#.3g}".rstrip(".")


FORMS: dict[str, tuple[str, Callable[[float], str]]] = {
    "total_cost": ("total cost", money),
    "spent": ("spent", money),
    "waits": ("waits", money),
    "error": ("error", number),
    "r2": ("R\u00b2", "{:z.3f}".format),
    "coverage": ("coverage", share),
}


def opening(found: Found, source: str | None = None) -> dict[str, Paragraph]:
    """Returns what was found, as paragraphs by their titles."""
    where = found["basis"] + (f" of {Path(source).name}" if source else "")
    if not found["supported"]:
        return {"The result": Paragraph([f"{where}, the records cannot support a figure."])}
    explained = "" if found["r2"] is None else f", and R\u00b2 is {found['r2']:z.3f}"
    total = (
        "" if found["total_cost"] is None else f" The total cost is {money(found['total_cost'])}."
    )
    paragraphs = {
        "Spending": " ".join(spending(found)) if found["today"] else "",
        "The result": f"{where}, the model spends {money(found['spent'])} a case. Its root mean"
        f" squared error is {number(found['error'])}{explained}.{total}",
        "The intervals": f"Its {100 * found['stated_coverage']:g}% intervals are"
        f" {number(found['width'])} wide on average, and hold the true score for"
        f" {share(found['coverage'])} of the cases.",
    }
    if found["coverage"] is None:
        del paragraphs["The intervals"]
    if (ends := found["intervals"]["coverage"]) and ends[1] < found["stated_coverage"]:
        paragraphs["The intervals"] += " That is clearly too few: fit again on rows like these."
    if recorded := found["as_recorded"]:
        paragraphs["Missing tests"] = (
            f"{AS_RECORDED.capitalize()}, it spends {money(recorded['spent'])} for an error of"
            f" {number(recorded['error'])}."
        )
    rivals = [
        f"{name if '.' in name else name.capitalize()} spends {money(own['spent'])} for an error of"
        f" {number(own['error'])}."
        for name in dict.fromkeys([found["today"], FINAL, PANEL, EVERYTHING])
        if (own := found["rivals"].get(name)) and own["supported"]
    ]
    paragraphs |= {"The alternatives": " ".join(rivals), "The promise": " ".join(found["promises"])}
    return {title: Paragraph([text]) for title, text in paragraphs.items() if text}


def _cells(own: Found, keys: list[str]) -> Row:
    return [with_interval(own[key], own["intervals"][key], FORMS[key][1]) for key in keys]


def _keys(found: Found) -> list[str]:
    keys = [*["total_cost"] * bool(found["error_cost_source"]), "spent", "waits", "error", "r2"]
    return [key for key in keys if key in found]


def comparison_table(found: Found) -> Table:
    keys, has_total = _keys(found), bool(found["error_cost_source"])
    gap, form = ("difference", signed) if has_total else ("error_difference", number)
    rows: list[Row] = [[OWN, *_cells(found, keys), *["", ""] * bool(found["rivals"])]]
    for name, own in found["rivals"].items():
        difference = with_interval(own[gap], own[f"{gap}_interval"], form)
        rows.append([name, *_cells(own, keys), difference, Cell(own["verdict"], style="prose")])
    header = ["", *(FORMS[key][0] for key in keys)]
    header += [f"{'total cost' if has_total else 'error'}, model minus rival", ""] * bool(
        found["rivals"]
    )
    caption = "Means for one case, with 95% intervals. The error is the root mean squared error."
    if panel := found["rivals"].get(PANEL):
        caption += f" The best fixed panel is {', '.join(panel['bought']) or 'empty'}."
    return Table("comparison", "The model and its rivals", caption, header, rows)


def coverage_table(found: Found) -> Table:
    rows: list[Row] = [
        [
            " to ".join(dict.fromkeys(money(own[end]) for end in ("least", "most"))),
            f"{own['rows']:,}",
            number(own["error"]),
            number(own["width"]),
            with_interval(own["coverage"], own["interval"], share),
        ]
        for own in found["by_spending"]
    ]
    caption = (
        f"The stated intervals should hold the true score for {100 * found['stated_coverage']:g}%"
        " of the cases, whether they stop early or late."
    )
    header = ["spent", "rows", "error", "mean width", "coverage"]
    return Table("coverage", "Coverage, by what a case spent", caption, header, rows)


def subgroup_tables(found: Found, fewest_people: int = 0) -> list[Table]:
    """Returns a table for each column of subgroups.

    A subgroup with under `fewest_people` is left out, as its figures could identify them.
    """
    keys, tables = [*_keys(found), "coverage"], list[Table]()
    for column, subgroups in (found["sites"] | found["by"]).items():
        rows: list[Row] = [
            [value + " (small)" * own["small"], f"{own['rows']:,}", *_cells(own, keys)]
            for value, own in subgroups.items()
            if own["people"] >= fewest_people
        ]
        header = [column, "rows", *(FORMS[key][0] for key in keys)]
        caption = "The model's figures in each subgroup, with 95% intervals."
        tables.append(Table(f"by_{len(tables)}", f"By {column}", caption, header, rows))
    return tables


def tables(found: Found) -> list[Table]:
    every = [comparison_table(found), coverage_table(found), *subgroup_tables(found)]
    return [table for table in every if table.rows]


def as_text(found: Found) -> str:
    paragraphs = (wrapped(f"{title}. {own.text}", "  ") for title, own in opening(found).items())
    parts = [
        "\n".join(paragraphs),
        *map(plain_table, tables(found)),
        wrapped(" ".join(found["notes"])),
    ]
    return "\n\n".join(filter(None, parts))
