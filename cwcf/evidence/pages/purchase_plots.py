"""Plots of which features a policy buys, and how many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cwcf.evidence.pages.style import BLUE, GREY


def draw_purchases(axes: Axes, purchases: dict[str, Any]) -> None:
    """Draws a heat map of features by steps, darker where more rows buy the feature then."""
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
