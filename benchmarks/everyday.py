"""The everyday benchmark: `python everyday.py [core|development|unseen] [METHOD ...]`.

Each table is fitted three times on 300 rows and once on 2,000. It prints the mean total cost on the
other rows, and each method's CPU time over that of the boosting rival's search.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import pandas as pd

import cwcf
import shared  # noqa: F401  (one thread; and torch is imported before anything is timed)
from everyday_rivals import Result, boosting, fixed_panel
from everyday_tables import SOURCES, Problem, problem, read

FITS = [(300, 0), (300, 1), (300, 2), (2000, 0)]  # training rows, seed
RIVALS = {"boosting": boosting, "fixed panel": fixed_panel}


def ours(method: str, case: Problem) -> tuple[Callable[[], Result], str]:
    model = cwcf.CostAwareClassifier(case.prices, case.costs, method=method, blanks="unavailable")
    model.fit(case.X, case.y)
    return lambda: ((out := model.acquire(case.X_test)).label, out.bought), model.method_


def rival(name: str, case: Problem) -> tuple[Callable[[], Result], str]:
    result = RIVALS[name](case)
    return lambda: result, name


def measure(group: str, methods: list[str]) -> pd.DataFrame:
    fitters = {name: partial(rival, name) for name in RIVALS}
    fitters |= {name: partial(ours, name) for name in methods}
    lines = []
    for table, source in SOURCES[group].items():
        X, y = read(source)
        for rows, seed in FITS:
            case = problem(table, X, y, rows, seed)
            for method, fit in fitters.items():
                start = time.process_time()
                use, chosen = fit(case)
                seconds = time.process_time() - start
                lines.append((table, rows, seed, method, chosen, case.total_cost(*use()), seconds))
                print(*lines[-1], file=sys.stderr, flush=True)
    columns = ["table", "rows", "seed", "method", "chosen", "total_cost", "seconds"]
    return pd.DataFrame(lines, columns=columns)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    group, *methods = sys.argv[1:] or ["core"]
    runs = measure(group, methods or ["panel", "protocol", "auto"])
    costs = runs.pivot_table("total_cost", "table", "method", sort=False, margins=True)
    print(costs.iloc[:, :-1].round(1).to_string())
    seconds = runs.pivot_table("seconds", ["table", "rows", "seed"], "method", sort=False)
    print(
        "\nMedian time over boosting's:",
        seconds.div(seconds["boosting"], axis=0).median().round(2).to_dict(),
    )
    print("auto chose:", runs[runs["method"] == "auto"]["chosen"].value_counts().to_dict())
