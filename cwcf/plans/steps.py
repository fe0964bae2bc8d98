"""The steps that a plan is made of. Each points at those that may follow it.

Steps may be shared, but never form a circle. Features, classes and answers are given by their
places, and values are encoded. While a case goes through a plan, it keeps a total of points for
each class, which starts at 0. A plan that estimates a number keeps the three totals below instead.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values
from cwcf.core.loss import TIE, Loss
from cwcf.core.squared_error import SquaredError

# The three totals of an estimate. NOTHING stays 0, so that a `Lead` can compare with it. TOTAL is
# the sum of points. DOUBT is the variance that unavailable results add.
NOTHING, TOTAL, DOUBT = range(3)

Condition = tuple[int, Values]  # a feature is in hand, and has one of these values
Points = tuple[float, ...]  # for each class


class Item(NamedTuple):
    """A test of an order, for the cases that meet all the conditions `only_if`."""

    feature: int
    only_if: tuple[Condition, ...] = ()


class Lead(NamedTuple):
    """The condition that totals[of] - totals[over] >= at_least."""

    of: int
    over: int
    at_least: float


@dataclass(frozen=True, eq=False)
class Answer:
    """A last step of a plan, which gives a fixed label and fixed class probabilities."""

    LABEL: ClassVar[type] = int

    label: int
    proba: tuple[float, ...]
    share: float | None = None  # of all cases, those that get here

    @property
    def classes(self) -> int:
        return len(self.proba)


@dataclass(frozen=True, eq=False)
class ScoredAnswer:
    """A last step of a plan, which turns each class's total of points into an answer.

    The probabilities are the softmax of log(prior) + totals / scale. The answer is `label` if that
    is given, and else the one of least expected cost.
    """

    LABEL: ClassVar[type] = int

    prior: Array  # (C,)
    scale: float
    costs: Array  # (C, A): true classes by answers
    label: int | None = None
    share: float | None = None  # of all cases, those that get here
    right: float | None = None  # of those, the share whose class is `label`

    @property
    def classes(self) -> int:
        return len(self.prior)

    def proba(self, totals: Array) -> Array:
        logits = np.log(self.prior) + totals / self.scale
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)

    def labels(self, totals: Array) -> Array:
        """Returns (n,) the answers for totals (n, C). The first answer wins a tie."""
        if self.label is not None:
            return np.full(len(totals), self.label)
        expected = self.proba(totals) @ self.costs
        least = expected.min(-1, keepdims=True)
        return (expected <= least + TIE * abs(least)).argmax(-1)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A last step of a plan that gives a number: intercept + slope * the sum of points.

    Its prediction interval follows from `variance`, by the calibration that `loss` holds.
    """

    LABEL: ClassVar[type] = float

    intercept: float
    variance: float  # of its error, where no result is unavailable
    loss: SquaredError
    slope: float = 0.0
    share: float | None = None  # of all cases, those that get here

    @property
    def classes(self) -> int:
        return self.loss.classes

    def labels(self, totals: Array) -> Array:
        return self.intercept + self.slope * totals[:, TOTAL]

    def proba(self, totals: Array) -> Array:
        variance = self.variance + self.slope**2 * totals[:, DOUBT]
        return self.loss.of_normal(self.labels(totals), variance)


End = Answer | ScoredAnswer | Estimate


def end_for(label: float, proba: Array, share: float, loss: Loss) -> Answer | Estimate:
    """Returns the last step of a path, which gives every case this `label` and this `proba`.

    It is an `Estimate` if the `loss` is for a numeric target. `share` is the share of the cases
    that end here.
    """
    if isinstance(loss, SquaredError):
        return Estimate(label, float(loss.moments(proba)[1]), loss, share=share)
    return Answer(int(label), tuple(proba.tolist()), share)


@dataclass(frozen=True, eq=False)
class Order:
    """Asks for some tests together. A test that was asked for before is not asked for again."""

    items: tuple[Item, ...]
    then: "Step"
    delayed_last: bool = False  # the delayed tests go out only when the others are in
    so_far: End | None = None  # the answer while a test is still out; None leaves it to later steps
    saving: float = math.nan  # the error costs that this order and all after it save, per case


@dataclass(frozen=True, eq=False)
class Branch:
    """Goes to the first of `cases` that contains the feature's value. They cover every value."""

    feature: int
    cases: tuple[tuple[Values, "Step"], ...]
    unavailable: "Step"
    so_far: End | None = None  # the answer while the test is still out; if None, as if unavailable


@dataclass(frozen=True, eq=False)
class Add:
    """Adds the points of the band that the feature's value lies in.

    A case that has no value gets the points `otherwise`, if there are any. With no feature, every
    case gets those, which is how a scorecard starts from totals other than 0.
    """

    feature: int | None
    bands: tuple[tuple[Values, Points], ...]
    then: "Step"
    otherwise: Points | None = None
    slope: float = 0.0  # of an estimate: points for each unit of the value, on top of the band's


@dataclass(frozen=True, eq=False)
class Check:
    """Branches on the totals of points, which is how a scorecard stops early.

    A row takes the first of `cases` in which every `Lead` holds: one class is far enough ahead of
    another. If there is none, it goes to `otherwise`.
    """

    cases: tuple[tuple[tuple[Lead, ...], "Step"], ...]
    otherwise: "Step"


Step = Order | Branch | Add | Check | Answer | ScoredAnswer | Estimate


def order_of(features: Iterable[int], then: Step, delayed_last: bool = False) -> Order:
    return Order(tuple(Item(int(feature)) for feature in sorted(features)), then, delayed_last)


def following(step: Step) -> list[Step]:
    """Returns the steps that can come right after `step`."""
    match step:
        case Order() | Add():
            return [step.then]
        case Branch():
            return [*(then for _, then in step.cases), step.unavailable]
        case Check():
            return [*(then for _, then in step.cases), step.otherwise]
    return []


def relinked(step: Step, new: Callable[[Step], Step]) -> Step:
    """A copy of `step` that points at `new(then)` wherever it pointed at `then`."""
    match step:
        case Order() | Add():
            return replace(step, then=new(step.then))
        case Branch():
            cases = tuple((values, new(then)) for values, then in step.cases)
            return replace(step, cases=cases, unavailable=new(step.unavailable))
        case Check():
            checks = tuple((leads, new(then)) for leads, then in step.cases)
            return Check(checks, new(step.otherwise))
    return step
