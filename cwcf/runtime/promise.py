"""A guaranteed recall, and its exact binomial test on held-back rows.

`fit/constraints.py` searches for a policy that passes the test.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError, suggest
from cwcf.files.tables.levels import Levels


@dataclass(frozen=True)
class Promise:
    """One entry of `min_recall`, and how the model did in its test.

    Attributes
    ----------
    classes : list of int
        Indices into the model's `classes`. A row of one is missed if it gets a class outside them.
    recall, confidence : float
    rows, misses : int
        How many rows of these classes were held back for the test, and how many it missed.
        With groups, weights or unmeasured tests, these are effective numbers.
    """

    STORED_AS: ClassVar[str] = "promise"
    LOSS: ClassVar[type[ErrorMatrix]] = ErrorMatrix  # the kind of loss that counts its misses
    A_MEASURE: ClassVar[str] = "a recall"
    measure: ClassVar[str] = "recall"
    counts_misses: ClassVar[bool] = True
    sets_the_loss: ClassVar[bool] = False

    classes: list[int]
    recall: float
    confidence: float
    rows: int = 0
    misses: int = 0

    @property
    def argument(self) -> str:
        return f"min_{self.measure}"

    def aim(self, classes: Sequence[Any]) -> str:
        """Returns the promise in words, as in "a recall of 0.95 for overt"."""
        return f"{self.A_MEASURE} of {self.recall:g} for {self.name(classes)}"

    def covers(self, y: Array) -> Array:
        return np.isin(y, self.classes)

    def covered(self, rows: Rows) -> Array:
        """Returns an (n,) mask of the rows that the promise is about."""
        return self.covers(self.LOSS.truth(rows))

    def surcharge(self, terms: Terms, train: Rows) -> Array:
        """Returns (C, A) the mean cost of a miss in the cells that are misses, and 0 in the others.

        Adding it to the error costs of `terms` about doubles what a miss costs.
        """
        typical = terms.at(float(np.median(terms.stakes(train.x))))
        cells = self.is_miss(terms.error_costs.shape)
        return cells * (typical.regrets[cells].mean() or typical.mistake)

    def unit_loss(self, terms: Terms, train: Rows) -> ErrorMatrix:
        """Returns error costs under which only misses cost, scaled by the promised recall.

        A policy with exactly that recall loses 1 per case on average, at the class shares of
        `train`.
        """
        share = max(train.prior(terms.loss.classes)[self.classes].sum(), 1 / len(train))
        costs = self.is_miss(terms.error_costs.shape) / ((1 - self.recall) * share)
        return self.LOSS(costs, terms.stake)

    def is_miss(self, shape: tuple[int, ...]) -> Array:
        """Returns (C, A) which cells of an error-cost table of this shape are misses."""
        answers, true = np.arange(shape[1]), np.arange(shape[0])[:, None]
        return self.covers(true) & ~self.covers(answers) & (answers < shape[0])

    @property
    def fewest_rows(self) -> int:
        """The fewest held-back rows with which the test can pass, even if none is missed."""
        return max(1, math.ceil(math.log(1 - self.confidence) / math.log(self.recall) - 1e-9))

    def tested(
        self, rows: Rows, outcome: Outcome, terms: Terms, weights: Array, heaviest: float
    ) -> "Promise":
        """Returns a copy with the numbers of held-back rows and of misses, for the binomial test.

        `rows` are the held-back rows of the promised classes, with `weights` (n,), and `outcome` is
        what the policy did for them. `heaviest` is the weight of the heaviest group of rows, held
        back or not.
        """
        missed = self.is_miss(terms.error_costs.shape)[self.LOSS.truth(rows), outcome.label]
        return self.counted(missed, weights, rows.groups, heaviest)

    def counted(self, missed: Array, weights: Array, groups: Array, heaviest: float) -> "Promise":
        """Returns the promise with the effective numbers of rows and misses for its binomial test.

        `missed` (n,) marks the held-back rows that the policy missed.
        """
        if not weights.any():
            return replace(self, rows=0, misses=0)
        from cwcf.runtime.promise_counts import effective_counts  # only a fit may need SciPy

        rows, misses = effective_counts(missed, weights, groups, heaviest, self.confidence)
        return replace(self, rows=rows, misses=misses)

    def at_best(self, weights: Array, groups: Array, heaviest: float) -> "Promise":
        """Returns a copy with the counts that its test would have if no row were missed."""
        return self.counted(np.zeros(len(weights), bool), weights, groups, heaviest)

    def failure(self, classes: Sequence[Any], terms: Terms) -> str:
        """Says why it cannot be promised, after even the strictest policy has failed this test."""
        return (
            f"A{self.aim(classes)[1:]} cannot be promised: even the most careful policy missed"
            f" {self.misses} of the {self.rows} rows that were held back, counted by their weights"
            f" and groups. {self._cure(terms)}"
        )

    def _cure(self, terms: Terms) -> str:
        """Lists the changes that could help. With no miss, only the count of rows is at fault."""
        cures = ["Lower a recall or the confidence", "add rows"]
        if self.misses:
            cures += ["raise any budget"] + ["allow more waits"] * (terms.max_waits < np.inf)
            if terms.error_costs.shape[1] == terms.loss.classes:
                cures += ["add an answer such as 'refer' to the error costs, which is never a miss"]
        return f"{', '.join(cures[:-1])}, or {cures[-1]}."

    @property
    def passed(self) -> bool:
        """Whether an exact binomial test shows the recall to be above the promised one."""
        counts = np.arange(self.misses + 1)
        log_ways = np.r_[0, np.log((self.rows - counts[:-1]) / counts[1:]).cumsum()]
        log_chances = counts * math.log(1 - self.recall) + (self.rows - counts) * math.log(
            self.recall
        )
        return bool(np.exp(log_ways + log_chances).sum() <= (1 - self.confidence) * (1 + 1e-9))

    def key(self, classes: Array) -> Any:
        """Its key in `min_recall`: a class, or a tuple of them."""
        labels = classes[self.classes].tolist()
        return tuple(labels) if len(labels) > 1 else labels[0]

    def name(self, classes: Sequence[Any]) -> str:
        if len(self.classes) == len(classes):
            return "all classes"
        return " or ".join(str(classes[place]) for place in self.classes)

    def describe(self, classes: Sequence[Any]) -> str:
        """The promise and its test as a sentence, given the model's `classes`."""
        return (
            f"With {100 * self.confidence:g}% confidence, it misses at most"
            f" {100 * (1 - self.recall):.4g}% of the new cases that are {self.name(classes)}. Of"
            f" {self.rows:,} such rows that were held back to test this, it missed {self.misses:,}."
        )


