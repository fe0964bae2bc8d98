"""Figures of the Synthetic dataset: its points, and an agent's policy and confidence over them."""

from typing import Any, Literal

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure as Canvas
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from cwcf.evidence.pages.style import BLUE, GREEN, ORANGE, PINK, Figure, add_legend, panels
from cwcf.research.records import PolicyMap, RunRecord
from cwcf.research.report.results import Results

ACTIONS = {
    "buy feature 0": PINK,
    "buy feature 1": GREEN,
    "answer class 0": BLUE,
    "answer class 1": ORANGE,
}


def first_map(results: Results, method: str | None) -> RunRecord | None:
    return next((run for run in results.of("costly", "synthetic", method) if "map" in run), None)


def points_figure(results: Results) -> Figure:
    canvas = None
    if run := first_map(results, None):
        canvas, (axes,) = panels([""], 3.4)
        points = np.array(run["map"]["points"])
        for label, (colour, marker) in enumerate([(BLUE, "o"), (ORANGE, "^")]):
            axes.plot(
                *points[points[:, 2] == label, :2].T,
                marker,
                color=colour,
                ms=2.5,
                label=f"class {label}",
            )
        axes.axvspan(
            *run["map"]["overlap"], color=GREEN, alpha=0.1, lw=0, label="best policy buys feature 1"
        )
        axes.set(xlabel="feature 0", ylabel="feature 1")
        add_legend(canvas)
    return Figure(
        "figure_3_5", "Figure 3.5: the Synthetic dataset", "A sample of the training rows.", canvas
    )


def _four_states(
    about: PolicyMap, key: Literal["actions", "q"], **colours: Any
) -> tuple[Canvas, AxesImage]:
    """Draws the agent's actions or Q-values, as `key` says, for every state of Synthetic.

    There are four panels: a square for both features bought, a strip for each one alone, and a
    corner for neither.
    """
    canvas = Canvas((5.5, 4.8), layout="constrained")
    grid = canvas.subplots(
        2, 2, width_ratios=[1, 9], height_ratios=[9, 1], sharex="col", sharey="row"
    )
    values, (across, up) = np.array(about[key]), about["limits"]
    for row, (rows, y) in enumerate([(slice(1, None), up), (slice(1), (0, 1))]):
        for column, (columns, x) in enumerate([(slice(1), (0, 1)), (slice(1, None), across)]):
            axes = grid[row, column]
            image = axes.imshow(
                values[rows, columns],
                origin="lower",
                extent=(*x, *y),
                aspect="auto",
                interpolation="none",
                **colours,
            )
            axes.grid(False)
    grid[0, 1].plot(
        *np.array(about["points"])[:, :2].T, ".", color="black", ms=1, scalex=False, scaley=False
    )
    for edge in about["overlap"]:
        grid[1, 1].axvline(edge, color="black", ls="--", lw=1)
    grid[1, 1].set_xlim(across)
    grid[1, 0].set_xticks([0.5], ["not\nbought"])
    grid[1, 0].set_yticks([0.5], ["not\nbought"])
    grid[1, 1].set_xlabel("feature 0")
    grid[0, 0].set_ylabel("feature 1")
    return canvas, image


def policy_figures(results: Results, method: str, numbers: tuple[str, str]) -> list[Figure]:
    run, policy, confidence, said = first_map(results, method), None, None, ""
    if run:
        policy, _ = _four_states(
            run["map"], "actions", cmap=ListedColormap([*ACTIONS.values()]), vmin=0, vmax=3
        )
        handles = [Patch(color=colour, label=name) for name, colour in ACTIONS.items()]
        policy.legend(handles=handles, loc="outside lower center", ncols=2)
        q = np.array(run["map"]["q"])
        confidence, image = _four_states(
            run["map"], "q", cmap="viridis", vmin=q.min(), vmax=min(q.max(), 110)
        )
        confidence.colorbar(image, ax=confidence.axes, label="Q-value, as a return", extend="max")
        shares = run["second_purchases"]
        said = (
            f"Seed {run['seed']}. This policy buys feature 1 for {shares['inside']:.0%} of the"
            " test rows between the dashed lines and"
            f" {shares['outside']:.0%} of the others. "
        )
    first, second = (f"figure_{number.replace('.', '_')}" for number in numbers)
    layout = (
        "The corner is the start; each strip has one feature bought, and the square both. Dots are"
        " training rows. The best policy buys feature 1 between the dashed lines."
    )
    return [
        Figure(
            first,
            f"Figure {numbers[0]}: the policy of {method} on Synthetic",
            said + layout,
            policy,
        ),
        Figure(second, f"Figure {numbers[1]}: the highest Q-value of {method}", layout, confidence),
    ]
