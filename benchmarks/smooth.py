"""Smooth tables, where evidence adds up over many features: `python smooth.py reported auto`.

The terms are those of the everyday benchmark. Each table is fitted once on 300 rows, and once on
2,000 or three quarters of it. Settings are chosen on the groups `development` and `joint`, never on
`reported`. In the `joint` tables, features matter only together or the classes form many clusters.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_classification

from everyday_tables import problem, read
from fits import Case, command_line, measured, print_summary

Labelled = tuple[pd.DataFrame, np.ndarray]
ROWS = (300, 2000)
REVERSED_ITEMS = ["A1", "C4", "C5", "E1", "E2", "O2", "O5", "N1", "N2", "N3", "N4", "N5"]


def survey() -> Labelled:
    """Who is in the lowest fifth by the sum of the 25 items of a personality inventory."""
    items = read(("psych/bfi", "age", "gender", "education"))[0].dropna().astype(int)
    score = items @ np.where(items.columns.isin(REVERSED_ITEMS), -1, 1)
    return items, (score <= score.quantile(0.2)).to_numpy(int)


def digits() -> Labelled:
    X, y = load_digits(return_X_y=True, as_frame=True)
    return X, y.to_numpy()


def questionnaire() -> Labelled:
    """Made-up answers from 1 to 5 to 30 items on three traits. The top 30% of sums are a class."""
    random = np.random.default_rng(100)
    traits = random.normal(size=(6000, 3)).repeat(10, axis=1) * random.uniform(0.4, 1.1, 30)
    items = (traits + random.normal(3.2, 1, (6000, 30))).round().clip(1, 5)
    return _named(items), (items.sum(1) > np.quantile(items.sum(1), 0.7)) * 1


def clusters() -> Labelled:
    """Four classes of twelve tight clusters each, in ten features."""
    random = np.random.default_rng(100)
    cluster = random.integers(48, size=6000)
    x = random.normal(size=(48, 10))[cluster] + 0.25 * random.normal(size=(6000, 10))
    return _named(x), cluster % 4


def products() -> Labelled:
    """The sign of a sum of three products of two features, among twelve features."""
    x = np.random.default_rng(100).normal(size=(6000, 12))
    return _named(x), ((x[:, :3] * x[:, 3:6]) @ [1, 0.7, 0.4] > 0) * 1


def switch() -> Labelled:
    """The signs of two features say which of four sums of three others sets the class, and how."""
    x = np.random.default_rng(100).normal(size=(6000, 14))
    kind, sums = 2 * (x[:, 0] > 0) + (x[:, 1] > 0), x[:, 2:].reshape(-1, 4, 3).sum(2)
    return _named(x), ((sums * [1, -1, -1, 1])[np.arange(6000), kind] > 0) * 1


def hypercube() -> Labelled:
    """Two classes of four clusters each, at corners of a cube in five of sixteen features."""
    x, y = make_classification(
        6000, 16, n_informative=5, n_clusters_per_class=4, class_sep=1.5, random_state=100
    )
    return _named(x), y


def _named(x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x")


def _keel(*names: str) -> dict[str, Callable[[], Labelled]]:
    return {name: (lambda name=name: read((name,))) for name in names}


TABLES = {
    "reported": {"survey": survey, "digits": digits}
    | _keel("optdigits", "texture", "twonorm", "satimage", "vehicle"),
    "development": {"questionnaire": questionnaire}
    | _keel("penbased", "ring", "wdbc", "vowel", "sonar", "movement_libras"),
    "joint": {"clusters": clusters, "products": products, "switch": switch, "hypercube": hypercube},
}


def cases(group: str) -> Iterator[Case]:
    seed = 0 if group == "reported" else 100
    for name, table in TABLES[group].items():
        X, y = table()
        for rows in sorted({min(rows, len(y) * 3 // 4) for rows in ROWS}):
            yield f"{name}/{rows}", problem(name, X, y, rows, seed)


if __name__ == "__main__":
    arguments = command_line(__doc__, TABLES)
    print_summary(measured(cases(arguments.group), arguments))
