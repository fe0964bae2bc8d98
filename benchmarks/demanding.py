"""Large tables with cheap features: `python demanding.py reported auto`.

The terms are those of the everyday benchmark, at a mean price of 0.2 and of 2. A method is one of
cwcf's, or `everything`: LightGBM with every feature bought. `forest` and `particles` need the
datasets forest and miniboone. In place of the latter, the variable PARTICLES may name a CSV file
whose last column is the class.
"""

import importlib
import os
import time
from collections.abc import Iterator
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from cwcf.data.download import Downloader
from cwcf.data.source import sources
from everyday_rivals import QUIET, coded
from everyday_tables import Problem, problem, read
from fits import Case, Result, command_line, fitted, measured, print_summary

ROWS, MEAN_PRICES = 40_000, (0.2, 2)
Labelled = tuple[pd.DataFrame, np.ndarray]


def catalogued(name: str) -> Labelled:
    dataset = importlib.import_module(sources()[name].module).read(name, Downloader().locate(name))
    return pd.DataFrame(dataset.x, columns=dataset.features), dataset.y


def forest() -> Labelled:
    """Lodgepole pine or not. The 44 flags are two questions, as a user would have them."""
    X, y = catalogued("forest")
    X = X.sample(60_000, random_state=0)
    area, soil = (X.iloc[:, flags].idxmax(axis=1) for flags in (slice(10, 14), slice(14, 54)))
    return X.iloc[:, :10].assign(area=area, soil=soil), (y[X.index] == 1) * 1


def diamonds() -> Labelled:
    """Whether the clarity is VS or better."""
    X, grade = read(("ggplot2/diamonds", "clarity"))  # I1, IF, SI1, SI2, VS1, VS2, VVS1, VVS2
    return X, np.isin(grade, [1, 4, 5, 6, 7]) * 1


REPORTED = {
    "forest": forest,
    "diamonds": diamonds,
    **{name: lambda name=name: read((name,)) for name in ("letter", "spambase")},
    "particles": lambda: catalogued("miniboone"),
}
# Settings were chosen on the others.
TABLES = REPORTED | {
    name: lambda name=name: read((name,))
    for name in ("magic", "satimage", "phoneme", "twonorm", "ring")
}


def named(table: str) -> Problem:
    """At a mean price of 2."""
    name, _, path = table.partition("=")
    if path:
        X = pd.read_csv(path)
        y = np.unique(X.pop(X.columns[-1]), return_inverse=True)[1]
    else:
        X, y = TABLES[name]()
    return problem(name, X, y, ROWS, 0 if name in REPORTED else 100)


def everything(case: Problem) -> tuple[np.ndarray, np.ndarray]:
    x, x_test, categories = coded(case)
    x, x_stop, y, y_stop = train_test_split(
        x, case.y, test_size=0.2, random_state=0, stratify=case.y
    )
    misses = case.costs.max(1) / case.costs.max(1)[y].mean()
    model = lightgbm.LGBMClassifier(
        n_estimators=400,
        learning_rate=0.15,
        num_leaves=63 if len(y) > 10_000 else 15,
        reg_lambda=1,
        **QUIET,
    )
    stopping = {
        "eval_set": [(x_stop, y_stop)],
        "eval_sample_weight": [misses[y_stop]],
        "callbacks": [lightgbm.early_stopping(10, verbose=False)],
    }
    model.fit(x, y, misses[y], categorical_feature=categories, **stopping)
    return model.predict(x_test), ~np.isnan(x_test)


def cases(group: str, only: str) -> Iterator[Case]:
    """Only the tables that `only` names are read, as some take long or must be downloaded."""
    names = [name for name in TABLES if (name in REPORTED) == (group == "reported")]
    for name in [name for name in names if name in only] or names:
        path = os.environ.get("PARTICLES", "") if name == "particles" else ""
        whole = named(f"{name}={path}")
        for price in MEAN_PRICES:
            yield f"{name}/{price}", replace(whole, prices=whole.prices * price / 2)


def ours_or_rival(method: str, case: Problem) -> Result:
    if method != "everything":
        return fitted(method, case)
    start = time.process_time()
    cost = round(case.total_cost(*everything(case)), 2)
    return {"total_cost": cost, "seconds": round(time.process_time() - start, 1), "chosen": method}


if __name__ == "__main__":
    arguments = command_line(__doc__, ["reported", "development"])
    print_summary(measured(cases(arguments.group, arguments.only), arguments, ours_or_rival))
