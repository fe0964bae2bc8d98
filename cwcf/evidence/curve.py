"""Spending against accuracy, total cost and recall, with the flags that give each point."""

import shlex
from dataclasses import replace
from typing import Any

import pandas as pd

from cwcf.arrays import Array
from cwcf.evidence import page_tables as tables
from cwcf.evidence.gathering import on_new_rows
from cwcf.evidence.page import MARKS
from cwcf.evidence.rivals import COMPARED, FINAL, OWN
from cwcf.model.model import Model
from cwcf.model.new_terms import searched_anew
from cwcf.pages.style import BLUE, Figure, add_legend, panels, styled
from cwcf.pages.tables import Cell, Table
from cwcf.pages.templating import render
from cwcf.problem.evaluator import replay_rows
from cwcf.problem.rows import Rows
from cwcf.problem.stakes import as_stated

FACTORS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
MOST_DRAWN = 7  # classes
Point = dict[str, Any]  # `name`, `flags`, and (value, interval) by figure in `figures`


def curve(
    model: Model,
    rows: Rows,
    flexible: Model,
    flexible_rows: Rows,
    compared: Array | None,
    train: Rows | None,
) -> list[Point]:
    """The model as it is, today's practice, and then the points from the cheapest up.

    `flexible` is the model with what it takes to try other terms, and `flexible_rows` are the rows
    as it encodes them. Every total cost is counted at the model's own error costs.
    """
    evidence = on_new_rows(model, rows, compared, train, rivals=compared is not None)
    outcomes = {
        name: evidence.outcomes[name]
        for name in (OWN, FINAL, COMPARED)
        if name in evidence.outcomes
    }
    marked = list(outcomes)
    for factor in FACTORS:
        changes, flags = _point(model, factor)
        other = searched_anew(flexible, changes)
        outcomes[flags] = replay_rows(other.acting_policy, other.acting_terms, flexible_rows)
    found = replace(evidence, outcomes=outcomes).to_dict()
    return [
        {"name": name, "flags": "", "figures": _figures(own)}
        if name in marked
        else {"name": "", "flags": name, "figures": _figures(own)}
        for name, own in ({OWN: found} | found["rivals"]).items()
    ]


def _point(model: Model, factor: float) -> tuple[dict[str, Any], str]:
    """The arguments of `with_terms` for one point, and its flags."""
    if model.goal.mean_budget is not None:
        budget = float(f"{model.goal.mean_budget * factor**0.5:.3g}")
        return {"mean_budget": budget}, f"--mean-budget {budget:.12g}"
    # With only a budget, the model sits at the curve's top.
    factor /= FACTORS[-1] if model.goal.only_capped else 1
    cost = as_stated(model.terms.scaled(factor), model.schema, model.answers.tolist())
    if isinstance(cost, dict):
        return {"error_cost": cost}, f"--error-scale {factor:g}"
    typed = cost if isinstance(cost, str) else f"{cost:.6g}"
    cost = cost if isinstance(cost, str) else float(typed)
    return {"error_cost": cost}, f"--error-cost {shlex.quote(typed)}"


def _figures(found: dict[str, Any]) -> dict[str, tuple[float | None, list[float] | None]]:
    names = [name for name in ("spent", "total_cost", "accuracy", "agreement") if name in found]
    return {name: (found[name], found["intervals"][name]) for name in names} | {
        f"recall_{label}": (own["recall"], own["recall_interval"])
        for label, own in found["classes"].items()
    }


def as_frame(points: list[Point]) -> pd.DataFrame:
    """Each figure has its 95% interval in the columns FIGURE_low and FIGURE_high."""
    rows = []
    for point in points:
        rows.append({"point": point["name"], "flags": point["flags"]})
        for name, (value, ends) in point["figures"].items():
            low, high = ends or (None, None)
            rows[-1] |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(rows)


def as_table(points: list[Point]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            point["name"] or point["flags"],
            *(
                tables.with_interval(
                    value, ends, tables.money if name in ("spent", "total_cost") else tables.share
                )
                for name, (value, ends) in point["figures"].items()
            ),
        ]
        for point in points
    ]
    caption = (
        "Means for one case, with 95% intervals. Total cost is always counted at the model's own"
        " error costs. To get a point, give its flags to any command, with --training for a frozen"
        " model. Such a model keeps no promise."
    )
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
    line = table[table["flags"] != ""].sort_values("spent")
    for panel, name in zip(axes, shown, strict=True):
        ends = line[f"{name}_low"], line[f"{name}_high"]
        panel.fill_between(line["spent"], *ends, color=BLUE, alpha=0.15, lw=0)
        panel.plot(line["spent"], line[name], "o-", color=BLUE, ms=4, label="at other terms")
        for _, own in table[table["point"] != ""].iterrows():
            colour, marker = MARKS[own["point"]]
            size = 13 if marker == "*" else 8
            panel.vlines(own["spent"], own[f"{name}_low"], own[f"{name}_high"], colour)
            panel.plot(own["spent"], own[name], marker, color=colour, ms=size, label=own["point"])
        panel.set_xlabel("mean spending")
    add_legend(canvas)
    return Figure("curve", "What spending buys", "Bands and bars are 95% intervals.", canvas)


def as_page(points: list[Point], model: Model) -> str:
    with styled():
        items = [_figure(points), as_table(points)]
        return render("cwcf.evidence", "curve.html", about=model.about, items=items)
