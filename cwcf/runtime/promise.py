"""A promise about misses, and its exact binomial test. `fit/constraints.py` makes it hold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError, suggest
from cwcf.files.tables.levels import Levels


@dataclass(frozen=True)
class Promise:
    """One entry of `min_recall` or `min_agreement`, and how the model did in its test.

    Attributes
    ----------
    classes : list of int
        Places in the model's `classes`. A row of any of them is missed if it gets another class.
    recall, confidence : float
    rows, misses : int
        How many rows of these classes were held back for the test, and how many it missed.
        With groups, weights or unmeasured tests, these are effective numbers.
    agreement : bool
        A row's class is then the final model's answer, and any other answer is a miss.
    """

    STORED_AS: ClassVar[str] = "promise"
    counts_misses: ClassVar[bool] = True

    classes: list[int]
    recall: float
    confidence: float
    rows: int = 0
    misses: int = 0
    agreement: bool = False

    @property
    def measure(self) -> str:
        return "agreement" if self.agreement else "recall"

    @property
    def argument(self) -> str:
        return f"min_{self.measure}"

    def aim(self, classes: Sequence[Any]) -> str:
        """Returns the promise in words, as in "a recall of 0.95 for overt"."""
        measure = "an agreement" if self.agreement else "a recall"
        return f"{measure} of {self.recall:g} for {self.name(classes)}"

    def covers(self, y: Array) -> Array:
        return np.isin(y, self.classes)

    def covered(self, rows: Rows) -> Array:
        """Returns (n,) the rows that the promise is about."""
        return self.covers(self._due(rows))

    def _due(self, rows: Rows) -> Array:
        """Returns (n,) each row's true class, or for an agreement, the final model's answer."""
        return rows.final if self.agreement and rows.final is not None else rows.y

    @property
    def sets_the_loss(self) -> bool:
        """An agreement is to be kept at the least spending, whatever the stated error costs are."""
        return self.agreement

    def surcharge(self, terms: Terms, train: Rows) -> Array:
        """Returns (C, A) the mean cost of a miss in the cells that are misses, and 0 in the others.

        Adding it to the error costs of `terms` about doubles what a miss costs.
        """
        typical = terms.at(float(np.median(terms.stakes(train.x)))) if terms.stake else terms
        cells = self.is_miss(terms.error_costs.shape)
        return cells * (typical.regrets[cells].mean() or typical.mistake)

    def unit_costs(self, terms: Terms, train: Rows) -> Array:
        """Returns (C, A) error costs under which exactly the promised recall loses 1 per case.

        Only the misses cost anything.
        """
        share = max(train.prior(terms.loss.classes)[self.classes].sum(), 1 / len(train))
        return self.is_miss(terms.error_costs.shape) / ((1 - self.recall) * share)

    def is_miss(self, shape: tuple[int, ...]) -> Array:
        """Returns (C, A) which cells of an error-cost table of this shape are misses."""
        answers, true = np.arange(shape[1]), np.arange(shape[0])[:, None]
        if self.agreement:
            return self.covers(true) & (answers != true)
        return (
            self.covers(np.arange(shape[0]))[:, None] & ~self.covers(answers) & (answers < shape[0])
        )

    @property
    def fewest_rows(self) -> int:
        """The fewest held-back rows with which the test can pass, even if none is missed."""
        return max(1, math.ceil(math.log(1 - self.confidence) / math.log(self.recall) - 1e-9))

    def tested(
        self, rows: Rows, outcome: Outcome, terms: Terms, weights: Array, heaviest: float
    ) -> "Promise":
        """Returns the promise with the counts of its test on covered `rows` with `weights` (n,).

        `heaviest` is the most that a group can weigh.
        """
        missed = self.is_miss(terms.error_costs.shape)[self._due(rows), outcome.label]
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
        """As `tested`, had none of the rows been missed."""
        return self.counted(np.zeros(len(weights), bool), weights, groups, heaviest)

    def failure(self, classes: Sequence[Any]) -> str:
        """Says why it cannot be promised, after even the strictest policy has failed this test."""
        cure = (
            "Lower the agreement or the confidence, add rows, or let the budgets and the waits"
            " cover all that final_model reads. If it takes blanks as they are, give"
            " blanks='unavailable'."
            if self.agreement
            else "Lower a recall or the confidence, add rows, raise the budget, or allow an answer"
            " that is no class, such as 'refer'."
        )
        return (
            f"A{self.aim(classes)[1:]} cannot be promised: even the most careful policy missed"
            f" {self.misses} of the {self.rows} rows that were held back, counted by their weights"
            f" and groups. {cure}"
        )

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
        if self.agreement:
            which = f" that it calls {self.name(classes)}" * (len(self.classes) < len(classes))
            return (
                f"With {100 * self.confidence:g}% confidence, it agrees with your model on at least"
                f" {100 * self.recall:.6g}% of the new cases{which}. Of {self.rows:,} such rows"
                f" that were held back to test this, it differed on {self.misses:,}."
            )
        return (
            f"With {100 * self.confidence:g}% confidence, it misses at most"
            f" {100 * (1 - self.recall):.4g}% of the new cases that are {self.name(classes)}. Of"
            f" {self.rows:,} such rows that were held back to test this, it missed {self.misses:,}."
        )


def read_promises(min_recall: Any, confidence: Any, classes: list[Any]) -> list[Promise]:
    """Checks the estimator's `min_recall` and `confidence`, and returns their promises."""
    if not _is_share(confidence):
        raise InputError(
            f"confidence is {confidence!r}. Give a share between 0 and 1, such as 0.9."
        )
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
        if not _is_share(recall):
            raise InputError(
                f"min_recall for {key!r} is {recall!r}. Give a share between 0 and 1, such as 0.95;"
                " no number of rows can show a recall of 1."
            )
        promises.append(Promise(sorted(places), float(recall), float(confidence)))
    return promises


def read_agreements(min_agreement: Any, confidence: float, classes: list[Any]) -> list[Promise]:
    """Returns the promises for `min_agreement`: one share for all rows, or a share by class.

    If a class is left out, all rows together are also promised the lowest of the shares. Otherwise
    it would be cheapest never to answer that class.
    """
    if min_agreement is None:
        return []
    by_class = min_agreement if isinstance(min_agreement, Mapping) else {}
    shares = list(by_class.values()) or [min_agreement]
    if not all(map(_is_share, shares)):
        raise InputError(
            f"min_agreement is {min_agreement!r}. Give a share between 0 and 1, such as 0.99, or"
            f" one by class, as in {{{classes[-1]!r}: 0.95}}."
        )
    known = Levels(classes)
    places = [[known.place(label, "min_agreement names no class")] for label in by_class]
    if len({place for [place] in places}) < len(classes):
        places, shares = [*places, list(range(len(classes)))], [*by_class.values(), min(shares)]
    return [
        Promise(covered, float(share), float(confidence), agreement=True)
        for covered, share in zip(places, shares, strict=True)
    ]


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < 1
