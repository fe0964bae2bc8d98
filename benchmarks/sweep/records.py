"""Rows drawn from a world: past records as a user has them, and cases that give the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.sweep.situation import GATE, STAKE, Situation
from cwcf.core.arrays import Array

TRUTH_ROWS, DRAWS_A_STAKE = 4000, 20


@dataclass(frozen=True)
class Records:
    X: pd.DataFrame
    y: Array
    keywords: dict[str, Any]  # groups and weights, as `fit` and `evaluate` take them


@dataclass(frozen=True)
class Cases:
    """New cases with their true class probabilities, so that no label's luck blurs a figure."""

    X: pd.DataFrame
    mass: Array  # (n, C): each row's share of the whole population, by class
    risks: Array  # (n, A): its part of the mean error cost, for each answer

    @property
    def weights(self) -> Array:
        return self.mass.sum(1)


def past_records(
    situation: Situation, rows: int, random: np.random.Generator, to_learn: bool = False
) -> Records:
    """Independent draws. In rows `to_learn` from, a rare class has just its share of the people."""
    world, people = situation.world, -(-rows // situation.visits)
    boost = np.ones(world.chances.shape)
    if situation.biased_sample:  # the well, and those with a low first test, were easier to find
        boost[-1] *= 1 + (world.prior[0] > 0.1)
        boost[:, 0] *= 3
    by_class = (world.chances * boost).reshape(len(world.prior), -1)
    classes = (_evenly_drawn if to_learn else _drawn)(by_class.sum(1), people, random)
    cells = classes * by_class.shape[1]
    for place, chances in enumerate(by_class):
        cells[classes == place] += _drawn(chances, (classes == place).sum(), random)
    person = np.arange(people).repeat(situation.visits)[:rows]
    labels, *levels = np.unravel_index(cells[person], world.chances.shape)
    amounts, weights = world.stakes(DRAWS_A_STAKE * people, random)
    amounts = amounts[_drawn(weights, people, random)]
    X = _table(situation, np.column_stack(levels), amounts[person], random)
    if situation.blanks:  # ordered more often where the first test, which is free, was high
        for test in world.tests[-2:]:
            X[test] = X[test].where(random.random(rows) < np.where(levels[GATE] > 0, 0.75, 0.4))
    if test := situation.never_had:
        X[test] = X[test].where(levels[GATE] > 0)
    keywords = {"groups": person} if situation.visits > 1 else {}
    if situation.biased_sample:
        keywords["sample_weight"] = 1 / boost.flat[cells[person]]
    return Records(X, world.classes[labels], keywords)


def new_cases(situation: Situation, random: np.random.Generator) -> Cases:
    """Rare classes and large stakes are drawn more often than they occur, and weighted back."""
    world = situation.world
    by_class = world.chances.reshape(len(world.prior), -1)
    drawn_as = (by_class / world.prior[:, None]).mean(0)
    cells = _evenly_drawn(drawn_as, TRUTH_ROWS, random)
    amounts, weights = world.stakes(TRUTH_ROWS, random)
    mass = (by_class[:, cells] / drawn_as[cells] * weights).T
    mass /= mass.sum()
    X = _table(situation, np.column_stack(np.unravel_index(cells, world.levels)), amounts, random)
    return Cases(X, mass, np.einsum("nc,nca->na", mass, situation.error_costs(amounts)))


def _drawn(weights: Array, count: int, random: np.random.Generator) -> Array:
    return random.choice(len(weights), count, p=weights / weights.sum())


def _evenly_drawn(weights: Array, count: int, random: np.random.Generator) -> Array:
    """Stratified draws, which follow the weights more closely than independent ones."""
    marks = (np.arange(count) + random.random(count)) / count * weights.sum()
    return random.permutation(weights.cumsum().searchsorted(marks))


def _table(
    situation: Situation, levels: Array, amounts: Array, random: np.random.Generator
) -> pd.DataFrame:
    """The first test is a category. The others are numbers whose whole part is the level."""
    noise = random.integers(100, size=(len(levels), len(situation.columns))) / 100
    noise[:, : levels.shape[1]] += levels
    X = pd.DataFrame(noise, columns=situation.columns)
    X[situation.columns[GATE]] = np.array(list("abcd"))[levels[:, GATE]]
    for test, needed, level in situation.requirements:
        if level is not None:
            X.loc[levels[:, needed] != level, situation.columns[test]] = np.nan
    return X.assign(**{STAKE: amounts}) if situation.stakes else X


def levels_of(X: pd.DataFrame, tests: list[str]) -> Array:
    """(n, tests), with -1 for a value or a column that is not there."""
    codes = X.reindex(columns=tests)
    codes[tests[GATE]] = codes[tests[GATE]].map(dict(zip("abcd", range(4), strict=True)))
    return np.floor(codes.astype(float).fillna(-1).to_numpy()).astype(int)
