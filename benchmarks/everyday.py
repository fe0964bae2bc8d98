"""The everyday benchmark: `python everyday.py core auto`, and likewise `unseen` and `development`.

Each table is fitted three times on 300 rows and once on 2,000. A method is one of cwcf's, or one of
the rivals `boosting` and `fixed_panel`. A figure is the mean total cost on the other rows.
"""

import time
from collections.abc import Iterator

from everyday_rivals import boosting, fixed_panel
from everyday_tables import SOURCES, Problem, problem, read
from fits import Case, Result, command_line, fitted, measured, print_summary

FITS = [(300, 0), (300, 1), (300, 2), (2000, 0)]  # training rows, seed
RIVALS = {"boosting": boosting, "fixed_panel": fixed_panel}


def cases(group: str) -> Iterator[Case]:
    for table, source in SOURCES[group].items():
        X, y = read(source)
        for rows, seed in FITS:
            yield f"{table}/{rows}/{seed}", problem(table, X, y, rows, seed)


def ours_or_rival(method: str, case: Problem) -> Result:
    if method not in RIVALS:
        return fitted(method, case)
    start = time.process_time()
    cost = round(case.total_cost(*RIVALS[method](case)), 2)
    return {"total_cost": cost, "seconds": round(time.process_time() - start, 1), "chosen": method}


if __name__ == "__main__":
    arguments = command_line(__doc__, SOURCES)
    results = measured(cases(arguments.group), arguments, ours_or_rival)
    results["table"] = results["case"].str.partition("/")[0]
    print(results.pivot_table("total_cost", "table", "method", sort=False).round(1).to_string())
    print_summary(results)
