"""Heart disease at its real prices and an error cost of 1,000, against running every test."""

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cwcf
from cwcf.data.catalogue import heart
from cwcf.data.download import Downloader
from cwcf.data.pricing import PriceList

if __name__ == "__main__":
    dataset = heart.read("heart", Downloader().locate("heart"))
    X, y, terms = pd.DataFrame(dataset.x, columns=dataset.features), dataset.y, dataset.terms
    prices = PriceList(terms.prices, terms.members, terms.fees).as_table(dataset.features)
    one_hot = pd.get_dummies(X, columns=list(dataset.levels))
    every_test = make_pipeline(
        SimpleImputer(), StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss")
    )
    right, spent = np.zeros((2, 2, len(y)))
    spent[1] = terms.bill(X.notna().to_numpy())
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        model = cwcf.CostAwareClassifier(prices, error_cost=1000, categorical=list(dataset.levels))
        out = model.fit(X.iloc[train], y[train]).acquire(X.iloc[test])
        right[0, test], spent[0, test] = out.label == y[test], out.spent
        right[1, test] = (
            every_test.fit(one_hot.iloc[train], y[train]).predict(one_hot.iloc[test]) == y[test]
        )
    for name, accuracy, dollars in zip(
        ["lookahead", "every test"], right.mean(1), spent.mean(1), strict=True
    ):
        print(
            f"{name}: accuracy {accuracy:.3f}, {dollars:.2f} a patient, total cost"
            f" {dollars + 1000 * (1 - accuracy):.0f}"
        )
