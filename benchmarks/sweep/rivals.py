"""What a user would try first, in a few lines each, and a user's own model to end in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.sweep.performance import Judge, Performance
from benchmarks.sweep.records import Records, levels_of
from benchmarks.sweep.situation import GATE, STAKE, Situation
from benchmarks.sweep.worlds import World
from cwcf.core.arrays import Array

MISS_FACTORS = 2 ** np.arange(0, 8, 0.5)  # on missing the first class, to match a promised recall


@dataclass(frozen=True)
class UsersModel:
    """It knows the truth about every test but the third, and answers at the least expected cost."""

    world: World

    @property
    def feature_names_in_(self) -> list[str]:
        return self.world.tests[:2] + self.world.tests[3:]

    @property
    def classes_(self) -> Array:
        return self.world.classes

    def predict_proba(self, X: pd.DataFrame) -> Array:
        return self.world.posterior(levels_of(X[self.feature_names_in_], self.world.tests))

    def predict(self, X: pd.DataFrame) -> Array:
        return self.classes_[(self.predict_proba(X) * self.world.misses).argmax(1)]


def plain_rivals(judge: Judge, past: Records) -> Iterator[tuple[str, Performance]]:
    """Answering blind, two classifiers on all that the limits allow, and the user's own model."""
    situation, X = judge.situation, judge.cases.X
    yield from _at_each_threshold("blind", judge, np.tile(situation.world.prior, (len(X), 1)), 0, 0)
    allowed = _allowed(situation, np.ones(len(situation.columns), bool))
    used = [name for name in np.array(situation.columns)[allowed] if name != STAKE]
    both = pd.get_dummies(pd.concat([past.X, X])[used], columns=[used[GATE]], dtype=float)
    weights = past.keywords.get("sample_weight")
    for name, classifier, table in [
        ("logistic regression", LogisticRegression(max_iter=300), both.fillna(both.mean())),
        ("boosting", HistGradientBoostingClassifier(max_depth=3, random_state=0), both),
    ]:
        classifier.fit(table[: len(past.y)], past.y, sample_weight=weights)
        proba = classifier.predict_proba(table[len(past.y) :])
        yield from _at_each_threshold(name, judge, proba, *_purchases(judge, allowed))
    reads = np.isin(situation.columns, UsersModel(situation.world).feature_names_in_)
    if situation.final_model and np.array_equal(_allowed(situation, reads), reads):
        yield "the user's model", judge.of(judge.final_answers, *_purchases(judge, reads))


def _allowed(situation: Situation, wanted: Array) -> Array:
    """(columns,): as many of `wanted` as the limits allow, the cheapest first."""
    wanted = wanted & ~(situation.is_delayed & (situation.max_waits == 0))
    taken = np.zeros_like(wanted)
    for column in np.argsort(situation.prices, stable=True):
        taken[column] = wanted[column]
        taken[column] &= situation.bill(taken) <= (situation.budget or np.inf)
    return taken


def _purchases(judge: Judge, panel: Array) -> tuple[Array, Array]:
    """Each case's bill and waits, if it gets all of `panel` that applies to it."""
    bought = judge.cases.X.notna().to_numpy() & panel
    return judge.situation.bill(bought), (bought & judge.situation.is_delayed).any(1)


def _at_each_threshold(
    name: str, judge: Judge, proba: Array, spent: Array | float, waits: Array | float
) -> Iterator[tuple[str, Performance]]:
    situation, X = judge.situation, judge.cases.X
    costs = situation.error_costs(X[STAKE].to_numpy() if situation.stakes else np.ones(len(X)))
    risks, classes = np.einsum("nc,nca->na", proba, costs), proba.shape[1]
    for factor in MISS_FACTORS if "min_recall" in situation.arguments else [1]:
        dearer = risks.copy()
        dearer[:, 1:classes] += (factor - 1) * situation.world.misses[0] * proba[:, :1]
        yield name, judge.of(dearer.argmin(1), spent, waits)
