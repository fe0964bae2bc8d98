"""The trade-off curve of `cwcf tradeoff`: spending against accuracy, total cost and recall.

Each point comes with the command-line flags that give its model.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from cwcf.core.rows import Rows
from cwcf.evidence import page_tables as tables
from cwcf.evidence.gathering import on_new_rows
from cwcf.evidence.intervals import Interval
from cwcf.evidence.page_figures import marks
from cwcf.evidence.pages.style import BLUE, Figure, add_legend, panels, styled
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.evidence.pages.templating import render
from cwcf.evidence.questions import Questions
from cwcf.evidence.rivals import FINAL, OWN
from cwcf.evidence.scores.report import number
from cwcf.runtime.model import Model
from cwcf.runtime.totals import about_totals, error_cost_source, has_total_cost

FORMS = {"spent": tables.money, "total_cost": tables.money, "error": number, "brier": number}
MOST_DRAWN = 7  # classes
Point = dict[str, Any]  # `name`, `flags`, and (value, interval) by figure in `figures`


def curve(
    model: Model,
    rows: Rows,
    remade: Iterable[tuple[str, Model, Rows]],
    questions: Questions,
    train: Rows | None,
) -> list[Point]:
    """Returns the points of the curve that trades spending against mistakes.

    They are the model itself, the practices that it is compared with, and then the same method
    planned for other terms, such as another budget. For each of those, `remade` gives the
    command-line flags that set its terms, the resulting model, and the rows as that model encodes
    them. Every total cost is counted at the original model's error costs.
    """
    needs_rivals = questions.comparisons.panel is not None
    evidence = on_new_rows(model, rows, questions, train, needs_rivals)
    outcomes = {
        name: evidence.outcomes[name]
        for name in (OWN, FINAL, *questions.comparisons.names)
        if name in evidence.outcomes
    }
    marked = list(outcomes)
    for flags, other, own_rows in remade:
        outcomes[flags] = other.replay(own_rows.x).with_final_answers(own_rows)
    found = replace(evidence, outcomes=outcomes).figures()
    return [
        {"name": name, "flags": "", "figures": _figures(own, model)}
        if name in marked
        else {"name": "", "flags": name, "figures": _figures(own, model)}
        for name, own in ({OWN: found} | found["rivals"]).items()
    ]


def _figures(found: dict[str, Any], model: Model) -> dict[str, tuple[float | None, Interval]]:
    total = ["total_cost"] * has_total_cost(model)
    quality = "accuracy", "brier", "error", "agreement"
    names = [name for name in ("spent", *total, *quality) if name in found]
    return {name: (found[name], found["intervals"][name]) for name in names} | {
        f"recall_{label}": (own["recall"], own["recall_interval"])
        for label, own in found.get("classes", {}).items()
    }


def as_frame(points: list[Point]) -> pd.DataFrame:
    """Returns a row for each point. The columns FIGURE_low and FIGURE_high hold 95% intervals."""
    rows = []
    for point in points:
        rows.append({"point": point["name"], "flags": point["flags"]})
        for name, (value, ends) in point["figures"].items():
            low, high = ends or (None, None)
            rows[-1] |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(rows)


def as_table(points: list[Point], model: Model) -> Table:
    rows: list[list[Cell | str]] = [
        [
            point["name"] or point["flags"],
            *(
                tables.with_interval(value, ends, FORMS.get(name, tables.share))
                for name, (value, ends) in point["figures"].items()
            ),
        ]
        for point in points
    ]
    sentences = ["Means for one case, with 95% intervals.", *about_totals(model)]
    if has_total_cost(model):
        sentences.append("Total cost is always counted at this model's error costs.")
    sentences.append(
        "To get a point's model, give its flags to any command, with --training for a frozen model."
    )
    if model.promises:
        sentences.append("Under other terms it keeps no promise.")
    if any(point["figures"]["spent"][0] is None for point in points):
        sentences.append("A dash is a point that orders tests which too few of these rows have.")
    caption = " ".join(sentences)
    header = ["point", *map(_title, points[0]["figures"])]
    return Table("points", "The points", caption, header, rows)


def _title(figure: str) -> str:
    return (
        figure.replace("recall_", "recall of ", 1)
        if "recall_" in figure
        else figure.replace("_", " ")
    )


def _figure(points: list[Point]) -> Figure:
    shown = list(points[0]["figures"])[1 : 3 + MOST_DRAWN]
    canvas, axes = panels(list(map(_title, shown)), 2.8)
    table = as_frame(points).dropna(subset="spent")
    table = table.astype(dict.fromkeys(table.columns[2:], float))
    others, marked = (
        table[table["flags"] != ""],
        marks([own["name"] for own in points if own["name"]]),
    )
    for panel, name in zip(axes, shown, strict=True):
        # No line joins the points: there may be no model between two of them.
        panel.vlines(
            others["spent"], others[f"{name}_low"], others[f"{name}_high"], BLUE, alpha=0.4
        )
        panel.plot(others["spent"], others[name], "o", color=BLUE, ms=4, label="at other terms")
        for _, own in table[table["point"] != ""].iterrows():
            colour, marker = marked[own["point"]]
            size = 13 if marker == "*" else 8
            panel.vlines(own["spent"], own[f"{name}_low"], own[f"{name}_high"], colour)
            panel.plot(own["spent"], own[name], marker, color=colour, ms=size, label=own["point"])
        panel.set_xlabel("mean spending on a case")
    add_legend(canvas)
    caption = "Each dot is this model, remade for other terms. Bars are 95% intervals."
    return Figure("curve", "What spending buys", caption, canvas)


def _opening(points: list[Point]) -> str:
    """Returns a sentence on the named points, and on those that spend the least and the most."""
    known = [point for point in points if point["figures"]["spent"][0] is not None]
    named = {point["name"]: point for point in known if point["name"]}
    if others := [point for point in known if point["flags"]]:
        others.sort(key=lambda point: point["figures"]["spent"][0])
        named |= {"the cheapest point": others[0], "the dearest point": others[-1]}

    def described(name: str, figures: dict[str, Any]) -> str:
        spends = f"{name} spends {tables.money(figures['spent'][0])}"
        if "error" in figures:
            return f"{spends}, with an error of {number(figures['error'][0])}"
        return f"{spends} and is right in {tables.share(figures['accuracy'][0])} of cases"

    parts = [described(name, point["figures"]) for name, point in named.items()]
    return f"On average for a case, {'; '.join(parts)}." * bool(parts)


def as_page(points: list[Point], model: Model) -> str:
    with styled(selectable_text=True):
        items = [_figure(points), as_table(points, model)]
        if source := error_cost_source(model):
            items.append(tables.error_cost_table(model.terms, model.wording, source == "default"))
        items.append(tables.price_table(model.terms, model.wording))
        return render(
            "cwcf.evidence", "curve.html", about=model.about, opening=_opening(points), items=items
        )
