"""Past records that lack most values: `python gappy.py reported protocol auto boosted_panel`.

The terms are those of the everyday benchmark. Values of 2,000 training rows are hidden in two ways,
and the figure is the total cost on new rows, for which any test can be bought. Settings are chosen
on the group `development`, never on `reported`. The cases named `complete` hide nothing. Those
named `fewer_rows` have as many values of a dear test as `by_practice`, but in complete rows.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import cwcf
from demanding import catalogued
from everyday_rivals import QUIET
from everyday_tables import SOURCES, Problem, problem, read
from fits import Case, Result, command_line, measured

ROWS, SHARE_AT_RANDOM, PANELS = 2000, 0.7, 5
SHARE_BY_PRACTICE = 0.3  # of the rows that have a dear test, on average
TABLES = {
    "reported": {"pendigits": None}
    | {name: SOURCES["core"][name] for name in ("magic", "satimage", "spambase", "cells")},
    "development": {name: (name,) for name in ("segment", "phoneme", "texture", "wdbc", "ring")},
}


def at_random(case: Problem, random: np.random.Generator) -> np.ndarray:
    return random.random(case.X.shape) < SHARE_AT_RANDOM


def by_practice(case: Problem, random: np.random.Generator) -> np.ndarray:
    """The cheapest fifth of the tests is always there. The others come in five panels.

    Each panel is ordered for 10% to 50% of the cases: the more often, the higher one cheap value.
    """
    routine, others = np.split(case.prices.argsort(), [max(2, len(case.prices) // 5)])
    hidden = np.zeros(case.X.shape, bool)
    for panel in np.array_split(random.permutation(others), PANELS):
        chance = 0.1 + 0.4 * case.X.iloc[:, random.choice(routine)].rank(pct=True).to_numpy()
        hidden[np.ix_(random.random(len(chance)) > chance, panel)] = True
    return hidden


def complete(case: Problem, random: np.random.Generator) -> np.ndarray:
    return np.zeros(case.X.shape, bool)


PATTERNS: list[Callable[[Problem, np.random.Generator], np.ndarray]]
PATTERNS = [at_random, by_practice, complete]


def cases(group: str) -> Iterator[Case]:
    seed = 0 if group == "reported" else 100
    for name, source in TABLES[group].items():
        case = problem(name, *(read(source) if source else catalogued(name)), ROWS, seed)
        for pattern in PATTERNS:
            hidden = pattern(case, np.random.default_rng(seed + 1))
            yield f"{name}/{pattern.__name__}", replace(case, X=case.X.mask(hidden))
        kept = round(SHARE_BY_PRACTICE * len(case.y))
        yield f"{name}/fewer_rows", replace(case, X=case.X[:kept], y=case.y[:kept])


def boosted_panel(case: Problem) -> tuple[np.ndarray, np.ndarray]:
    """One set of tests for all, read by LightGBM, which takes the holes as they are.

    The fifth of the tests with the least gain for their price is dropped, again and again. The
    set that costs least on a fifth of the rows is kept, counting the price of all its tests.
    """
    x, weights = case.X.to_numpy(float), case.costs.max(1)[case.y] / case.costs.mean()
    learn, judge = train_test_split(
        np.arange(len(x)), test_size=0.2, random_state=0, stratify=case.y
    )
    settings = {"objective": "multiclass", "num_class": len(case.costs), "learning_rate": 0.15}
    panel, tried = np.arange(x.shape[1]), []
    while len(panel):
        learned, judged = (
            lightgbm.Dataset(x[np.ix_(rows, panel)], case.y[rows], weight=weights[rows])
            for rows in (learn, judge)
        )
        stop = [lightgbm.early_stopping(10, verbose=False)]
        own = settings | QUIET | {"num_leaves": 15, "lambda_l2": 1}
        trees = lightgbm.train(own, learned, 400, [judged], callbacks=stop)
        answers = trees.predict(x[np.ix_(judge, panel)]).argmax(1)
        cost = case.costs[case.y[judge], answers].mean() + case.prices[panel].sum()
        tried.append((cost, panel, trees))
        ranked = np.argsort(trees.feature_importance("gain") / case.prices[panel])
        panel = np.sort(panel[ranked[max(1, len(panel) // 5) :]])
    _, panel, trees = min(tried, key=lambda own: own[0])
    new = case.X_test.to_numpy(float)
    bought = np.isin(np.arange(x.shape[1]), panel) & ~np.isnan(new)
    return trees.predict(new[:, panel]).argmax(1), bought


def fitted(method: str, case: Problem) -> Result:
    """Blanks have their default reading: tests that nobody ordered."""
    start = time.process_time()
    if method == "boosted_panel":
        (label, bought), chosen = boosted_panel(case), method
    else:
        model = cwcf.CostAwareClassifier(case.prices, case.costs, method=method).fit(case.X, case.y)
        label, bought, chosen = (out := model.acquire(case.X_test)).label, out.bought, model.method_
    seconds, cost = time.process_time() - start, case.total_cost(label, bought)
    return {"total_cost": round(cost, 2), "seconds": round(seconds, 1), "chosen": chosen}


if __name__ == "__main__":
    arguments = command_line(__doc__, TABLES)
    results = measured(cases(arguments.group), arguments, fitted)
    results["pattern"] = results["case"].str.split("/").str[1]
    print(
        "\nMean total cost:", pd.pivot_table(results, "total_cost", "pattern", "method"), sep="\n"
    )
