"""The thesis's datasets at its terms: `python thesis.py reported auto`.

The splits are the pipeline's, so a case can be set beside the same seed in docs/results/runs.csv.
The return is 100 less the total cost.
"""

import time
from collections.abc import Iterator
from typing import Any

from cwcf.core.evaluator import replay
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from fits import Result, command_line, measured, print_summary
from shared import load

SEEDS = {"wine": 20, "pendigits": 5, "beans": 5, "cube": 1, "cube_nm": 1}


def cases(group: str) -> Iterator[tuple[str, Any]]:
    for name, count in SEEDS.items():
        for seed in range(count) if group == "reported" else range(100, 100 + count):
            yield f"{name}/{seed}", (name, seed)


def fitted(method: str, case: Any) -> Result:
    task, test = load(case[0], seed=case[1])
    start = time.process_time()
    solution = methods()[method].learn(task, {}, Run(seed=case[1])).solve(task.terms)
    seconds, outcome = time.process_time() - start, replay(solution.policy, task.terms, test.x)
    cost = round(outcome.total_costs(test.y, task.terms).mean(), 2)
    return {"total_cost": cost, "seconds": round(seconds, 1), "chosen": solution.method or method}


if __name__ == "__main__":
    arguments = command_line(__doc__, ["reported", "development"])
    results = measured(cases(arguments.group), arguments, fitted)
    print_summary(results)
    datasets = results["case"].str.partition("/")[0]
    print("Returns:", (100 - results.groupby([datasets, "method"])["total_cost"].mean()).to_dict())
