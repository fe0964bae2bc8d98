"""Records with a known truth: each case draws a training table, and new rows to judge on."""

from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

PRICES = {"age": 0.5, "hint": 1, "assay": 10, "scan": 14, "noise": 2}
NEW_ROWS = 20_000
PROMISE = {"min_recall": {"ill": 0.8}}


@dataclass(frozen=True)
class Sample:
    X: pd.DataFrame
    y: np.ndarray
    new: tuple[pd.DataFrame, np.ndarray]  # complete rows, drawn as use will draw them
    terms: dict[str, Any] = field(default_factory=dict)
    records: dict[str, Any] = field(default_factory=dict)  # groups or time
    folds: int = 3  # fewer than the default of 5, to save time


def people(
    random: Generator, count: int, share: float = 0.35, drift: Any = 0.0
) -> tuple[pd.DataFrame, np.ndarray]:
    """`drift` lowers the assay of the ill. The two dear tests share some of their noise."""
    ill, shared = random.random(count) < share, random.normal(size=(count, 1))
    x = np.outer(ill, [0.4, 0.7, 1.8, 1.8, 0]) + random.normal(size=(count, 5))
    x[:, 2:4] += 0.4 * shared
    x[:, 2] -= drift * ill
    return pd.DataFrame(x, columns=list(PRICES)), np.where(ill, "ill", "well")


def _remeasured(random: Generator, X: pd.DataFrame, noise: Any) -> pd.DataFrame:
    return X.reset_index(drop=True) + noise * random.normal(size=X.shape)


def visits(random: Generator) -> Sample:
    X, y = people(random, 200)
    patient = np.arange(200).repeat(random.integers(1, 7, 200))
    new_X, new_y = people(random, NEW_ROWS)
    new = _remeasured(random, new_X, 0.15), new_y
    return Sample(
        _remeasured(random, X.iloc[patient], 0.15), y[patient], new, PROMISE, {"groups": patient}
    )


def copies(random: Generator) -> Sample:
    X, y = people(random, 200)
    rows = random.permutation(np.arange(200).repeat(random.integers(1, 7, 200)))
    return Sample(X.iloc[rows], y[rows], people(random, NEW_ROWS), PROMISE)


def drift(random: Generator) -> Sample:
    """The new rows are of the period that follows, which is a tenth as long as the records."""
    time = random.random(600)
    new = people(random, NEW_ROWS, drift=random.uniform(1, 1.1, NEW_ROWS))
    return Sample(*people(random, 600, drift=time), new, PROMISE, {"time": time})


def ordered(random: Generator, by_hint: bool, **terms: Any) -> Sample:
    """The dear tests were ordered for about 40%: at random, or mostly where the hint was high."""
    X, y = people(random, 600)
    chance = np.where(X["hint"] > 0.6, 0.75, 0.2) if by_hint else 0.4
    X.loc[random.random(600) >= chance, ["assay", "scan"]] = np.nan
    return Sample(X, y, people(random, NEW_ROWS), terms)


def rare(random: Generator) -> Sample:
    """Eight of 80 are ill, and to miss one costs twenty false alarms."""
    X, y = people(random, 80, share=0.1)
    y[:2], costs = (
        "ill",
        {"ill": {"well": 2000}, "well": {"ill": 100}},
    )  # so that it has both classes
    X.iloc[:2] = people(random, 2, share=1)[0]
    return Sample(X, y, people(random, NEW_ROWS, share=0.1), {"error_cost": costs})


def independent(random: Generator, rows: int) -> Sample:
    return Sample(*people(random, rows), people(random, NEW_ROWS))


@cache
def _thyroid(folder: Path) -> tuple[pd.DataFrame, np.ndarray, dict[str, Any]]:
    X = pd.concat(
        [pd.read_csv(folder / name) for name in ("train.csv", "test.csv")], ignore_index=True
    )
    costs = pd.read_csv(folder / "error_costs.csv", index_col=0)
    return X, X.pop("diagnosis").to_numpy(), {"prices": folder / "prices.csv", "error_cost": costs}


def thyroid(random: Generator, folder: Path, repeated: bool, folds: int = 5) -> Sample:
    """Some of its 7,200 patients, with the others as the new rows."""
    X, y, terms = _thyroid(folder)
    past, new = np.split(random.permutation(len(y)), [400 if repeated else 1200])
    lab = ["TSH", "T3", "TT4", "T4U"]
    if repeated:  # three visits each, with 5% noise on the lab's results
        past, noisy = past.repeat(3), X.iloc[np.r_[past.repeat(3), new]].copy()
        noisy[lab] *= np.exp(0.05 * random.normal(size=(len(noisy), 4)))
        later = noisy[len(past) :], y[new]
        return Sample(noisy[: len(past)], y[past], later, terms, {"groups": past}, folds=folds)
    hidden, old = X.iloc[past].copy(), X["age"].iloc[past] > X["age"].median()
    hidden.loc[random.random(len(past)) >= np.where(old, 0.8, 0.3), lab] = np.nan
    return Sample(hidden, y[past], (X.iloc[new], y[new]), terms)


def cases(thyroid_folder: Path) -> dict[str, Any]:
    return {
        "visits": visits,
        "copies": copies,
        "drift": drift,
        "at_random": partial(ordered, by_hint=False),
        "by_hint": partial(ordered, by_hint=True),
        "budget": partial(ordered, by_hint=True, mean_budget=10),
        "rare": rare,
        **{f"rows_{rows}": partial(independent, rows=rows) for rows in (60, 300)},
        "thyroid_hidden": partial(thyroid, folder=thyroid_folder, repeated=False),
        "thyroid_repeated": partial(thyroid, folder=thyroid_folder, repeated=True),
        "thyroid_repeated_3": partial(thyroid, folder=thyroid_folder, repeated=True, folds=3),
    }
