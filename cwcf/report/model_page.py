"""One page on one model, for whoever decides whether to use it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from cwcf.problem.terms import Terms
from cwcf.report import plots
from cwcf.report.cases import cases_table
from cwcf.report.pages import render
from cwcf.report.style import BLUE, GREY, RED, Figure, add_legend, panels, styled
from cwcf.report.tables import Cell, Table


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def comparison_table(extremes: pd.DataFrame) -> Table:
    rows: list[list[Cell | str]] = [
        [
            str(name),
            share(row["accuracy"]),
            *(f"{row[key]:,.2f}" for key in ("spent", "features", "total_cost")),
        ]
        for name, row in extremes.iterrows()
    ]
    caption = (
        "Means for one case. Total cost is spending plus the cost of mistakes. All three answer"
        " with this model's predictor."
    )
    return Table(
        "comparison",
        "Against the alternatives",
        caption,
        ["", "accuracy", "spent", "features", "total cost"],
        rows,
    )


def tradeoff_figure(tradeoff: pd.DataFrame, extremes: pd.DataFrame) -> Figure:
    canvas, axes = panels(["Accuracy", "Total cost"], 3)
    # Far out, its marker would squeeze the whole curve into a corner.
    everything = extremes.iloc[1]
    far = everything["spent"] > 5 * tradeoff["spent"].max() > 0
    if far:
        axes[0].axhline(everything["accuracy"], color=GREY, ls="--", label=everything.name)
    for panel, metric in zip(axes, ["accuracy", "total_cost"], strict=True):
        panel.plot(
            tradeoff["spent"],
            tradeoff[metric],
            "o-",
            color=BLUE,
            ms=4,
            label="at other error costs",
        )
        for (name, row), colour, marker in zip(
            extremes.iterrows(), [RED, GREY, GREY], "*sv", strict=True
        ):
            if far and name == everything.name:
                continue
            panel.plot(
                row["spent"],
                row[metric],
                marker,
                color=colour,
                ms=13 if marker == "*" else 7,
                label=name,
            )
        panel.set_xlabel("mean spending")
    add_legend(canvas)
    low, high = tradeoff["error_cost"].iloc[[0, -1]]
    caption = (
        f"The same model, told that a mistake costs from {low:,.5g} to {high:,.5g}. Total cost is"
        " always counted at its own terms."
    )
    if far:
        caption += f" Buying everything spends {everything['spent']:,.2f}, off the scale."
    return Figure("tradeoff", "What spending buys", caption, canvas)


def purchases_figure(purchases: dict[str, Any], histogram: list[int]) -> Figure:
    canvas, (steps, counts) = panels(
        ["Per cent of cases, by feature and step", "Features a case"], 3.4
    )
    plots.draw_purchases(steps, purchases)
    plots.draw_histogram(counts, histogram)
    return Figure(
        "purchases", "What gets bought, and when", "The features bought most often.", canvas
    )


def confusion_table(confusion: pd.DataFrame, per_class: dict[str, dict[str, Any]]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            label,
            *(
                Cell(f"{count:,}", style="clear" * (place == row))
                for place, count in enumerate(counts)
            ),
            share(own["recall"]),
        ]
        for row, ((label, own), counts) in enumerate(
            zip(per_class.items(), confusion.to_numpy(), strict=True)
        )
    ]
    rows.append(["precision", *(share(own["precision"]) for own in per_class.values()), ""])
    header = ["true class", *(f"answered {label}" for label in per_class), "recall"]
    caption = (
        "Recall is the share of a class that is found; precision, the share of an answer that is"
        " right."
    )
    return Table("confusion", "Where it goes wrong", caption, header, rows)


def render_page(
    source: str,
    terms: Terms,
    extremes: pd.DataFrame,
    tradeoff: pd.DataFrame,
    confusion: pd.DataFrame,
    per_class: dict[str, dict[str, Any]],
    purchases: dict[str, Any],
    histogram: list[int],
    cases: list[dict[str, Any]],
) -> str:
    rows, (own, everything) = (
        int(confusion.to_numpy().sum()),
        (extremes.iloc[place] for place in (0, 1)),
    )
    low, high = binomtest(int(np.trace(confusion)), rows).proportion_ci(method="wilson")
    budget = (
        f", and no case may spend over {terms.budget:,.2f}" if np.isfinite(terms.budget) else ""
    )
    paragraphs = [
        (
            f"On the {rows:,} cases in {Path(source).name}, the model is right"
            f" {share(own['accuracy'])} of the time (95% interval {share(low)} to {share(high)})"
            f" and spends {own['spent']:,.2f} a case. Buying everything is right"
            f" {share(everything['accuracy'])} of the time and spends {everything['spent']:,.2f}."
        ),
        (
            f"A mistake is counted at {terms.mistake:,.2f} on average{budget}. If the model was"
            " fitted on these cases, the figures flatter it."
        ),
    ]
    with styled():
        items = [
            comparison_table(extremes),
            tradeoff_figure(tradeoff, extremes),
            purchases_figure(purchases, histogram),
            confusion_table(confusion, per_class),
            cases_table("cases", "Worked cases", cases),
        ]
        return render("model.html", paragraphs=paragraphs, items=items)
