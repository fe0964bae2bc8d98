"""One page on one model, for whoever decides whether to use it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cwcf.candidates.selection import Selection
from cwcf.evidence import page_tables as tables
from cwcf.evidence.figures import commonest_paths
from cwcf.evidence.folds import is_quick, refitted
from cwcf.evidence.page_tables import money, share
from cwcf.evidence.rivals import OWN
from cwcf.evidence.sensitivity import sensitivity
from cwcf.model import new_terms
from cwcf.model.mean_budget import sample_of
from cwcf.model.model import Model
from cwcf.pages import behaviour
from cwcf.pages.cases import cases_table
from cwcf.pages.purchase_plots import draw_histogram, draw_purchases
from cwcf.pages.style import BLUE, GREEN, GREY, ORANGE, RED, Figure, add_legend, panels, styled
from cwcf.pages.tables import Table
from cwcf.pages.templating import render
from cwcf.problem.capabilities import Describes, TakesNewTerms
from cwcf.problem.terms import Terms

if TYPE_CHECKING:
    from cwcf.evidence.result import Evidence

MARKS = {
    "this model": (RED, "*"),
    "best fixed panel": (GREEN, "D"),
    "your panel": (ORANGE, "P"),
    "buying everything": (GREY, "s"),
    "buying nothing": (GREY, "v"),
}
OPENINGS = {
    "the model costs less": "It costs clearly less than",
    "the model costs more": "It costs clearly more than",
    "no clear difference": "These rows cannot tell its cost from that of",
    "the same": "It costs the same as",
    "it had too few rows": "Too few rows were given for a fair comparison with",
}
FAR = 5  # times the curve's spending: a marker out there would squeeze the curve into a corner


def tradeoff_figure(tradeoff: pd.DataFrame, points: dict[str, dict[str, Any]]) -> Figure:
    canvas, axes = panels(["Accuracy", "Total cost"], 3)
    far = [name for name, own in points.items() if own["spent"] > FAR * tradeoff["spent"].max() > 0]
    for name in far:
        axes[0].axhline(points[name]["accuracy"], color=MARKS[name][0], ls="--", label=name)
    for panel, metric in zip(axes, ["accuracy", "total_cost"], strict=True):
        curve = tradeoff["spent"], tradeoff[metric]
        panel.plot(*curve, "o-", color=BLUE, ms=4, label="at other error costs")
        for name, own in points.items():
            if name not in far:
                colour, marker = MARKS[name]
                size = 13 if marker == "*" else 7
                panel.plot(own["spent"], own[metric], marker, color=colour, ms=size, label=name)
        panel.set_xlabel("mean spending")
    add_legend(canvas)
    low, high = tradeoff["error_cost"].iloc[[0, -1]]
    caption = (
        f"The same model, told that a mistake costs from {low:,.5g} to {high:,.5g}. Total cost is"
        " always counted at its own terms."
    )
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


def findings(found: dict[str, Any], source: str | None, terms: Terms) -> list[str]:
    """The page's opening, to be read in a minute."""

    def with_interval(key: str, form: Any) -> str:
        ends = found["intervals"][key]
        return form(found[key]) + (f" ({form(ends[0])} to {form(ends[1])})" if ends else "")

    where = f" of {Path(source).name}" if source else ""
    waits = f" The mean number of waits is {found['waits']:.2f}." if "waits" in found else ""
    parts = "spending, waiting and mistakes" if terms.wait_cost else "spending and mistakes"
    paragraphs = [
        f"{found['basis'].replace(' rows', f' rows{where}', 1)}, the model is right"
        f" {with_interval('accuracy', share)} of the time and spends {money(found['spent'])} a"
        f" case.{waits} Its total cost, of {parts} together, is"
        f" {with_interval('total_cost', money)} a case. Brackets hold 95% intervals."
    ]
    for verdict, opening in OPENINGS.items():
        rivals = [
            f"{'the ' * name.startswith('best')}{name} ({money(own['total_cost'])})"
            for name, own in found["rivals"].items()
            if own["verdict"] == verdict
        ]
        if rivals:
            listed = " and ".join(filter(None, [", ".join(rivals[:-1]), rivals[-1]]))
            paragraphs.append(f"{opening} {listed}.")
    return paragraphs


