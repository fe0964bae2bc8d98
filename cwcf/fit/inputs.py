"""Labels, weights and declared columns as both estimators take them at a fit."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import CwcfWarning, InputError
from cwcf.files.targets import as_values
from cwcf.learners.missing.filled_copies import class_gaps_in_holes
from cwcf.learners.networks.rank_scaler import RankScaler

EXPLAINED_ROWS = 20_000  # the most rows on which missingness is regressed on other columns
# A column's holes draw a warning if their link to the label is significant at this level over all
# columns, and is not trivial: a squared phi coefficient of 0.01 is Cohen's small effect.
HOLES_LEVEL, LEAST_LINK = 1e-3, 0.01


@contextmanager
def blaming(argument: str) -> Iterator[None]:
    """Turns a `ValueError` from scikit-learn or NumPy into an `InputError` naming `argument`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{argument}: {error}") from None


def check_same_order(X: Any, **others: Any) -> None:
    """Refuses a pandas argument whose index is that of `X` in another order.

    Rows are paired by position, so they would be mismatched.
    """
    for name, other in others.items():
        if not all(isinstance(part, pd.DataFrame | pd.Series) for part in (X, other)):
            continue
        if X.index.equals(other.index) or Counter(X.index) != Counter(other.index):
            continue
        by_index = (
            f"To pair the rows by index, give {name}.loc[X.index]"
            if X.index.is_unique
            else f"As its values repeat, it cannot pair the rows. Take {name} from the rows of X"
        )
        raise InputError(
            f"X and {name} have the same index in another order. {by_index}; to pair them by"
            f" position, give {name}.to_numpy()."
        )


def one_a_row(y: Any, rows: int) -> Array:
    """Returns `y` as an array, after checking that it has one value for each of `rows` rows."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise InputError(
            f"y is the text {y!r}. Give the labels themselves, and leave them out of X."
        )
    if not isinstance(y, pd.Series | pd.Categorical | pd.Index):
        with blaming("y"):
            if isinstance(y, list) and pd.isna(np.array(y, object)).any():
                y = np.array(y, object)
            y = column_or_1d(y, warn=True)
    if (missing := np.asarray(pd.isna(y))).any():
        raise InputError(
            f"y is missing (NaN) in row {missing.argmax()}. Fill it in or remove the row."
        )
    if len(y) != rows:
        raise InputError(f"X has {rows} rows and y has {len(y)}. Give one label a row.")
    return np.asarray(y)


def as_scores(y: Any, rows: int) -> Array:
    """Checks `y`, and returns it as floats (rows,)."""
    return as_values(one_a_row(y, rows), "y")


def as_labels(y: Any, rows: int) -> Array:
    """Checks `y`, and returns it as classes (rows,)."""
    labels = one_a_row(y, rows)
    if labels.dtype == object and not all(isinstance(each, str) for each in labels):
        if any(isinstance(each, str) for each in labels):
            raise InputError("y mixes text and numbers. Give all labels as one or the other.")
        if all(isinstance(each, int | float | np.number | np.bool_) for each in labels):
            labels = np.array(labels.tolist())
    if labels.dtype.kind in "fc":  # only these can be measurements
        try:
            check_classification_targets(labels)
        except ValueError as error:
            raise InputError(f"y: {error} To estimate a number, use CostAwareRegressor.") from None
    return labels


def declared_columns(categorical: Any, features: list[Any]) -> list[Any]:
    """Returns the names of the columns that `categorical` gives by name, position or mask."""
    if categorical is None:
        return []
    given = list(categorical) if pd.api.types.is_list_like(categorical) else [categorical]
    if any(isinstance(each, bool | np.bool_) for each in given):
        if len(given) != len(features):
            raise InputError(
                f"categorical is a mask of {len(given)} values for {len(features)} features."
                " Give one each, or name the columns."
            )
        return [name for name, chosen in zip(features, given, strict=True) if chosen]
    places = dict(enumerate(features))
    return [each if each in features else places.get(each, each) for each in given]


def warn_if_holes_tell(rows: Rows, features: list[Any], classes: int) -> None:
    """Warns if whether a column is missing predicts the label.

    It uses a chi-squared test on each column, at a level of 0.1% over all of them. A link that the
    complete columns explain does not count, since the fit and the evaluation correct for that.
    """
    holes, telling = np.isnan(rows.x), []
    sizes = np.bincount(rows.y, minlength=classes)
    partly = np.flatnonzero(holes.any(0) & ~holes.all(0))
    for feature in partly:
        missing = np.bincount(rows.y[holes[:, feature]], minlength=classes)
        test = stats.chi2_contingency(np.array([missing, sizes - missing])[:, sizes > 0])
        if test.pvalue < HOLES_LEVEL / len(partly) and test.statistic / len(rows) > LEAST_LINK:
            telling.append(feature)
    if telling:
        some = rows.at_most(EXPLAINED_ROWS, classes)
        scaled = RankScaler.fit(some.x, np.zeros(len(features), int))(some.x)
        gaps = class_gaps_in_holes(replace(some, x=scaled))
        telling = [features[feature] for feature in telling if gaps[feature]]
    if telling:
        warnings.warn(
            f"Whether {', '.join(map(repr, telling[:10]))} is missing predicts the label. If"
            " someone chose what to measure by signs that the records do not hold, the model"
            " learns from biased values, and its figures may not hold where every test is done.",
            CwcfWarning,
            stacklevel=4,
        )
