"""Heart disease at its real prices and an error cost of 1,000, against running every test."""

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cwcf
from cwcf.core.arrays import Array
from cwcf.data.catalogue import heart
from cwcf.data.download import Downloader
from cwcf.files.pricing.price_list import PriceList

DATASET = heart.read("heart", Downloader().locate("heart"))
X, Y, TERMS = pd.DataFrame(DATASET.x, columns=DATASET.features), DATASET.y, DATASET.terms
FOLDS = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, Y))


def show(name: str, answers: Array, spent: Array) -> None:
    accuracy, dollars = (answers == Y).mean(), spent.mean()
    total = dollars + heart.ERROR_COST * (1 - accuracy)
    print(f"{name}: accuracy {accuracy:.3f}, {dollars:.2f} a patient, total cost {total:.0f}")


def fixed_tests(name: str, ordered: Array) -> None:
    table = X.loc[:, ordered]
    one_hot = pd.get_dummies(table, columns=[each for each in DATASET.levels if each in table])
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(C=0.1))
    show(
        name,
        cross_val_predict(model, one_hot, Y, cv=FOLDS),
        TERMS.bill(X.notna().to_numpy() & ordered),
    )


def default() -> None:
    prices = PriceList(TERMS.prices, TERMS.members, TERMS.fees).as_table(DATASET.features)
    answers, spent = np.zeros((2, len(Y)))
    for train, test in FOLDS:
        model = cwcf.CostAwareClassifier(
            prices, heart.ERROR_COST, categorical=list(DATASET.levels), blanks="unavailable"
        )
        out = model.fit(X.iloc[train], Y[train]).acquire(X.iloc[test])
        answers[test], spent[test] = out.label, out.spent
    show("auto", answers, spent)


if __name__ == "__main__":
    fixed_tests("every test", np.ones(X.shape[1], bool))
    fixed_tests("the four tests at a dollar", TERMS.quote(np.zeros(X.shape[1], bool)) == 1)
    default()
