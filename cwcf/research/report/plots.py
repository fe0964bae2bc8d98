"""Ways of drawing that several figures share. They take finished estimates and resample nothing."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from cwcf.research.report.looks import look
from cwcf.research.report.results import FEWEST_SEEDS
from cwcf.research.stats import Estimate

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
    """Draws a method's means and their band. An interpolated curve has markers only at its ends."""
    means = [estimate.mean for estimate in estimates]
    spacing = max(1, len(x) - 1 if interpolated else len(x) // 8)
    axes.plot(x, means, label=method, lw=1.4, markevery=spacing, **look(method))
    if all(len(estimate.values) >= FEWEST_SEEDS for estimate in estimates):
        low, high = np.array([(estimate.low, estimate.high) for estimate in estimates], float).T
        axes.fill_between(x, low, high, color=look(method)["color"], alpha=0.15, lw=0)


def draw_level(axes: Axes, method: str, level: float) -> None:
    axes.axhline(level, color=look(method)["color"], ls="--", lw=1.1, label=method)
