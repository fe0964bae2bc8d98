from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.terms import Terms
from cwcf.learners.teacher.column_order import terms_in


@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
@pytest.mark.parametrize("method", ["panel", "protocol"])
def test_a_table_with_its_columns_reversed_gives_the_same_model(method):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1200, 4)), columns=list("abcd"))
    X["ward"], X["flag"] = random.choice(list("xyz"), len(X)), random.random(len(X)) < 0.7
    y = X.a + X.b * X.c + (X.ward == "x") + random.normal(size=len(X)) > 0
    X.loc[::10, "a"], X.loc[1::10, "b"] = np.nan, np.nan
    prices = pd.DataFrame({"feature": X.columns, "price": [3, 1, 1, 1, 2, 0.5]})
    prices["requires"], prices["delayed"] = [None, None, "flag", None, None, None], X.columns < "c"
    first, second = (
        cwcf.CostAwareClassifier(prices, 100, wait_cost=1, method=method, effort=0.1)
        .fit(table[:200], y[:200])
        .acquire(table[200:])
        for table in (X, X.iloc[:, ::-1])
    )
    assert first.spent.mean() > 2
    assert np.allclose(first.spent, second.spent) and np.allclose(first.proba, second.proba)


def test_every_term_that_names_a_feature_is_renumbered():
    given = dict.fromkeys(["delayed", "mandatory", "billed_if_unavailable"], (0,))
    given |= {"requires": ((0, 1, None),), "directions": ((0, -1),)}
    assert set(given) == {field.name for field in fields(Terms) if field.default == ()}
    terms = Terms(np.arange(3.0), 1 - np.eye(2), np.zeros((3, 0)), np.zeros(0), **given)
    moved = terms_in(np.array([1, 2, 0]), terms)
    assert [getattr(moved, name) for name in given] == [*[(2,)] * 3, ((2, 0, None),), ((2, -1),)]
