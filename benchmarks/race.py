"""CPU seconds to first reach a validation return of 70, and of 81, on Pen Digits.

Each agent runs a short and a long schedule, and its faster time counts. When a noisy curve first
touches a mark is partly luck, so all race on three seeds.
"""

import itertools
import time
from typing import Any

import lightgbm
import numpy as np

from cwcf.core.evaluator import replay
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents.budget_prune import ForestPolicy
from cwcf.research.trees.flat import LEAF, Trees
from shared import PRESETS, SEED, load

MARKS, SEEDS = (70, 81), range(SEED, SEED + 3)
STANDARD = PRESETS["standard"]["settings"]
SCHEDULES: dict[str, list[dict[str, Any]]] = {
    "lookahead": [{"effort": 0.05}, {"effort": 0.3}],
    "retrace_pretrained": [{"windows": 10, "window": 300, "width": 96}, STANDARD["retrace*"]],
    "dqn": [
        {"episodes": 12_000, "hidden": (200, 150), "final_rate": 1e-5},
        PRESETS["full"]["settings"]["dqn*"],
    ],
    "transformer_dqn": [{"steps": 5000}],
    "greedy_subset": [{}],
}


class Finished(Exception):
    pass


def progress(
    task: Task, seed: int, name: str, settings: dict[str, Any], aim: float
) -> list[tuple[float, float]]:
    """(seconds, validation return) at each validation, until the aim is reached."""

    def stop_at_aim(_: float) -> None:
        if run.curve and 100 - run.curve[-1][1] >= aim:
            raise Finished

    run = Run(seed, on_progress=stop_at_aim)
    try:
        policy = methods()[name].fit(task, settings, run)
        last = [(run.seconds, 100 - task.validation_cost(policy))]
    except Finished:
        last = []
    return [(seconds, 100 - cost) for _, cost, seconds in run.curve] + last


def as_trees(booster: lightgbm.Booster) -> Trees:
    """Only for what a row must buy; LightGBM itself gives the answers."""
    nodes = booster.trees_to_dataframe()
    place = {name: number for number, name in enumerate(nodes["node_index"])}
    feature = (
        nodes["split_feature"].str.removeprefix("Column_").fillna(str(LEAF)).astype(int).to_numpy()
    )
    children = np.column_stack(
        [nodes[side].map(place).fillna(0) for side in ("left_child", "right_child")]
    )
    roots = np.flatnonzero(nodes["node_depth"] == 1)
    return Trees(
        roots,
        feature,
        nodes["threshold"].to_numpy(),
        children.astype(int),
        np.ones((len(nodes), 10)),
    )


def cost_efficient_boosting(task: Task) -> list[tuple[float, float]]:
    points, spent, valid = [], 0.0, task.valid
    for penalty, leaves in itertools.product(np.geomspace(0.003, 1, 10), (8, 31)):
        start = time.process_time()
        model = lightgbm.LGBMClassifier(
            n_estimators=40, learning_rate=0.2, num_leaves=leaves, reg_lambda=1, n_jobs=1,
            verbose=-1, cegb_penalty_feature_lazy=[penalty] * task.features,
        ).fit(task.train.x, task.train.y)  # fmt: skip
        spent += time.process_time() - start
        if model.feature_importances_.any():
            bought = replay(
                ForestPolicy(as_trees(model.booster_)), task.terms, valid.x
            ).spent.mean()
            points.append((spent, 100 - bought - 200 * (model.predict(valid.x) != valid.y).mean()))
    return points


def show(name: str, points: list[tuple[float, float]]) -> None:
    times = [
        min((seconds for seconds, value in points if value >= mark), default=None) for mark in MARKS
    ]
    cells = "".join(
        f"{'never' if time_taken is None else round(time_taken, 1):>10}" for time_taken in times
    )
    print(f"{name:20}{cells}{max(value for _, value in points):12.1f}", flush=True)


def race(seed: int) -> None:
    pendigits, _ = load("pendigits", seed=seed)
    print(f"{f'seed {seed}':20}{'to 70':>10}{'to 81':>10}{'best seen':>12}")
    for method, schedules in SCHEDULES.items():
        # The thesis's agents level off well below 81, so they are stopped at 70.
        aim = MARKS[0] if method.endswith("dqn") else MARKS[1]
        seen: list[tuple[float, float]] = []
        for schedule in schedules:
            if max((value for _, value in seen), default=0) < aim:
                seen += progress(pendigits, seed, method, schedule, aim)
        show(method, seen)
    show("LightGBM, CEGB", cost_efficient_boosting(pendigits))


if __name__ == "__main__":
    for seed in SEEDS:
        race(seed)
