"""One page on one model, for whoever decides whether to use it."""

from dataclasses import replace
from typing import Any, Protocol

import pandas as pd

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.evidence import page_tables as tables
from cwcf.evidence.calibration import calibration_table
from cwcf.evidence.differences import difference_tables
from cwcf.evidence.folds import is_quick, planner_for
from cwcf.evidence.notes import AS_RECORDED
from cwcf.evidence.opening import opening
from cwcf.evidence.page_figures import (
    calibration_figure,
    decision_curve_figure,
    purchases_figure,
    tradeoff_figure,
)
from cwcf.evidence.pages import behaviour
from cwcf.evidence.pages.cases import cases_table
from cwcf.evidence.pages.style import Figure, styled
from cwcf.evidence.pages.tables import Table
from cwcf.evidence.pages.templating import render
from cwcf.evidence.paths import commonest_paths
from cwcf.evidence.rivals import OWN
from cwcf.evidence.sensitivity import sensitivity
from cwcf.evidence.subgroups.tables import neglected_table, subgroup_tables
from cwcf.evidence.tripod import tripod_table
from cwcf.plans.describing import is_written_out
from cwcf.runtime import tradeoff
from cwcf.runtime.mean_budget import sample_of
from cwcf.runtime.model import Model


class Findings(Protocol):
    """What the page reads of an `Evidence`."""

    @property
    def model(self) -> Model: ...
    @property
    def rows(self) -> Rows: ...
    @property
    def training(self) -> Rows | None: ...
    @property
    def outcomes(self) -> dict[str, Outcome]: ...
    @property
    def weights(self) -> dict[str, Array | None]: ...
    @property
    def refitted(self) -> bool: ...
    def to_dict(self) -> dict[str, Any]: ...


def render_page(evidence: Findings, source: str | None, real_cases: bool) -> str:
    """Returns the page as HTML. `source` names the rows' file; `real_cases` shows a few rows."""
    model, found = evidence.model, evidence.to_dict()
    description = model.describe() if is_written_out(model.acting_policy) else None
    with styled(selectable_text=True):
        sections = {
            "How well it does": quality_items(found, model),
            "For whom it fails": subgroup_items(found, real_cases),
            "Whether its probabilities can be trusted": probability_items(found),
            "What it does": behaviour_items(evidence, real_cases),
            "The costs that it rests on": cost_items(evidence),
            "Reporting it": [tripod_table(found, model, evidence.rows, description is not None)],
        }
        return render(
            "cwcf.evidence",
            "model.html",
            about=model.about,
            paragraphs=opening(found, model, source),
            notes=found["notes"],
            sections={title: items for title, items in sections.items() if items},
            description=description,
            warnings=found["warnings"],
            method=found["method"],
        )


def quality_items(found: dict[str, Any], model: Model) -> list[Table | Figure]:
    """Returns the tables on the model against its rivals, and on its mistakes."""
    items: list[Table | Figure] = [tables.comparison_table(found, model.wording)]
    if found["as_recorded"]:
        same = tables.comparison_table(found | found["as_recorded"], model.wording)
        items.append(replace(same, name="as_recorded", title=f"The same, {AS_RECORDED}"))
    if found["rivals"]:
        items.append(tables.recall_table(found))
    if found["confusion"] is not None:
        items.append(tables.confusion_table(found))
    return [*items, *difference_tables(found, tables.labels(model.wording))]


def subgroup_items(found: dict[str, Any], real_cases: bool) -> list[Table | Figure]:
    searched = [neglected_table(found["neglected"])] if found["neglected"] else []
    return [*searched, *subgroup_tables(found, private=not real_cases)]


def probability_items(found: dict[str, Any]) -> list[Table | Figure]:
    items: list[Table | Figure] = []
    if found["calibration"]:
        items.append(calibration_figure(found["calibration"]))
    if found["calibration_lines"]:
        items.append(calibration_table(found["calibration_lines"]))
    if found["decision_curve"]:
        items.append(decision_curve_figure(found["decision_curve"]))
    return items


def behaviour_items(evidence: Findings, real_cases: bool) -> list[Table | Figure]:
    """Returns items on what the model buys: common paths, purchases and, if asked, some rows."""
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


def cost_items(evidence: Findings) -> list[Table | Figure]:
    """Returns items on the error costs and prices, and on what other error costs would change."""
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


def ready_for_new_terms(evidence: Findings) -> Model:
    """Returns the evaluated model, refitted if need be so that it can take other error costs.

    The page shows what other costs would change. A frozen model, saved without its planner, cannot
    do that, so a new planner is fitted. That is skipped if the training rows are not at hand, the
    method is slow to fit, or the error costs are proportional to a column.
    """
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
