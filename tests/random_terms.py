"""Small models under random prices, fees, bundles, prerequisites, delays and limits."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import cwcf
from sizes import sizes

NAMES = ["flag", "kind", "a", "b", "c", "d"]
# Under the first, some test clearly pays whatever prices are drawn. Under the second, none does.
COSTS = {False: {True: 200, "refer": 70}, True: {False: 400, "refer": 70}}
CHEAP_REFERRAL = {False: {True: 200, "refer": 0.1}, True: {False: 400, "refer": 0.1}}


def table(rows, seed):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.4
    X = pd.DataFrame((y[:, None] + random.normal(size=(rows, 4))).round(1), columns=NAMES[2:])
    X.insert(0, "kind", np.array(["x", "y", "z"])[random.binomial(2, 0.3 + 0.3 * y)])
    X.insert(0, "flag", 1.0 * (random.random(rows) < 0.3 + 0.3 * y))
    return X, y


@cache
@sizes("teacher", "trees")
def fitted(method):
    return cwcf.CostAwareClassifier(3, COSTS, method=method, effort=0.15).fit(*table(300, 0)).model_


@cache
@sizes("teacher", "trees")
def scorer(method):
    """A model that estimates a number."""
    X = table(400, 0)[0]
    score = 3 * X["a"] + X["b"] ** 2 + 2 * (X["kind"] == "y")
    return cwcf.CostAwareRegressor(1, 2, method=method, effort=0.1).fit(X, score).model_


def random_terms(random):
    def some(share):
        return random.random(6) < share

    # A feature may require only those before it, so there is no cycle.
    options = [
        [""],
        *(
            [f"flag={random.integers(2)}", "kind=y", "a", "b>0.3", "c<=1;flag=1"][:at]
            for at in range(1, 6)
        ),
    ]
    grouped = some(0.4)
    prices = pd.DataFrame(
        {
            "feature": NAMES,
            "price": (random.uniform(0, 6, 6) * some(0.75)).round(1),
            "group": np.where(grouped, "lab", None),
            "group_fee": np.where(grouped, 3, None),
            "delayed": some(0.5),
            "requires": [random.choice(each) if random.random() < 0.4 else "" for each in options],
            "mandatory": some(0.15),
        }
    )
    budget = random.uniform(4, 25) if random.random() < 0.6 else None
    limits = {"wait_cost": random.choice([0, 4]), "max_waits": random.choice([None, 0, 1, 1, 2])}
    return limits | {"prices": prices, "budget": budget}


@cache
@sizes("teacher", "trees", "networks")  # lookahead keeps its networks unless new ones do better
def under_random_terms(method, seed):
    """A model, and the terms that it was searched for. One protocol answers at once."""
    random = np.random.default_rng(seed)
    costs = {"error_cost": CHEAP_REFERRAL} if (method, seed) == ("protocol", 2) else {}
    while True:
        try:
            return fitted(method).with_terms(**(terms := random_terms(random)), **costs), terms
        except cwcf.InputError as error:
            assert "mandatory" in str(error)


def beyond_its_limits(method, seed):
    """A model that was found for other terms, as earlier releases could save a panel."""
    goal = under_random_terms("panel", seed)[0].goal
    return replace(fitted(method), goal=goal, policy=fitted(method).acting_policy)


def rows_with_holes(count, seed):
    """Dicts, of which the first quarter have no holes."""
    holes = np.random.default_rng(seed).random((count, 6)) < 0.2
    holes[: count // 4] = False
    X = table(count, seed + 1)[0].astype(object)
    return X.mask(holes, None).to_dict("records")
