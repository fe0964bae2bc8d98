"""Ways of drawing that several figures share. They take finished estimates and resample nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cwcf.report.results import FEWEST_SEEDS
from cwcf.report.style import BLUE, GREY, look
from cwcf.stats import Estimate

BANDS = "Bands are 95% BCa intervals over seeds; with under 5 seeds there are none."
BARS = "Bars are 95% BCa intervals over seeds; with under 5 seeds, the runs themselves are shown."


def draw_estimates(axes: Axes, estimates: dict[str, Estimate], label: str) -> None:
    axes.use_sticky_edges = False
    axes.locator_params("x", nbins=5)
    for row, (method, estimate) in enumerate(estimates.items()):
        colour = look(method)["color"]
        if (
            len(estimate.values) >= FEWEST_SEEDS
            and estimate.low is not None
            and estimate.high is not None
        ):
            axes.barh(
                row, estimate.high - estimate.low, 0.6, estimate.low, color=colour, alpha=0.55
            )
        else:
            axes.plot(estimate.values, [row] * len(estimate.values), ls="", **look(method))
        axes.vlines(estimate.mean, row - 0.35, row + 0.35, color="black", lw=1.2)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set(xlabel=label, ylim=(len(estimates) - 0.4, -0.6))
    axes.grid(False, axis="y")


def draw_curve(
    axes: Axes,
    method: str,
    x: Sequence[float],
    estimates: Sequence[Estimate],
    interpolated: bool = False,
) -> None:
    """An interpolated curve is marked only at its ends, as its points were not measured."""
    means = [each.mean for each in estimates]
    spacing = max(1, len(x) - 1 if interpolated else len(x) // 8)
    axes.plot(x, means, label=method, lw=1.4, markevery=spacing, **look(method))
    if all(len(each.values) >= FEWEST_SEEDS for each in estimates):
        low, high = np.array([(each.low, each.high) for each in estimates], float).T
        axes.fill_between(x, low, high, color=look(method)["color"], alpha=0.15, lw=0)


def draw_level(axes: Axes, method: str, level: float) -> None:
    axes.axhline(level, color=look(method)["color"], ls="--", lw=1.1, label=method)


def draw_purchases(axes: Axes, purchases: dict[str, Any]) -> None:
    """A row a feature, a column a step, darker where more rows buy it then."""
    axes.grid(False)
    if not purchases["features"]:
        axes.text(0.5, 0.5, "Nothing is bought.", ha="center", color=GREY)
        axes.set_axis_off()
        return
    shares = np.array(purchases["by_step"]).T
    axes.pcolormesh(shares**0.5, cmap="Blues", vmin=0, vmax=1.1, edgecolors="white", lw=0.5)
    for row, step in np.argwhere(shares >= 0.045):
        colour = "white" if shares[row, step] > 0.4 else "black"
        axes.text(
            step + 0.5,
            row + 0.5,
            f"{100 * shares[row, step]:.0f}",
            ha="center",
            va="center",
            size=7,
            color=colour,
        )
    steps = [f"{step + 1}{'+' * (step == 9)}" for step in range(shares.shape[1])]
    names = [name if len(name) <= 24 else name[:23] + "…" for name in purchases["features"]]
    axes.set_xticks(np.arange(len(steps)) + 0.5, steps)
    axes.set_yticks(np.arange(len(names)) + 0.5, names, size=8)
    axes.set(xlabel="step", ylim=(len(names), 0))


def draw_histogram(axes: Axes, counts: Sequence[int], colour: str = BLUE) -> None:
    axes.bar(range(len(counts)), np.array(counts) / sum(counts), 0.85, color=colour)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="features bought", ylabel="share of rows", xlim=(-0.7, max(len(counts), 3)))
