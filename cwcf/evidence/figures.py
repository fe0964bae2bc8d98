"""Outcomes as numbers with 95% intervals, in plain dicts and lists."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.terms import Terms
from cwcf.evidence.intervals import Design, Interval, Mean, unseen_stake
from cwcf.fit.records.censoring import Weighting
from cwcf.runtime.model import Model
from cwcf.runtime.promise import Promise
from cwcf.runtime.totals import has_total_cost

CALIBRATION_BINS, ROWS_A_BIN = 10, 30
CANNOT_TELL = "the records cannot tell"
DIFFERENCES = {  # the key in `Judged.against` for the difference of each mean
    "total_cost": "difference",
    "spent": "spent_difference",
    "accuracy": "accuracy_difference",
}
VERDICTS = {  # if the model's mean is clearly lower, clearly higher, neither, or equal row by row
    "total_cost": (
        "the model costs less",
        "the model costs more",
        "no clear difference",
        "the same",
    ),
    "spent": ("spends less", "spends more", "spends about as much", "spends the same"),
    "accuracy": (
        "more mistakes",
        "fewer mistakes",
        "no clear difference in mistakes",
        "as many mistakes",
    ),
}


@dataclass(frozen=True)
class Judged:
    """One policy's outcome on labelled rows, and the figures and intervals that follow from it."""

    model: Model  # for its terms and its classes
    outcome: Outcome  # in which the stranded rows are billed
    y: Array
    weighting: Weighting
    design: Design
    offsets: dict[str, Array]  # the model's means less each refit's, each on its own training rows
    final: Array | None = None  # the answers of the user's own model
    reference: Weighting | None = None  # for `final`, which some rows may lack
    differs_elsewhere: bool = False  # in a subgroup: it answers unlike the model in other rows

    @property
    def weights(self) -> Array | None:
        """Each row's weight (n,), or None if the records cannot support any figure."""
        return self.weighting.weights

    @property
    def _weights(self) -> Array:
        return np.zeros(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def _by_row(self) -> dict[str, Array]:
        """Maps each figure, such as "spent", to the values (n,) by row of which it is the mean."""
        outcome, terms = self.outcome, self.model.terms
        return {
            "accuracy": outcome.label == self.y,
            **terms.loss.measures(self.y, outcome.proba),
            "spent": outcome.spent,
            "features": outcome.bought.sum(1),
            "total_cost": outcome.total_costs(self.y, terms),
        } | ({"waits": outcome.waits} if terms.delayed else {})

    def _mean(self, name: str) -> Mean:
        return Mean.of(self._by_row[name], self._weights)

    def _at_largest_stake(self, at_risk: Array | bool = True) -> Terms:
        """Returns the terms at the largest stake that this sample may plausibly have missed.

        `at_risk` is as in `unseen_stake`. Terms with no stake are returned as they are.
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
        """Returns (2,) how far the mean of `values` (n,) could fall and rise, given stranded rows.

        A stranded row lacks a test that the policy orders, and no similar row can stand in for it.
        So its true value may be anywhere from `least` to `most`.
        """
        unknown = weights * self.weighting.stranded / weights.sum()
        return np.array([unknown @ (least - 1.0 * values), unknown @ (most - 1.0 * values)])

    def _doubt_of(self, name: str) -> Array:
        """Returns (2,) how far the figure `name` could fall and rise, given stranded rows.

        Those are the rows whose outcome is unknown, as they lack a test that the policy orders.
        """
        if not self.weighting.stranded.any():
            return np.zeros(2)
        certain = self.weighting.certain
        bill = self.model.terms.bill(certain)
        least = {"spent": bill, "total_cost": bill, "features": certain.sum(1)}.get(name, 0)
        return self._doubt(self._by_row[name], least, self._most_possible[name], self._weights)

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
        for name in self._by_row if self.weights is not None else ():
            if name != "total_cost" or has_total_cost(self.model):
                means[name], intervals[name] = self._mean(name).value, self._interval(name)
        if self.final is not None:
            means["agreement"], ends = self._against_final.share(outcome.label == self.final)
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
        terms, features = self._at_largest_stake(), self.outcome.bought.shape[1]
        spent, waits = float(terms.bill(np.ones(features, bool))), float(len(terms.delayed))
        if self.outcome.spent.max() <= terms.budget:  # not every rival keeps the limits
            spent = min(spent, terms.budget)
        if self.outcome.waits.max() <= terms.max_waits:
            waits = min(waits, terms.max_waits)
        total = spent + terms.wait_cost * waits + terms.loss.dearest
        return dict.fromkeys(self._by_row, 1.0) | {  # the others, such as accuracy, are shares
            "spent": spent,
            "features": features,
            "waits": waits,
            "total_cost": total,
        }

    def _reaching(
        self, interval: Interval, name: str, least: float = 0, most: float = np.inf
    ) -> Interval:
        """Widens the cross-validated `interval` of the figure `name`, to cover the full model.

        The model that was fitted to all rows may trade spending against errors differently from the
        folds' models. We extend the interval by its mean offset from them, and by the part of their
        scatter that their different rows do not explain. The result is clipped to `least` and
        `most`.
        """
        if interval is None or not len(offsets := self.offsets.get(name, np.zeros(0))):
            return interval and np.clip(interval, least, most).tolist()
        half, offset = (interval[1] - interval[0]) / 2, offsets.mean()
        scatter = 0  # a large table may have been judged on one fold
        if len(offsets) > 1:
            scatter = max(0, 1.96**2 * offsets.var(ddof=1) - half**2 / (len(offsets) - 1))
        more = (half**2 + scatter) ** 0.5 - half
        ends = interval[0] + min(offset, 0) - more, interval[1] + max(offset, 0) + more
        return np.clip(ends, least, most).tolist()

    def confusion(self) -> Array:
        """Returns the confusion matrix (C, A), true classes by answers, in weighted rows.

        The counts are rounded.
        """
        classes, answers = len(self.model.classes), len(self.model.answers)
        counts = np.bincount(
            self.y * answers + self.outcome.label, self._weights, classes * answers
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
            given = self._weights * (self.outcome.label == number)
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
    def _against_final(self) -> "Judged":
        return replace(self, weighting=self.reference or self.weighting)

    def promised(self, promise: Promise) -> dict[str, Any]:
        judged = self._against_final if promise.agreement else self
        due = self.final if promise.agreement and self.final is not None else self.y
        missed = promise.is_miss(self.model.terms.error_costs.shape)[due, self.outcome.label]
        covered = promise.covers(due)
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

        `difference` is that of the total costs: below zero, this one is cheaper. With no error
        cost there is none, and the verdict is about spending and mistakes.
        """
        found: dict[str, Any] = {"verdict": CANNOT_TELL}
        for name, key in DIFFERENCES.items():
            found[key] = found[f"{key}_interval"] = None
            known = name != "total_cost" or has_total_cost(self.model)
            if known and self.weights is not None and rival.weights is not None:
                found[key], found[f"{key}_interval"] = self._difference(rival, name)
        if found["spent_difference"] is None:
            return found
        verdicts = {
            name: self._verdict(rival, name, found[f"{key}_interval"])
            for name, key in DIFFERENCES.items()
        }
        apart = f"{verdicts['spent']}; {verdicts['accuracy']}"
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
        return gap.value, self._reaching(ends, name, -np.inf)

    def _verdict(self, rival: "Judged", name: str, interval: Interval) -> str:
        lower, higher, unclear, same = VERDICTS[name]
        if interval and (interval[1] < 0 or interval[0] > 0):
            return lower if interval[1] < 0 else higher
        gap = self._mean(name) - rival._mean(name)
        return unclear if gap.value or gap.influence.any() else same

    def usually_bought(self) -> list[str]:
        """Returns the names of the features that at least half of the rows ask for."""
        asked = np.flatnonzero((self.outcome.asked_at >= 0).mean(0) >= 0.5)
        return [str(self.model.features[feature]) for feature in asked]


def recalls(
    model: Model, label: Array, y: Array, weights: Array, of_final: bool = False
) -> dict[str, float]:
    """Returns the recall of each class and each promise, keyed as in `Judged.offsets`.

    With `of_final`, `y` are the answers of the user's own model, and the shares are agreements.
    """
    found = {f"class {number}": (label == y, y == number) for number in range(len(model.classes))}
    found = {"agreement": (label == y, y >= 0)} if of_final else found
    for place, promise in enumerate(model.promises):
        if promise.agreement == of_final:
            missed = promise.is_miss(model.terms.error_costs.shape)[y, label]
            found[f"promise {place}"] = ~missed, promise.covers(y)
    return {
        name: float(np.average(hits, weights=weights * among))
        for name, (hits, among) in found.items()
        if weights[among].any()
    }
