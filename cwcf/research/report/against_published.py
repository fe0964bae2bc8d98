"""Our test figures beside those that the thesis publishes."""

import math
from dataclasses import replace

from cwcf.evidence.pages.style import BLUE, GREY, Figure, add_legend, panels
from cwcf.evidence.pages.tables import Cell
from cwcf.research import stats
from cwcf.research.report.cells import ours
from cwcf.research.report.results import FEWEST_SEEDS, RFE, TRANSFORMER_AGENT, Results

METHODS = ["all_features", RFE, "dqn", TRANSFORMER_AGENT]
AGREES, HIGHER, LOWER = "agrees", "higher", "lower"
# How far outside the published interval a mean of ours still agrees with it.
SLACK = {"return": 2, "accuracy": 0.01}
MARKS = (
    "Ours is marked higher or lower if our mean is outside the published interval by over 2 points"
    " of return or 0.01 of accuracy, and the gap is more than both intervals allow. Otherwise it"
    " agrees."
)


def pair(
    results: Results, dataset: str, method: str, study: str = "costly", metric: str = "return"
) -> tuple[stats.Estimate, dict[str, float]] | None:
    """Returns our estimate and the thesis's published figure, or None if either is lacking."""
    own = results.estimate(study, dataset, method, metric)
    published = results.published(dataset, method, metric) if own else None
    return (own, published) if own and published else None


def side(own: stats.Estimate, published: dict[str, float], metric: str) -> str:
    """Returns "agrees", "higher" or "lower", for our mean against the published figure.

    They agree if our mean is within `SLACK` of the published interval, or if the gap is no larger
    than the two intervals' half-widths added in quadrature.
    """
    ends = [end for end in published.values() if not math.isnan(end)]
    low, high = (own.mean if end is None else end for end in (own.low, own.high))
    lead = own.mean - published["value"]
    # Take from each interval the half that faces the other figure. Independent errors add in
    # squares.
    if lead > 0:
        own_arm, their_arm = own.mean - low, max(ends) - published["value"]
    else:
        own_arm, their_arm = high - own.mean, published["value"] - min(ends)
    if abs(lead) <= max(their_arm + SLACK[metric], math.hypot(own_arm, their_arm)):
        return AGREES
    return HIGHER if lead > 0 else LOWER


def mark(results: Results, study: str, dataset: str, method: str, metric: str) -> str:
    """Returns whether a method's result "agrees" with the thesis's, or is "higher" or "lower".

    It returns "" if the thesis has no such figure, or if our runs are too few or too short to
    judge.
    """
    found, runs = pair(results, dataset, method, study, metric), results.of(study, dataset, method)
    if not found or len(runs) < FEWEST_SEEDS or any(run["cut_short"] for run in runs):
        return ""
    return side(*found, metric)


def marked(results: Results, study: str, dataset: str, method: str, metric: str) -> Cell:
    """Returns the cell of our figure for a thesis method, marked as agreeing, higher or lower.

    The report's opening counts these marks.
    """
    run = results.available(study, dataset, method)
    cell = ours(results.estimate(study, dataset, run, metric), metric)
    return replace(cell, mark=mark(results, study, dataset, run, metric))


def standing(results: Results, dataset: str, method: str) -> str:
    """Returns a sentence that compares our return with the published one, or "" without one."""
    if not (found := pair(results, dataset, method)):
        return ""
    own, published = found
    reading = {
        AGREES: "the two agree",
        HIGHER: f"a stronger {'agent' if 'dqn' in method else 'baseline'} than the thesis's",
        LOWER: "weaker than the thesis's",
    }[side(own, published, "return")]
    return f"Our {method} returns {own.mean:.1f} against {published['value']:.1f}: {reading}."


def figure(results: Results) -> Figure:
    by_dataset = {}
    for dataset in results.datasets_of("costly"):
        names = [results.available("costly", dataset, method) for method in METHODS]
        if pairs := {name: found for name in names if (found := pair(results, dataset, name))}:
            by_dataset[dataset] = pairs
    canvas = None
    if by_dataset:
        canvas, axes = panels([results.title(dataset) for dataset in by_dataset], 1.3, most=1)
        for pairs, panel in zip(by_dataset.values(), axes, strict=True):
            for row, (own, published) in enumerate(pairs.values()):
                panel.plot(own.mean, row - 0.17, "o", color=BLUE, ms=4, label="ours")
                if len(own.values) >= FEWEST_SEEDS and own.low is not None and own.high is not None:
                    panel.hlines(row - 0.17, own.low, own.high, color=BLUE)
                panel.plot(published["value"], row + 0.17, "s", color=GREY, ms=4, label="published")
                panel.hlines(row + 0.17, published["low"], published["high"], color=GREY)
            panel.set_yticks(range(len(pairs)), list(pairs))
            panel.set(xlabel="test return", ylim=(len(pairs) - 0.4, -0.6))
            panel.locator_params("x", nbins=4)
        add_legend(canvas)
    caption = (
        "The return rewards right answers and charges for features, so higher is better. Each row"
        " is one of the thesis's methods. Lines are 95% intervals over seeds; ours need 5 seeds."
    )
    return Figure("ours_and_published", "Our returns beside the thesis's", caption, canvas)
