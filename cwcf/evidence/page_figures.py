"""The figures of a model's page."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from cwcf.evidence.page_tables import money
from cwcf.evidence.pages.purchase_plots import draw_histogram, draw_purchases
from cwcf.evidence.pages.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    Figure,
    add_legend,
    panels,
)
from cwcf.plans.wording import listed

MARKS = {
    "this model": (RED, "*"),
    "your model on every row": (ORANGE, "X"),
    "best fixed panel": (GREEN, "D"),
    "your panel": (ORANGE, "P"),
    "buying everything": (GREY, "s"),
    "buying nothing": (GREY, "v"),
}
FAR = 5  # a rival that spends this many times the curve's most is drawn as a line
SPARE_MARKS = [(PINK, "^"), (SKY, "h"), (BLACK, "x"), (GREEN, ">")]


def marks(names: list[str]) -> dict[str, tuple[str, str]]:
    """Returns each policy's colour and marker. Compared models and protocols get spare ones."""
    spare = cycle(SPARE_MARKS)
    return {name: MARKS.get(name) or next(spare) for name in names}


def tradeoff_figure(curve: pd.DataFrame, points: dict[str, dict[str, Any]]) -> Figure:
    marked = marks(list(points))
    points = {name: own for name, own in points.items() if own["spent"] is not None}
    has_total = bool(curve["total_cost"].notna().any())
    titles = {"accuracy": "Accuracy"} | ({"total_cost": "Total cost"} if has_total else {})
    varied = next(name for name in ("mean_budget", "budget", "error_cost") if name in curve)
    canvas, axes = panels(list(titles.values()), 3)
    far = [name for name, own in points.items() if own["spent"] > FAR * curve["spent"].max() > 0]
    for name in far:
        axes[0].axhline(points[name]["accuracy"], color=marked[name][0], ls="--", label=name)
    for panel, metric in zip(axes, titles, strict=True):
        panel.plot(curve["spent"], curve[metric], "o", color=BLUE, ms=4, label="at other terms")
        for name, own in points.items():
            if name not in far:
                colour, marker = marked[name]
                size = 13 if marker == "*" else 7
                panel.plot(own["spent"], own[metric], marker, color=colour, ms=size, label=name)
        panel.set_xlabel("mean spending on a case")
    add_legend(canvas)
    low, high = curve[varied].iloc[[0, -1]]
    caption = f"The same model, with its {varied.replace('_', ' ')} from {low:,.5g} to {high:,.5g}."
    caption += " Total cost is always counted at its own terms." * has_total
    for name in far:
        caption += (
            f" The line is {name}, which spends {money(points[name]['spent'])}, off the scale."
        )
    return Figure("tradeoff", "What spending buys", caption, canvas)


def purchases_figure(purchases: dict[str, Any], histogram: list[int]) -> Figure:
    canvas, (steps, counts) = panels(
        ["Per cent of cases, by feature and step", "Features a case"], 3.4
    )
    draw_purchases(steps, purchases)
    draw_histogram(counts, histogram)
    return Figure(
        "purchases", "What gets bought, and when", "The features bought most often.", canvas
    )


def calibration_figure(bins: list[dict[str, Any]]) -> Figure:
    canvas, [axes] = panels([""], 3)
    axes.axline((0, 0), (1, 1), color=GREY, ls="--", lw=1)
    for own in bins:
        axes.plot([own["predicted"]] * 2, own["interval"] or [own["observed"]] * 2, color=BLUE)
        axes.plot(own["predicted"], own["observed"], "o", color=BLUE, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="stated chance of being right", ylabel="share right")
    caption = (
        "Cases are grouped by the chance that the model states for its answer. On the dashed line"
        " it is right as often as it says. Bars are 95% intervals."
    )
    return Figure("calibration", "Calibration", caption, canvas)


def decision_curve_figure(curve: dict[str, Any]) -> Figure:
    canvas, [axes] = panels([""], 3.6)
    thresholds, curves = 100 * np.array(curve["thresholds"]), curve["net_benefit"]
    for name, (colour, marker) in marks(list(curves)).items():
        axes.plot(thresholds, curves[name], color=colour, marker=marker, markevery=6, label=name)
    axes.plot(thresholds, curve["acting_on_all"], ":", color=BLACK, lw=1, label="acting on all")
    axes.axhline(0, color=BLACK, lw=1, label="acting on none")
    top = max(max(curve["acting_on_all"]), np.max(list(curves.values())), 0.01)
    lowest = min(-0.2 * top, *(1.2 * max(own) for own in curves.values()))
    axes.set(xlabel="threshold probability, %", ylabel="net benefit", ylim=(lowest, 1.1 * top))
    caption = (
        f"A case is acted on if its probability of {listed(curve['positive'], 'or')} reaches the"
        " threshold. Net benefit is the share of all cases that are true positives, less the false"
        " ones at the threshold's odds. Higher is better."
    )
    if curve["fixed_rules"]:
        caption += (
            f" A written protocol ({listed(curve['fixed_rules'])}) instead gives its own answers at"
            " every threshold."
        )
    if curve["stated_threshold"] is None:
        caption += " With no error cost, the price of the tests cannot be counted in it."
    else:
        axes.axvline(100 * curve["stated_threshold"], color=GREY, ls="--", lw=1)
        caption += (
            " The price of the tests is taken off, at"
            f" {money(curve['value_of_a_true_positive'])} for one true positive, which is the error"
            " cost that it saves. The dashed line is the threshold that the error costs imply. The"
            " same tests are bought at every threshold."
        )
    add_legend(canvas)
    return Figure("decision-curve", "The decision curve", caption, canvas)
