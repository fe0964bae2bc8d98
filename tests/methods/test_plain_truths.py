"""What an ordinary decision tree gets right, on both sides of the sizes at which a fit changes."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import cwcf
from cwcf.core.categories import told_apart
from cwcf.learners.sizing import TAUGHT_CELLS, TAUGHT_ROWS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning"),
    pytest.mark.usefixtures("shared_teachers"),
]
TRUTHS = {
    "band": lambda rank, count: abs(rank - 0.4137) < 0.5 / count,
    "steps": lambda rank, count: (rank * count).astype(int) * 37 % count,
    "stripes": lambda rank, count: (rank * count).astype(int) % 2,
    "codes": lambda rank, count: (rank * count).astype(int),
    "two classes of codes": lambda rank, count: (rank * count).astype(int) ** 2 % 7 < 2,
}


def table(truth, count, rows, features, seed):
    """The last column settles the class: a skewed number, or a code."""
    X = pd.DataFrame(np.random.default_rng(seed).random((rows, features))).add_prefix("x")
    rank = X.pop("x0")
    X["key"] = (
        "c" + (rank * count).astype(int).astype(str) if "codes" in truth else np.exp(3 * rank)
    )
    return X, "k" + TRUTHS[truth](rank, count).astype(str)


def mean_recall(method, truth, count, rows, features=3):
    model = cwcf.CostAwareClassifier(1, 100 * count, method=method, effort=0.3)
    model.fit(*table(truth, count, rows, features, 0))
    X, y = table(truth, count, 20_000, features, 1)
    return balanced_accuracy_score(y, model.predict(X))


@pytest.mark.parametrize("method", ["protocol", "panel"])
@pytest.mark.parametrize(
    ("truth", "count", "rows"),
    [
        ("band", 100, 3000),
        ("band", 100, TAUGHT_ROWS + 1),
        ("band", 500, 120_000),
        ("steps", 32, 1500),
        ("steps", 33, 1500),
        ("steps", 100, TAUGHT_ROWS + 1),
        ("stripes", 40, 3000),
        *[("codes", count, 1000) for count in (31, 32, 41)],
        ("codes", 100, 1500),  # a leaf needs five people, which 1,000 rows deny to seven codes
        ("two classes of codes", 300, 3000),
        ("two classes of codes", 2000, 30_000),
    ],
)
def test_one_column_settles_the_class(method, truth, count, rows):
    assert mean_recall(method, truth, count, rows) >= 0.97


@pytest.mark.parametrize(
    ("truth", "count", "rows"),
    [("band", 100, TAUGHT_ROWS), ("steps", 100, 3000), ("codes", 50, 1000)],
)
def test_auto_finds_them_too(truth, count, rows):
    assert mean_recall("auto", truth, count, rows) >= 0.97


@pytest.mark.parametrize("rows", [TAUGHT_CELLS // 400 + 1, 300])
def test_a_wide_table_with_and_without_a_teacher(rows):
    assert mean_recall("protocol", "steps", 4, rows, features=400) >= 0.97


def test_levels_of_noise_are_not_told_apart():
    random = np.random.default_rng(0)
    codes = random.integers(500, size=5000)
    assert len(told_apart(codes.astype(float), random.integers(2, size=5000), 500, 31)) == 31
    assert len(told_apart(codes.astype(float), codes % 2, 500, 31)) == 500


@cache
def lab():
    """Two tests go out together. The first finds the ill, and the second grades them."""
    random = np.random.default_rng(0)
    y = random.choice(["mild", "normal", "overt"], 6000, p=[0.05, 0.92, 0.03])
    X = pd.DataFrame(
        {
            "hormone": 6.0 * (y != "normal") + 2 * (y == "overt") + random.normal(size=6000),
            "thyroxine": -8.0 * (y == "overt") + random.normal(size=6000),
            "scan": 2.0 * (y != "normal") + random.normal(size=6000),
        }
    )
    return X, y


@pytest.mark.parametrize(
    ("lost", "max_leaves"), [("hormone", None), ("thyroxine", None), ("thyroxine", 6)]
)
def test_a_fallback_is_as_good_as_a_protocol_that_never_had_the_test(lost, max_leaves):
    X, y = lab()
    prices = {
        "feature": list(X),
        "price": [0, 0, 30],
        "group": ["lab", "lab", None],
        "group_fee": [5, 5, None],
    }
    estimator = cwcf.CostAwareClassifier(
        prices, 1000, method="protocol", effort=0.3, max_leaves=max_leaves, blanks="unavailable"
    )
    without = X.assign(**{lost: np.nan})
    surprised, forewarned = (
        -cwcf.cost_scorer(estimator.fit(rows[:2000], y[:2000]), without[2000:], y[2000:])
        for rows in (X, without)
    )
    assert surprised < forewarned + 2  # answering blind costs 80
