"""The pipeline's `holes` study for our own methods: `python holes.py reported auto`.

The splits and the holes are the pipeline's, so a case can be set beside DIME's run of the same seed
in docs/results/runs.csv. The return is 100 less the total cost on complete test rows.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from fits import Result, command_line, measured
from shared import load

SEEDS, SHARES = {"wine": 5, "pendigits": 1}, (0.75, 0.5, 0.25)


def cases(group: str) -> Iterator[tuple[str, Any]]:
    for name, count in SEEDS.items():
        for share in SHARES:
            for seed in range(count) if group == "reported" else range(100, 100 + count):
                yield f"{name}/{share}/{seed}", (name, share, seed)


def fitted(method: str, case: Any) -> Result:
    name, share, seed = case
    (task, test), random = load(name, seed=seed), np.random.default_rng([seed, 5])
    train, valid = (
        rows.hiding(random.random(rows.x.shape) < share) for rows in (task.train, task.valid)
    )
    start, task = time.process_time(), replace(task, train=train, valid=valid)
    solution = methods()[method].learn(task, {}, Run(seed=seed)).solve(task.terms)
    seconds, outcome = time.process_time() - start, replay(solution.policy, task.terms, test.x)
    cost = round(outcome.total_costs(test.y, task.terms).mean(), 2)
    return {"total_cost": cost, "seconds": round(seconds, 1), "chosen": solution.method or method}


if __name__ == "__main__":
    arguments = command_line(__doc__, ["reported", "development"])
    results = measured(cases(arguments.group), arguments, fitted)
    settings = results["case"].str.rpartition("/")[0]
    print(100 - results.groupby([settings, "method"])["total_cost"].mean().rename("return"))
