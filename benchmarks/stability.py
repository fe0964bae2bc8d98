"""How often two seeds answer a new row differently, on the everyday tables at 100 to 300 rows.

A protocol or a panel does not depend on the seed. So it also shows what other draws of the
synthetic population would change.
"""

import warnings

import numpy as np

import cwcf
import shared  # noqa: F401  (one thread)
from cwcf.learners.teacher import search_data
from everyday_tables import SOURCES, Problem, problem, read


def answers(case: Problem, seed: int, draws: int) -> np.ndarray:
    search_data.DRAWS = draws
    estimator = cwcf.CostAwareClassifier(
        case.prices, case.costs, blanks="unavailable", random_state=seed
    )
    return estimator.fit(case.X, case.y).predict(case.X_test)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    shares = []
    for place, (name, table) in enumerate(SOURCES["core"].items()):
        case = problem(name, *read(table), rows=(100, 200, 300)[place % 3], seed=0)
        first = answers(case, 0, 0)
        shares.append([(first != answers(case, 1, draws)).mean() for draws in (0, 1)])
        print(
            "{:10}{:4} rows: {:.1%} by the seed, {:.1%} with other draws too".format(
                name, len(case.y), *shares[-1]
            )
        )
    print("Mean: {:.1%} and {:.1%}".format(*np.mean(shares, 0)))
