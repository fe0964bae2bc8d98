"""One page on a model that estimates a number, for whoever decides whether to use it."""

from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.errors import InputError
from cwcf.evidence import page_tables
from cwcf.evidence.opening import Paragraph
from cwcf.evidence.page_figures import purchases_figure
from cwcf.evidence.pages import behaviour
from cwcf.evidence.pages.style import BLUE, GREY, Figure, add_legend, panels, styled
from cwcf.evidence.pages.tables import Table
from cwcf.evidence.pages.templating import render
from cwcf.evidence.scores import report
from cwcf.evidence.scores.figures import JudgedScores
from cwcf.files.pricing.stake_column import as_stated

BINS, ROWS_A_BIN, MOST_DOTS = 20, 40, 3000


def render_page(
    own: JudgedScores, found: report.Found, source: str | None, real_cases: bool
) -> str:
    """Returns the page as HTML. `found` is the evidence's `to_dict()`; `source` names its file."""
    model = own.model
    paragraphs, description = report.opening(found, source), None
    with suppress(InputError):
        description = model.describe()
    if found["error_cost_source"]:
        cost = as_stated(model.terms, model.schema, [])
        shown = cost if isinstance(cost, str) else f"{cost:,.6g}"
        paragraphs["The error cost"] = Paragraph(
            [f"An estimate costs {shown} times its squared error."]
        )
    with styled(selectable_text=True):
        quality: list[Table | Figure] = [report.comparison_table(found)]
        coverage, purchases = list[Table | Figure](), list[Table | Figure]()
        if (weights := own.weights) is not None:
            names, weights = (
                list(page_tables.labels(model.wording).values()),
                weights / weights.mean(),
            )
            quality.append(estimates_figure(own, weights, real_cases))
            coverage.append(report.coverage_table(found))
            bought = behaviour.purchases(own.outcome, names, weights)
            purchases.append(purchases_figure(bought, behaviour.histogram(own.outcome, weights)))
        sections = {
            "How well it does": quality,
            "Whether its intervals can be trusted": coverage,
            "For whom it fails": report.subgroup_tables(found, 0 if real_cases else FEW_ROWS),
            "What it does": purchases,
            "The costs that it rests on": [page_tables.price_table(model.terms, model.wording)],
        }
        return render(
            "cwcf.evidence",
            "model.html",
            about=model.about,
            paragraphs=paragraphs,
            notes=found["notes"],
            sections={title: items for title, items in sections.items() if items},
            description=description,
            warnings=found["warnings"],
            method=found["method"],
        )


def estimates_figure(own: JudgedScores, weights: Array, real_cases: bool) -> Figure:
    """Plots the true scores against the estimates, as the means of groups of rows.

    Single rows are drawn only with `real_cases`, since each shows a person's score.
    """
    canvas, [axes] = panels([""], 4)
    estimate, truth, weights = (
        part[weights > 0] for part in (own.outcome.label, own.truth, weights)
    )
    if real_cases:
        some = slice(None, None, 1 + len(truth) // MOST_DOTS)
        axes.plot(estimate[some], truth[some], ".", color=GREY, ms=3, alpha=0.5, label="one case")
    middle = float(np.average(estimate, weights=weights))
    axes.axline((middle, middle), slope=1, color=GREY, ls="--", lw=1, label="estimate = truth")
    _draw_groups(axes, estimate, truth, weights)
    axes.set(xlabel="estimate", ylabel="true score")
    add_legend(canvas)
    caption = (
        "Cases are grouped by their estimates. A dot is a group's mean true score, which should lie"
        " on the dashed line. A bar reaches one standard deviation of the group's errors each way."
    )
    return Figure("estimates", "Estimate against truth", caption, canvas)


def _draw_groups(axes: Axes, estimate: Array, truth: Array, weights: Array) -> None:
    count = int(np.clip(len(truth) // ROWS_A_BIN, 1, BINS))
    bins = np.quantile(estimate, np.arange(1, count) / count).searchsorted(estimate)
    shown = np.bincount(bins) >= FEW_ROWS

    def means(values: Array) -> Array:
        return np.bincount(bins, weights * values)[shown] / np.bincount(bins, weights)[shown]

    spread = (means((truth - estimate) ** 2) - means(truth - estimate) ** 2).clip(0) ** 0.5
    axes.errorbar(
        means(estimate), means(truth), spread, fmt="o", color=BLUE, label="a group of cases"
    )