def limits(terms: Terms) -> list[str]:
    sentences = [f"No case may spend over {money(terms.budget)}."] * bool(terms.budget < np.inf)
    if terms.delayed and terms.wait_cost:
        sentences.append(f"A wait is counted at {money(terms.wait_cost)}.")
    if terms.delayed and terms.max_waits < np.inf:
        sentences.append(f"The waits of a case are capped at {terms.max_waits:g}.")
    return sentences


def render_page(evidence: "Evidence", source: str | None, real_cases: bool) -> str:
    """The page as HTML. `source` names the rows' file; `real_cases` shows a few of them."""
    model, found = evidence.model, evidence.to_dict()
    paragraphs = findings(found, source, model.terms)
    for promise, here in zip(model.promises, found["promises"], strict=True):
        stated = promise.describe(model.answers.tolist())
        paragraphs.append(f"{stated} Here it missed {here['misses']:,} of {here['rows']:,}.")
    caution = (
        "Figures and paths are those of refits that had not seen the case."
        if evidence.refitted
        else "If the model was fitted on these cases, the figures flatter it."
    )
    paragraphs.append(" ".join([*limits(model.terms), caution]))
    with styled():
        sections = {
            "How well it does": [tables.comparison_table(found), tables.confusion_table(found)],
            "What it does": behaviour_items(evidence, real_cases),
            "The costs that it rests on": cost_items(evidence),
        }
        return render(
            "cwcf.evidence",
            "model.html",
            paragraphs=paragraphs,
            sections=sections,
            description=model.describe() if isinstance(model.acting_policy, Describes) else None,
            warnings=found["warnings"],
            method=found["method"],
        )


def behaviour_items(evidence: "Evidence", real_cases: bool) -> list[Table | Figure]:
    """What the model buys: its commonest paths, each feature's share and, if asked, some rows."""
    model, rows, own = evidence.model, evidence.rows, evidence.outcomes[OWN]
    paths = commonest_paths(model, own, rows.y)
    items: list[Table | Figure] = [
        tables.paths_table(paths, len(rows.y), list(map(str, model.classes.tolist()))),
        purchases_figure(behaviour.purchases(own, model.features), behaviour.histogram(own)),
    ]
    if real_cases:
        names = model.features, model.schema.levels, model.answers.tolist()
        cases = behaviour.worked_cases(own, rows.x, rows.y, *names)
        items.append(cases_table("cases", "Worked cases", cases))
    return items


def cost_items(evidence: "Evidence") -> list[Table | Figure]:
    """The error costs and prices, and what other error costs would change."""
    model, rows, found = ready_for_new_terms(evidence), evidence.rows, evidence.to_dict()
    # Other terms are tried only on rows that the model has not seen.
    flexible = isinstance(model.policy, TakesNewTerms) and not (model.frozen or evidence.refitted)
    items: list[Table | Figure] = [tables.error_cost_table(model.terms, model.answers.tolist())]
    if model.goal.error_costs is not None:
        remake = flexible and not model.promises and model.goal.mean_budget is None
        items.append(tables.sensitivity_table(sensitivity(model, rows, evidence.outcomes, remake)))
    if flexible:
        curve = pd.DataFrame(new_terms.tradeoff(model, rows.x, rows.y))
        items.append(tradeoff_figure(curve, {OWN: found} | found["rivals"]))
    return [*items, tables.price_table(model.terms, model.features)]


def ready_for_new_terms(evidence: "Evidence") -> Model:
    """The model with what it takes to try other terms, if that is quickly made again."""
    model = evidence.model
    if not model.frozen or evidence.training is None or not is_quick(model.method):
        return model
    selection = refitted(model, evidence.training)
    assert isinstance(selection, Selection)
    policy = replace(selection, chosen=model.acting_policy)
    return replace(model, policy=policy, sample=sample_of(evidence.training, 0))
