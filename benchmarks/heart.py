"""Heart disease at its real prices: `python heart.py [METHOD] [FIRST_SEED] [SEEDS]`.

A mistake costs 1,000. Each seed holds back a third of the patients, on whom the method and two
logistic regressions are compared. Settings are chosen on seeds from 100.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import cwcf
from cwcf.core.arrays import Array
from cwcf.data.catalogue import heart
from cwcf.data.download import Downloader
from cwcf.files.pricing.price_list import PriceList

DATASET = heart.read("heart", Downloader().locate("heart"))
X, Y, TERMS = pd.DataFrame(DATASET.x, columns=DATASET.features), DATASET.y, DATASET.terms
PRICES = PriceList(TERMS.prices, TERMS.members, TERMS.fees).as_table(DATASET.features)
CHEAP = "the four tests at a dollar"
PANELS = {
    "every test": np.ones(X.shape[1], bool),
    CHEAP: TERMS.quote(np.zeros(X.shape[1], bool)) == 1,
}


def total_cost(answers: Array, spent: Array, rows: Array) -> float:
    return float(np.mean(spent + heart.ERROR_COST * (answers != Y[rows])))


def regression(ordered: Array, train: Array, test: Array) -> float:
    table = X.loc[:, ordered]
    one_hot = pd.get_dummies(table, columns=[each for each in DATASET.levels if each in table])
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(C=0.1))
    answers = model.fit(one_hot.iloc[train], Y[train]).predict(one_hot.iloc[test])
    return total_cost(answers, TERMS.bill(X.iloc[test].notna().to_numpy() & ordered), test)


def one_seed(method: str, seed: int) -> dict[str, float | str]:
    train, test = train_test_split(
        np.arange(len(Y)), test_size=1 / 3, random_state=seed, stratify=Y
    )
    model = cwcf.CostAwareClassifier(
        PRICES, heart.ERROR_COST, method=method, categorical=[*DATASET.levels], blanks="unavailable"
    )
    out = model.fit(X.iloc[train], Y[train]).acquire(X.iloc[test])
    found = {name: regression(ordered, train, test) for name, ordered in PANELS.items()}
    line = found | {method: total_cost(out.label, out.spent, test), "chosen": model.method_}
    print(seed, *line.values(), file=sys.stderr, flush=True)
    return line


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    method, first, count = sys.argv[1:] + ["auto", "0", "30"][len(sys.argv) - 1 :]
    seeds = range(int(first), int(first) + int(count))
    runs = pd.DataFrame([one_seed(method, seed) for seed in seeds])
    print("Chosen:", runs.pop("chosen").value_counts().to_dict())
    print("Mean total cost:", runs.mean().round(1).to_dict())
    gaps = runs[method] - runs[CHEAP]
    print(f"{method} less {CHEAP}: {gaps.mean():+.1f}, with a standard error of {gaps.sem():.1f}")
