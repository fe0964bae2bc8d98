"""Turns a classifier's outcomes on labelled rows into metrics with 95% intervals."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.terms import Terms
from cwcf.evidence.intervals import Design, Interval, Mean, reaching, unseen_stake
from cwcf.evidence.judging import CANNOT_TELL, JudgedPurchases, verdict
from cwcf.fit.records.censoring import Weighting
from cwcf.runtime.model import Model
from cwcf.runtime.promise import Promise
from cwcf.runtime.totals import has_total_cost

CALIBRATION_BINS, ROWS_A_BIN = 10, 30
DIFFERENCES = {  # the key in `Judged.against` for the difference of each mean
    "total_cost": "difference",
    "spent": "spent_difference",
    "accuracy": "accuracy_difference",
    "brier": "brier_difference",  # only under that loss
}


@dataclass(frozen=True)
class Judged(JudgedPurchases):
    """One policy's outcome on labelled rows, and the figures and intervals that follow from it."""

    model: Model  # for its terms and its classes
    outcome: Outcome  # with rows billed for ordered tests that they lack, if none stands in
    y: Array
    row_weights: Array  # (n,): as they were given, before any row stood in for another
    weighting: Weighting
    design: Design
    offsets: dict[str, Array]  # the model's means less each refit's, each on its own training rows
    final: Array | None = None  # the answers of the user's own model
    reference: Weighting | None = None  # for `final`, which some rows may lack
    differs_elsewhere: bool = False  # in a subgroup: it answers unlike the model in other rows
    corrections: dict[str, Array] = field(default_factory=dict)  # as `offsets`, on all rows

    @property
    def _weights(self) -> Array:
        return np.zeros(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def _weights_by_class(self) -> Array:
        """The weights (n,), scaled so that each class keeps the size that the records show.

        Where rows stand in for others, a class gains or loses weight by chance.
        """
        given, found = np.bincount(self.y, self.row_weights), np.bincount(self.y, self._weights)
        return self._weights * (given / np.where(found > 0, found, 1))[self.y]

    @cached_property
    def _by_row(self) -> dict[str, Array]:
        """Maps each figure, such as "spent", to the values (n,) by row of which it is the mean."""
        measures = self.model.terms.loss.measures(self.y, self.outcome.proba)
        return {"accuracy": self.outcome.label == self.y} | measures | self._costs_by_row(self.y)

    def _mean(self, name: str) -> Mean:
        return Mean.of(self._by_row[name], self._weights)

    def _at_largest_stake(self, at_risk: Array | bool = True) -> Terms:
        """Returns the terms with the error costs of a large case that the sample may lack.

        That matters where costs are proportional to a column, the stake. Other terms are returned
        as they are. The stake is extrapolated from the largest among the rows `at_risk` (n,).
        """
        if (stake := (terms := self.model.terms).stake) is None:
            return terms
        usual = stake.usual * self.design.stake_share
        return terms.at(unseen_stake(self.outcome.stakes, usual, at_risk))

    def _dearest_mistake(self, at_risk: Array | bool = True) -> float:
        """Returns the most that one of this policy's answers could cost if it were wrong.

        The interval of a cost allows for one such mistake that the sample happened not to hold.
        """
        loss, outcome = self._at_largest_stake(at_risk).loss, self.outcome
        return float((loss.costs(outcome.proba, outcome.label) - loss.unavoidable).max())

    def share(self, hits: Array, among: Array | bool = True) -> tuple[float | None, Any]:
        """Returns the weighted share of `hits` among some rows, and its interval."""
        weights = self._weights * among
        if (interval := self.design.share(hits, weights)) is None:
            return None, None
        ends = interval + self._doubt(hits, 0, 1, weights)
        return float(np.average(hits, weights=weights)), ends.clip(0, 1).tolist()

    def _doubt(self, values: Array, least: Array | float, most: float, weights: Array) -> Array:
        """Returns the offsets [down, up] by which stranded rows could move the mean of `values`.

        A stranded row lacks a test that the policy orders, and no similar row can stand in for it.
        So its true value may be anywhere from `least` to `most`.
        """
        unknown = weights * self.weighting.stranded / weights.sum()
        return np.array([unknown @ (least - 1.0 * values), unknown @ (most - 1.0 * values)])

    def _doubt_of(self, name: str) -> Array:
        """Returns the offsets [down, up] by which stranded rows could move the figure `name`.

        Those are the rows whose outcome is unknown, as they lack a test that the policy orders.
        """
        if not self.weighting.stranded.any():
            return np.zeros(2)
        least, most = self._least_possible(name), self._most_possible[name]
        return self._doubt(self._by_row[name], least, most, self._weights)

    def _interval(self, name: str) -> Interval:
        if name == "accuracy":
            ends = self.design.share(self._by_row[name], self._weights)
        elif name == "total_cost":
            ends = self.design.cost(self._mean(name), (0, self._dearest_mistake()), 0)
        else:
            ends = self.design.amount(self._mean(name))
        ends = ends and (ends + self._doubt_of(name)).tolist()
        return self._reaching(ends, name, most=self._most_possible[name])

    def summary(self) -> dict[str, Any]:
        """Returns the per-case means, their `intervals`, and figures by class and promise."""
        outcome = self.outcome
        means: dict[str, float | None] = dict.fromkeys(self._by_row)
        intervals = dict.fromkeys(means)
        for name in filter(self._gives, self._by_row):
            means[name], intervals[name] = self._mean(name).value, self._interval(name)
        if judged := self._by_measure.get("agreement"):
            means["agreement"], ends = judged.share(outcome.label == judged.y)
            intervals["agreement"] = self._reaching(ends, "agreement", most=1)
        return means | {
            "supported": self.weights is not None,
            "auc": self.auc(),
            "intervals": intervals,
            "classes": self.by_class(),
            "promises": [self.promised(promise) for promise in self.model.promises],
        }

    @cached_property
    def _most_possible(self) -> dict[str, float]:
        """Maps each figure, such as "spent", to the largest value that one row could have."""
        terms, most = self._at_largest_stake(), self._most_bought()
        most["total_cost"] = most["spent"] + terms.wait_cost * most["waits"] + terms.loss.dearest
        return dict.fromkeys(self._by_row, 1.0) | most  # the others, such as accuracy, are shares

    def _reaching(
        self, interval: Interval, name: str, least: float = 0, most: float = np.inf
    ) -> Interval:
        """Widens the cross-validated `interval` of the figure `name`, to cover the full model."""
        return reaching(interval, self.offsets.get(name), self.corrections.get(name), least, most)

    def confusion(self) -> Array:
        """Returns the confusion matrix (C, A), true classes by answers, in weighted rows.

        The counts are rounded.
        """
        classes, answers = len(self.model.classes), len(self.model.answers)
        counts = np.bincount(
            self.y * answers + self.outcome.label, self._weights_by_class, classes * answers
        )
        return counts.reshape(-1, answers).round().astype(int)

    def by_class(self) -> dict[str, dict[str, Any]]:
        """Returns each class's recall and precision, and the share of it that gets each answer.

        A share is None where no row has the class, or none was given it.
        """
        found, right = {}, self.outcome.label == self.y
        answers = list(map(str, self.model.answers.tolist()))
        for number, label in enumerate(self.model.classes.tolist()):
            recall, interval = self.share(right, self.y == number)
            interval = self._reaching(interval, f"class {number}", most=1)
            given = self._weights_by_class * (self.outcome.label == number)
            own = np.bincount(self.outcome.label, self._weights * (self.y == number), len(answers))
            answered = dict(zip(answers, (own / (own.sum() or 1)).tolist(), strict=True))
            found[str(label)] = {
                "rows": int((self.y == number).sum()),
                "recall": recall,
                "precision": float(np.average(right, weights=given)) if given.any() else None,
                "recall_interval": interval,
                "answered": {answer: part for answer, part in answered.items() if part},
            }
        return found

    @property
    def _by_measure(self) -> dict[str, "Judged"]:
        """This evaluation by kind of promise: "recall" and, with a final model, "agreement".

        For "agreement", that model's answers take the place of the true classes.
        """
        if self.final is None:
            return {"recall": self}
        weighting = self.reference or self.weighting
        return {"recall": self, "agreement": replace(self, y=self.final, weighting=weighting)}

    def promised(self, promise: Promise) -> dict[str, Any]:
        judged = self._by_measure.get(promise.measure, self)
        missed = promise.is_miss(self.model.terms.error_costs.shape)[judged.y, self.outcome.label]
        covered = promise.covers(judged.y)
        recall, interval = judged.share(~missed, covered)
        interval = self._reaching(interval, f"promise {self.model.promises.index(promise)}", most=1)
        return {
            "classes": promise.name(self.model.classes.tolist()),
            "measure": promise.measure,
            "min_recall": promise.recall,
            "confidence": promise.confidence,
            "rows": int((covered & (judged._weights > 0)).sum()),
            "misses": int((missed & (judged._weights > 0)).sum()),
            "recall": recall,
            "recall_interval": interval,
        }

    def auc(self) -> float | None:
        """Returns the one-against-rest area under the ROC curve, averaged over the classes."""
        present = np.flatnonzero(np.bincount(self.y, self._weights))
        if len(present) < 2:
            return None
        areas = [
            roc_auc_score(self.y == label, self.outcome.proba[:, label], sample_weight=self.weights)
            for label in present
        ]
        return float(np.mean(areas))

    def calibration(self) -> list[dict[str, Any]]:
        """Bins the rows by their answer's stated probability, and gives each bin's accuracy."""
        label, proba = self.outcome.label, self.outcome.proba
        rows = np.flatnonzero((label < proba.shape[1]) & (self._weights > 0))
        if not len(rows):
            return []
        stated = proba[rows, label[rows]]
        count = int(np.clip(len(rows) // ROWS_A_BIN, 1, CALIBRATION_BINS))
        bins = np.quantile(stated, np.arange(1, count) / count).searchsorted(stated)
        found = []
        for own in (bins == number for number in np.unique(bins)):
            observed, interval = self.share(
                label == self.y, np.isin(np.arange(len(label)), rows[own])
            )
            predicted = float(np.average(stated[own], weights=self._weights[rows[own]]))
            found.append(
                {
                    "predicted": predicted,
                    "observed": observed,
                    "rows": int(own.sum()),
                    "interval": interval,
                }
            )
        return found

    def against(self, rival: "Judged") -> dict[str, Any]:
        """Returns this policy's means less the rival's, paired by row, and a verdict in words.

        The key `difference` is that of the total costs: below zero, this policy is cheaper. With no
        error cost it is None, and the verdict is about spending and mistakes, or the Brier score.
        """
        found: dict[str, Any] = {"verdict": CANNOT_TELL}
        differences = {name: key for name, key in DIFFERENCES.items() if name in self._by_row}
        for name, key in differences.items():
            found[key] = found[f"{key}_interval"] = None
            if self._gives(name) and rival.weights is not None:
                found[key], found[f"{key}_interval"] = self._difference(rival, name)
        if found["spent_difference"] is None:
            return found
        verdicts = {
            name: verdict(name, self._mean(name) - rival._mean(name), found[f"{key}_interval"])
            for name, key in differences.items()
        }
        apart = f"{verdicts['spent']}; {verdicts.get('brier') or verdicts['accuracy']}"
        return found | {"verdict": verdicts["total_cost"] if has_total_cost(self.model) else apart}

    def _difference(self, rival: "Judged", name: str) -> tuple[float, Interval]:
        gap = self._mean(name) - rival._mean(name)
        # The interval allows for one mistake that the sample missed, unless the two policies answer
        # every row alike: then we assume that they would share it.
        differ, unseen = self.outcome.label != rival.outcome.label, (0.0, 0.0)
        can_differ = differ.any() or rival.differs_elsewhere
        if can_differ and name == "accuracy":
            unseen = -1, 1
        elif can_differ and name == "total_cost":
            unseen = -rival._dearest_mistake(differ), self._dearest_mistake(differ)
        ends = self.design.cost(gap, unseen)
        ends = ends and (ends + self._doubt_of(name) - rival._doubt_of(name)[::-1]).tolist()
        # The rival was refitted on the same few rows, and would gain from more of them as well.
        return gap.value, replace(self, corrections={})._reaching(ends, name, -np.inf)


def recalls(
    model: Model, label: Array, y: Array, weights: Array, measure: str = "recall"
) -> dict[str, float]:
    """Returns the weighted recall of each class and promise, keyed like "class 0" and "promise 0".

    `label` are the policy's answers, and `y` the true classes. If `measure` is "agreement", `y` are
    the answers of the user's own model, and one overall "agreement" replaces the classes' recalls.
    """
    found = {f"class {number}": (label == y, y == number) for number in range(len(model.classes))}
    found = found if measure == "recall" else {measure: (label == y, y >= 0)}
    for place, promise in enumerate(model.promises):
        if promise.measure == measure:
            missed = promise.is_miss(model.terms.error_costs.shape)[y, label]
            found[f"promise {place}"] = ~missed, promise.covers(y)
    return {
        name: float(np.average(hits, weights=weights * among))
        for name, (hits, among) in found.items()
        if weights[among].any()
    }
