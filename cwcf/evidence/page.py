"""One page on one model, for whoever decides whether to use it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from cwcf.evidence import page_tables as tables
from cwcf.evidence.figures import commonest_paths
from cwcf.evidence.folds import is_quick, planner_for
from cwcf.evidence.page_opening import opening
from cwcf.evidence.page_tables import money
from cwcf.evidence.pages import behaviour
from cwcf.evidence.pages.cases import cases_table
from cwcf.evidence.pages.purchase_plots import draw_histogram, draw_purchases
from cwcf.evidence.pages.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Figure,
    add_legend,
    panels,
    styled,
)
from cwcf.evidence.pages.tables import Table
from cwcf.evidence.pages.templating import render
from cwcf.evidence.rivals import OWN
from cwcf.evidence.sensitivity import sensitivity
from cwcf.plans.describing import Describes
from cwcf.runtime import tradeoff
from cwcf.runtime.mean_budget import sample_of
from cwcf.runtime.model import Model

if TYPE_CHECKING:
    from cwcf.evidence.result import Evidence

MARKS = {
    "this model": (RED, "*"),
    "your model on every row": (ORANGE, "X"),
    "best fixed panel": (GREEN, "D"),
    "your panel": (ORANGE, "P"),
    "buying everything": (GREY, "s"),
    "buying nothing": (GREY, "v"),
}
FAR = 5  # times the curve's spending: a marker out there would squeeze the curve into a corner


def tradeoff_figure(curve: pd.DataFrame, points: dict[str, dict[str, Any]]) -> Figure:
    points = {name: own for name, own in points.items() if own["spent"] is not None}
    has_total = bool(curve["total_cost"].notna().any())
    titles = {"accuracy": "Accuracy"} | ({"total_cost": "Total cost"} if has_total else {})
    varied = next(name for name in ("mean_budget", "budget", "error_cost") if name in curve)
    canvas, axes = panels(list(titles.values()), 3)
    far = [name for name, own in points.items() if own["spent"] > FAR * curve["spent"].max() > 0]
    for name in far:
        axes[0].axhline(points[name]["accuracy"], color=MARKS[name][0], ls="--", label=name)
    for panel, metric in zip(axes, titles, strict=True):
        line = curve["spent"], curve[metric]
        panel.plot(*line, "o-", color=BLUE, ms=4, label="at other terms")
        for name, own in points.items():
            if name not in far:
                colour, marker = MARKS[name]
                size = 13 if marker == "*" else 7
                panel.plot(own["spent"], own[metric], marker, color=colour, ms=size, label=name)
        panel.set_xlabel("mean spending")
    add_legend(canvas)
    low, high = curve[varied].iloc[[0, -1]]
    caption = f"The same model, with its {varied.replace('_', ' ')} from {low:,.5g} to {high:,.5g}."
    caption += " Total cost is always counted at its own terms." * has_total
    for name in far:
        caption += f" {name.capitalize()} spends {money(points[name]['spent'])}, off the scale."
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
    return Figure("calibration", "Whether its chances can be trusted", caption, canvas)


def render_page(evidence: "Evidence", source: str | None, real_cases: bool) -> str:
    """The page as HTML. `source` names the rows' file; `real_cases` shows a few of them."""
    model, found = evidence.model, evidence.to_dict()
    with styled():
        sections = {
            "How well it does": quality_items(found, model),
            "What it does": behaviour_items(evidence, real_cases),
            "The costs that it rests on": cost_items(evidence),
        }
        return render(
            "cwcf.evidence",
            "model.html",
            about=model.about,
            paragraphs=opening(found, model, source, evidence.refitted),
            sections=sections,
            description=model.describe() if isinstance(model.acting_policy, Describes) else None,
            warnings=found["warnings"],
            method=found["method"],
        )


def quality_items(found: dict[str, Any], model: Model) -> list[Table | Figure]:
    """The model against its rivals, and its mistakes, as far as the records support them."""
    items: list[Table | Figure] = [tables.comparison_table(found, model.wording)]
    if found["rivals"]:
        items.append(tables.recall_table(found))
    if found["confusion"] is not None:
        items.append(tables.confusion_table(found))
    if found["calibration"]:
        items.append(calibration_figure(found["calibration"]))
    return items


def behaviour_items(evidence: "Evidence", real_cases: bool) -> list[Table | Figure]:
    """What the model buys: its commonest paths, each feature's share and, if asked, some rows."""
    model, rows, own = evidence.model, evidence.rows, evidence.outcomes[OWN]
    labels, classes = tables.labels(model.wording), list(map(str, model.classes.tolist()))
    names, items = list(labels.values()), list[Table | Figure]()
    if (weights := evidence.weights[OWN]) is not None:
        weights = weights / weights.mean()
        paths = commonest_paths(model, own, rows.y, weights)
        bought = behaviour.purchases(own, names, weights), behaviour.histogram(own, weights)
        items += [tables.paths_table(paths, len(rows), classes, labels), purchases_figure(*bought)]
    if real_cases:
        known = names, model.schema.levels, model.answers.tolist(), model.wording.value
        cases = behaviour.worked_cases(own, rows.x, rows.y, *known)
        items.append(cases_table("cases", "Worked cases", cases))
    return items


def cost_items(evidence: "Evidence") -> list[Table | Figure]:
    """The error costs and prices, and what other error costs would change."""
    model, rows, found = ready_for_new_terms(evidence), evidence.rows, evidence.to_dict()
    # Other terms are tried only on rows that the model has not seen.
    flexible = model.planner is not None and not evidence.refitted
    items: list[Table | Figure] = []
    if source := found["error_cost_source"]:
        items.append(tables.error_cost_table(model.terms, model.wording, source == "default"))
    if source and found["supported"]:
        remake = flexible and not model.promises and model.goal.mean_budget is None
        items.append(tables.sensitivity_table(sensitivity(model, rows, evidence.outcomes, remake)))
    if flexible:
        curve = pd.DataFrame(tradeoff.points(model, lambda _: rows)).dropna(subset="spent")
        items += [tradeoff_figure(curve, {OWN: found} | found["rivals"])] if len(curve) else []
    return [*items, tables.price_table(model.terms, model.wording)]


def ready_for_new_terms(evidence: "Evidence") -> Model:
    """The model with what it takes to try other terms, if that is quickly made again."""
    model = evidence.model
    if (
        not model.frozen
        or evidence.training is None
        or not is_quick(model.method)
        or model.goal.stake
    ):
        return model
    planner = planner_for(model, evidence.training)
    return replace(model, planner=planner, sample=sample_of(evidence.training, 0))
