"""Lookahead under other terms, on test rows of a development seed.

python lookahead_terms.py rare|large|pixels10|pixels20 [DEVICE]
"""

import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.files.pricing.goal import BUDGET_TO_MISTAKE
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run, Task
from shared import SEED, load

DEVICE = sys.argv[2] if sys.argv[2:] else "cpu"
EFFORT = 0.5


def fit(method: str, task: Task, terms: Terms, **settings: float) -> Policy:
    return methods()[method].fit(replace(task, terms=terms), settings, Run(SEED, DEVICE))


def score(policy: Policy, terms: Terms, test: Rows, metric: str = "total_cost") -> float:
    return replay(policy, terms, test.x).metrics(test.y, terms, test.weight)[metric]


def rare() -> None:
    """Forest type 4 against the rest; a miss costs 50 false alarms."""
    task, test = load("forest")
    train, valid, test = (
        Rows(rows.x, (rows.y == 3).astype(int)) for rows in (task.train, task.valid, test)
    )
    test = test.at_most(30_000, 2)  # with every rare row, weighted back
    terms = task.terms.with_error_costs(np.array([[0.0, 200], [10_000, 0]]))
    for method, settings in [
        ("lookahead", {"effort": 0.1}),
        ("greedy_subset", {}),
        ("all_features", {}),
    ]:
        policy = fit(method, Task(train, valid, terms, task.categories), terms, **settings)
        print(f"{method}: total cost {score(policy, terms, test):.2f}", flush=True)


def large() -> None:
    """What effort brings on 200,000 rows, at a small lambda, on validation rows."""
    task, _ = load("forest2", poster_split=True)
    terms = Terms.plain(np.ones(task.features), 1 / 0.0005, 2)
    valid = task.valid[-20_000:]
    efforts = [("lookahead", {"effort": effort}) for effort in (0.15, 0.6)]
    for method, settings in [("budget_prune", {}), *efforts]:
        policy = fit(method, task, terms, **settings)
        print(method, settings, replay(policy, terms, valid.x).metrics(valid.y, terms), flush=True)


def pixels(budget: int) -> None:
    """MNIST under a hard budget."""
    task, test = load("mnist", poster_split=True)
    terms = Terms.plain(np.ones(784), BUDGET_TO_MISTAKE * budget, 10, budget)
    start = time.process_time()
    planner = methods()["auto"].learn(
        replace(task, terms=terms), {"effort": EFFORT}, Run(SEED, DEVICE)
    )
    policy, chosen = planner.plan(terms), planner.solve(terms).method
    minutes, accuracy = (time.process_time() - start) / 60, score(policy, terms, test, "accuracy")
    print(f"{budget} pixels: {chosen} is {accuracy:.2%} right after {minutes:.1f} core-minutes")


if __name__ == "__main__":
    cases = {f"pixels{budget}": partial(pixels, budget) for budget in (10, 20)}
    {"rare": rare, "large": large, **cases}[sys.argv[1]]()
