"""Fitting one of cwcf's methods to benchmark problems, with a log from which a run can resume.

Only the public interface is used, so PYTHONPATH may name an earlier release.
"""

import argparse
import json
import re
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import cwcf
from everyday_tables import Problem

Result = dict[str, Any]  # with the keys total_cost, seconds and chosen
Case = tuple[str, Problem]  # a name such as "survey/300/0", and the problem


def command_line(description: str | None, groups: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("group", choices=list(groups), help="which tables")
    parser.add_argument("methods", nargs="*", default=["auto"])
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--log", type=Path, help="a file of finished fits, which are not run again")
    return parser.parse_args()


def fitted(method: str, case: Problem) -> Result:
    """The total cost on the unseen rows, and the CPU seconds of the fit."""
    model = cwcf.CostAwareClassifier(case.prices, case.costs, method=method, blanks="unavailable")
    start = time.process_time()
    model.fit(case.X, case.y)
    seconds, out = time.process_time() - start, model.acquire(case.X_test)
    cost = case.total_cost(out.label, out.bought)
    return {"total_cost": round(cost, 2), "seconds": round(seconds, 1), "chosen": model.method_}


def measured(
    cases: Iterable[Case],
    arguments: argparse.Namespace,
    fit: Callable[[str, Problem], Result] = fitted,
) -> pd.DataFrame:
    """A row for each case and method. Each fit is printed, and logged, as soon as it ends."""
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    log, results = arguments.log, []
    lines = log.read_text().splitlines() if log and log.exists() else []
    finished = {(line["case"], line["method"]): line for line in map(json.loads, lines)}
    for name, case in cases:
        for method in arguments.methods if re.search(arguments.only, name) else []:
            if (result := finished.get((name, method))) is None:
                result = {"case": name, "method": method} | fit(method, case)
                if log:
                    with log.open("a") as file:
                        print(json.dumps(result), file=file)
            print(*result.values(), flush=True)
            results.append(result)
    return pd.DataFrame(results)


def print_summary(results: pd.DataFrame) -> None:
    by_method = results.groupby("method", sort=False)
    print("\nMean total cost:", by_method["total_cost"].mean().round(2).to_dict())
    print("Median CPU seconds:", by_method["seconds"].median().round(1).to_dict())
    if len(auto := results[results["method"] == "auto"]):
        print("auto chose:", auto["chosen"].value_counts().to_dict())
