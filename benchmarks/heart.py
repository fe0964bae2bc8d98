"""Heart disease at its real prices and an error cost of 1,000: `python heart.py reported auto`.

Each of 30 seeds holds out a fifth of the 303 patients. Every method is paired with `cheap_tests`:
logistic regression on the four tests that cost a dollar. `every_test` is the same on all tests.
"""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cwcf
from cwcf.core.arrays import Array
from cwcf.data.catalogue import heart
from cwcf.data.download import Downloader
from cwcf.files.pricing.price_list import PriceList
from fits import Result, command_line, measured, print_summary

DATASET = heart.read("heart", Downloader().locate("heart"))
X, Y, TERMS = pd.DataFrame(DATASET.x, columns=DATASET.features), DATASET.y, DATASET.terms
SEEDS = {"reported": range(30), "development": range(100, 130)}
PANELS = {
    "cheap_tests": TERMS.quote(np.zeros(X.shape[1], bool)) == 1,
    "every_test": np.ones(X.shape[1], bool),
}


def fixed_tests(ordered: Array, train: Array, test: Array) -> tuple[Array, Array, str]:
    table = X.loc[:, ordered]
    one_hot = pd.get_dummies(table, columns=[each for each in DATASET.levels if each in table])
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(C=0.1))
    answers = model.fit(one_hot.iloc[train], Y[train]).predict(one_hot.iloc[test])
    return answers, TERMS.bill(X.notna().to_numpy()[test] & ordered), "logistic regression"


def ours(method: str, train: Array, test: Array) -> tuple[Array, Array, str]:
    prices = PriceList(TERMS.prices, TERMS.members, TERMS.fees).as_table(DATASET.features)
    columns = {"categorical": list(DATASET.levels), "blanks": "unavailable"}
    model = cwcf.CostAwareClassifier(prices, heart.ERROR_COST, method=method, **columns)
    out = model.fit(X.iloc[train], Y[train]).acquire(X.iloc[test])
    return out.label, out.spent, model.method_


def fitted(method: str, seed: Any) -> Result:
    train, test = train_test_split(np.arange(len(Y)), test_size=0.2, random_state=seed, stratify=Y)
    start = time.process_time()
    answers, spent, chosen = (
        fixed_tests(PANELS[method], train, test) if method in PANELS else ours(method, train, test)
    )
    cost = round(np.mean(spent + heart.ERROR_COST * (answers != Y[test])), 1)
    return {"total_cost": cost, "seconds": round(time.process_time() - start, 1), "chosen": chosen}


if __name__ == "__main__":
    arguments = command_line(__doc__, SEEDS)
    arguments.methods = list(dict.fromkeys(["cheap_tests", *arguments.methods]))
    cases: Any = ((f"heart/{seed}", seed) for seed in SEEDS[arguments.group])
    results = measured(cases, arguments, fitted)
    print_summary(results)
    costs = results.pivot_table("total_cost", "case", "method")
    for method, gaps in costs.sub(costs.pop("cheap_tests"), axis=0).items():
        print(f"{method} less the cheap tests: {gaps.mean():+.1f}, standard error {gaps.sem():.1f}")
