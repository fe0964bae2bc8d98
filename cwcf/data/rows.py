"""A dataset of the pipeline, as arrays."""

import json
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.terms import THESIS_ERROR_COST, THESIS_PRICE, Terms
from cwcf.files.atomic import atomic
from cwcf.files.pricing import requirements


@dataclass(frozen=True)
class Dataset:
    x: Array
    y: Array
    features: list[str]
    classes: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)  # of categorical features
    own_terms: Terms | None = None  # real prices and error costs
    poster_prices: Array | None = None
    test_rows: int = 0  # the last rows are the publisher's test set
    weight: Array | None = None  # this and the next two are as in `Rows`
    group: Array | None = None
    time: Array | None = None

    @property
    def rows(self) -> Rows:
        return Rows(self.x, self.y, self.weight, self.group, self.time)

    @property
    def categories(self) -> Array:
        """(F,): each feature's number of categories, or 0 if it is numeric."""
        return np.array([len(self.levels.get(name, ())) for name in self.features])

    @property
    def terms(self) -> Terms:
        """The dataset's own prices and error costs or, if it has none, those of the thesis."""
        prices = np.full(len(self.features), THESIS_PRICE)
        return self.own_terms or Terms.plain(prices, THESIS_ERROR_COST, len(self.classes))

    def save(self, path: str | Path) -> None:
        about = {key: vars(self)[key] for key in ("features", "classes", "levels", "test_rows")}
        if rules := _rules(self.own_terms):
            about["rules"] = rules
        arrays = {"x": self.x, "y": self.y, "about": np.array(json.dumps(about))}
        if self.own_terms:
            arrays |= {key: getattr(self.own_terms, key) for key in _TERMS}
        arrays |= {key: vars(self)[key] for key in _OPTIONAL if vars(self)[key] is not None}
        with atomic(path) as file:
            np.savez(file, allow_pickle=False, **arrays)

    @staticmethod
    def load(path: str | Path) -> "Dataset":
        with np.load(path) as stored:
            about = json.loads(stored["about"].item())
            rules = {key: _as_tuples(value) for key, value in about.pop("rules", {}).items()}
            if "requires" in rules:
                rules["requires"] = requirements.from_json(rules["requires"])
            terms = Terms(*(stored[key] for key in _TERMS), **rules) if "prices" in stored else None
            optional = {key: stored.get(key) for key in _OPTIONAL}
            return Dataset(stored["x"], stored["y"], own_terms=terms, **optional, **about)


_OPTIONAL = ("poster_prices", "weight", "group", "time")
_TERMS = ("prices", "error_costs", "members", "fees")
# Every other field of the terms, but for the two that each job sets itself.
_RULES = [
    own.name
    for own in fields(Terms)
    if own.default is not MISSING and own.name not in ("budget", "repeats")
]


def _rules(terms: Terms | None) -> dict[str, Any]:
    """Returns the ordering rules, such as prerequisites and delays, that are not at their defaults.

    Defaults are left out so that a dataset with no such rules has the same bytes in every version.
    """
    usual = {key: getattr(Terms, key) for key in _RULES}
    rules = {key: vars(terms)[key] for key in usual if terms and vars(terms)[key] != usual[key]}
    if "requires" in rules:
        rules["requires"] = requirements.to_json(rules["requires"])
    return rules


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