def read_promises(min_recall: Any, confidence: Any, classes: list[Any]) -> list[Promise]:
    """Checks the estimator's `min_recall` and `confidence`, and returns their promises."""
    check_confidence(confidence)
    if min_recall is None:
        return []
    if not isinstance(min_recall, Mapping):
        raise InputError(
            f"min_recall is {min_recall!r}. Name the class too, as in {{{classes[-1]!r}: 0.95}}."
        )
    promises, known = [], Levels(classes)
    for key, recall in min_recall.items():
        places = set()
        for label in key if isinstance(key, tuple | frozenset) else [key]:
            if (place := known.find(label)) is None:
                raise InputError(f"min_recall names no class {label!r}. {suggest(label, classes)}")
            places.add(place)
        if not 0 < len(places) < len(classes):
            raise InputError(
                f"min_recall for {key!r} promises nothing. Name some of the classes, but not all"
                " of them together."
            )
        if not is_share(recall):
            raise InputError(
                f"min_recall for {key!r} is {recall!r}. Give a share between 0 and 1, such as 0.95;"
                " no number of rows can show a recall of 1."
            )
        promises.append(Promise(sorted(places), float(recall), float(confidence)))
    return promises


def check_confidence(confidence: Any) -> None:
    if not is_share(confidence):
        raise InputError(
            f"confidence is {confidence!r}. Give a share between 0 and 1, such as 0.9."
        )


def is_share(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < 1
