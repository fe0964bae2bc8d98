"""Large tables with cheap features: `python demanding.py TABLE[,TABLE...] METHOD [METHOD ...]`.

A table is a name of TABLES, or NAME=FILE.csv for a file whose class is last.
The terms are those of the everyday benchmark, at a mean price of 0.2 and of 2. A method is one of
cwcf's, or `everything`: LightGBM with every feature bought. `forest` and `particles` need the
datasets forest and miniboone. A line gives the total cost on unseen rows, and the fit's CPU
seconds.
"""

import importlib
import sys
import time
import warnings
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import cwcf
import shared  # noqa: F401  (one thread; and torch is imported before anything is timed)
from cwcf.data.download import Downloader
from cwcf.data.source import sources
from everyday_rivals import QUIET, coded
from everyday_tables import Problem, problem, read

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


def measure(method: str, case: Problem) -> str:
    start = time.process_time()
    if method == "everything":
        return f"{case.total_cost(*everything(case)):.2f} {time.process_time() - start:.1f}"
    model = cwcf.CostAwareClassifier(case.prices, case.costs, method=method, blanks="unavailable")
    model.fit(case.X, case.y)
    seconds, out = time.process_time() - start, model.acquire(case.X_test)
    return f"{case.total_cost(out.label, out.bought):.2f} {seconds:.1f} {model.method_}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables, *methods = sys.argv[1:]
    for table in tables.split(","):
        name, whole = table.partition("=")[0], named(table)
        for price in MEAN_PRICES:
            for method in methods:
                case = replace(whole, prices=whole.prices * price / 2)
                print(name, price, method, measure(method, case), flush=True)
