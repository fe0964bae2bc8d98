"""Our test returns beside those that the thesis publishes."""

import math

from cwcf.evidence.pages.style import BLUE, GREY, Figure, add_legend, panels
from cwcf.research import stats
from cwcf.research.report.results import FEWEST_SEEDS, RFE, TRANSFORMER_AGENT, Results

METHODS = ["all_features", RFE, "dqn", TRANSFORMER_AGENT]
AGREES, HIGHER, LOWER = "agrees", "higher", "lower"
# How far outside the published interval a mean of ours still agrees with it.
SLACK = {"return": 2, "accuracy": 0.01}


def pair(
    results: Results, dataset: str, method: str, study: str = "costly", metric: str = "return"
) -> tuple[stats.Estimate, dict[str, float]] | None:
    """Our estimate and the published figure, if there are both."""
    own = results.estimate(study, dataset, method, metric)
    published = results.published(dataset, method, metric) if own else None
    return (own, published) if own and published else None


def side(own: stats.Estimate, published: dict[str, float], metric: str) -> str:
    """Where our mean lies against the published interval, or the figure if it has none."""
    ends = [end for end in published.values() if not math.isnan(end)]
    if own.mean > max(ends) + SLACK[metric]:
        return HIGHER
    return LOWER if own.mean < min(ends) - SLACK[metric] else AGREES


def standing(results: Results, dataset: str, method: str) -> str:
    """A sentence on where our mean lies against the published interval."""
    if not (found := pair(results, dataset, method)):
        return ""
    own, published = found
    reading = {
        AGREES: "reproduced",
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
        canvas, axes = panels([results.title(dataset) for dataset in by_dataset], 1.7, most=2)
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
    caption = "Means with 95% intervals over seeds. Ours have none with under 5 seeds."
    return Figure("ours_and_published", "Our returns beside the thesis's", caption, canvas)
