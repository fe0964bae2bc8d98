"""What a model did for a batch of rows, and fetching values only when they are bought."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cwcf.arrays import Array
from cwcf.data.schema import Schema
from cwcf.errors import InputError
from cwcf.problem.evaluator import Fetch, Outcome


class Acquisition:
    """The result of `CostAwareClassifier.acquire`.

    Attributes
    ----------
    label : ndarray of shape (n,)
        The answer of least expected error cost.
    proba : ndarray of shape (n, C)
        Class probabilities, in the order of the model's `classes_`.
    spent : ndarray of shape (n,)
        The prices and group fees that each row paid.
    bought : ndarray of bool, shape (n, F)
        Columns are in the order that the model was fitted on.
    order : list of n lists
        The names of the features that each row bought, first to last.
    """

    def __init__(self, outcome: Outcome, classes: Array, features: list[Any]) -> None:
        self._outcome, self._features = outcome, features
        self.label, self.proba = classes[outcome.label], outcome.proba
        self.spent, self.bought = outcome.spent, outcome.bought

    @cached_property
    def order(self) -> list[list[Any]]:
        ranked = np.where(self.bought, self._outcome.step, np.iinfo(np.int16).max).argsort(
            1, stable=True
        )
        counts = self.bought.sum(1).tolist()
        return [
            [self._features[each] for each in row[:count].tolist()]
            for row, count in zip(ranked, counts, strict=True)
        ]

    def __repr__(self) -> str:
        return f"Acquisition({len(self.label)} rows, mean spent {self.spent.mean():.4g})"


def lazy_fetch(
    rows: Sequence[Any], fetch: Callable[[Any, list[Any]], Any], schema: Schema
) -> Fetch:
    """One call of `fetch` a feature and step, for all the rows that want it then."""

    def fetch_asked(live: Array, asked: Array) -> Array:
        values = np.full(asked.shape, np.nan)
        for feature in np.flatnonzero(asked.any(0)).tolist():
            name, wanting = schema.features[feature], live[asked[:, feature]]
            found = fetch(name, [rows[row] for row in wanting])
            if getattr(found, "shape", None) == (len(wanting), 1):
                found = np.asarray(found)[:, 0]
            if (
                isinstance(found, str | dict | set | pd.DataFrame)
                or not np.iterable(found)
                or len(found := list(found)) != len(wanting)
                or any(pd.api.types.is_list_like(value) for value in found)
            ):
                raise InputError(
                    f"fetch({name!r}, rows) must return one value for each of its {len(wanting)}"
                    " rows, with None where there is none."
                )
            values[asked[:, feature], feature] = schema.encode_values(
                feature, found, "What fetch returned", wanting
            )
        return values

    return fetch_asked
