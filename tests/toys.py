"""Small tasks whose best policy is known."""

import numpy as np
import pandas as pd

from cwcf.core.rows import Rows
from cwcf.learners.training.task import Task

CLINIC_PRICES = pd.DataFrame(
    {
        "feature": ["age", "größe", "pain", "iron", "sugar", "scan"],
        "price": [0, 1, 2, 0, 0, 30],
        "group": [None, None, None, "blood", "blood", None],
        "group_fee": [None, None, None, 8, 8, None],
    }
)


def clinic(rows, seed=0):
    """A free feature, a category, a panel, and a dear feature that all but settles the matter."""
    random = np.random.default_rng(seed)
    ill = random.random(rows) < 0.4
    X = pd.DataFrame(
        {
            "age": (50 + 5 * ill + 10 * random.normal(size=rows)).round(),
            "größe": (170 + 9 * random.normal(size=rows)).round(1),
            "pain": np.array(["low", "mid", "high"])[random.binomial(2, 0.25 + 0.5 * ill)],
            "iron": (1.5 * ill + random.normal(size=rows)).round(2),
            "sugar": (1.5 * ill + random.normal(size=rows)).round(2),
            "scan": (5 * ill + random.normal(size=rows)).round(2),
        }
    )
    X.loc[random.random(rows) < 0.1, "iron"] = np.nan
    return X, pd.Series(np.where(ill, "ill", "well"), name="outcome")


def task_of(make, terms, rows=1500):
    """A task and its test rows, from `make(random, rows) -> x, y`."""
    random = np.random.default_rng(0)
    train, valid, test = (Rows(*make(random, count)) for count in (rows, 600, 4000))
    return Task(train, valid, terms, np.zeros(len(terms.prices), int)), test


def signs(random, rows, features):
    """Values around -1 and 1, and which of the two each is."""
    bits = random.integers(2, size=(rows, features))
    return 2.0 * bits - 1 + 0.15 * random.normal(size=bits.shape), bits


def second_of_three(random, rows):
    x, bits = signs(random, rows, 3)
    return x, bits[:, 1]
