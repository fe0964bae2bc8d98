"""Where other values of one feature would take a case. The page's what_if.js does the same."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Explains, Freezes
from cwcf.core.conditions import NO_HIGH, NO_LOW, Bound, as_values
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Policy, State
from cwcf.core.resuming import in_use
from cwcf.core.terms import Terms
from cwcf.plans.describing import HasBounds, is_written_out
from cwcf.plans.wording import Wording


def acts_in_steps(policy: Policy) -> bool:
    """Whether the policy treats all values between two thresholds exactly alike, as a tree does."""
    return isinstance(policy, Explains) and is_written_out(policy)


class Traits(NamedTuple):
    """Which explanations a policy supports.

    They are looked up once, since `isinstance` on a `typing.Protocol` is slow.
    """

    explains: bool  # it has cut points
    is_exact: bool  # it acts exactly alike between them
    read: Array | None  # (F,): the features that it may look at, if it says


class Outcome(NamedTuple):
    """Where a value would take a case: the answer at that point, and the features asked next."""

    answer: int
    next: tuple[int, ...]


class Stretch(NamedTuple):
    """The numbers between two bounds."""

    low: Bound
    high: Bound

    def __contains__(self, value: object) -> bool:
        assert isinstance(value, float)
        return self.low <= Bound(value, after=False) < self.high

    @property
    def example(self) -> float:
        low, high = self.low.value, self.high.value
        if high < np.inf and self.high.after:
            return high
        if np.isfinite([low, high]).all():
            return low / 2 + high / 2
        return high - 1 - abs(high) if high < np.inf else low + 1 + abs(low) if low > -np.inf else 0


class Run(NamedTuple):
    """Values of one feature that have the same outcome."""

    words: str
    outcome: Outcome


def outcomes_with(
    policy: Policy,
    terms: Terms,
    state: State,
    given: Array,
    tried: Array,
    asked: Array,
    waited: bool = False,
) -> list[Outcome]:
    """Returns the answer and the next tests of each case of `state`, were its values `given`.

    `tried` (n, F) marks the one feature of each case whose value is made up. If that is among the
    tests `asked` (n, F), the value is its result. Otherwise it replaces the result in hand.
    `waited` says that a delayed result of the present round is in already. `state` is used up.
    """
    ledger, coming, following = Ledger(terms, given), tried & asked, asked & ~tried
    ledger.state, rows = state, np.flatnonzero(coming.any(1))
    is_last: Array = following.sum(1) == 0  # no other result of the round is still out
    if len(rows):
        ledger.record(rows, coming[rows], given[rows], waited=True)
        state.waits[rows] += (is_last & (waited | (coming & terms.is_delayed).any(1)))[rows]
    state.values[:] = in_use(given, state.bought, terms)
    if (choosing := is_last | ~coming.any(1)).any():
        following[choosing] = ledger.next_round(state[choosing], policy)
    orders = (tuple(own.nonzero()[0].tolist()) for own in following)
    return list(map(Outcome, policy.classify(state, terms).label.tolist(), orders))


@dataclass(frozen=True)
class Situation:
    """One case as it stands, with methods that try other values for one of its features.

    Its `state` does not yet count the wait for results that are still out.
    """

    policy: Policy
    terms: Terms
    wording: Wording
    state: State
    given: Array  # (F,): the values in hand, with those that are set aside
    asked: list[int]  # what it is waiting for
    waited: bool  # a delayed result of that round is in
    ranges: dict[int, str]  # the values that were given as "<0.5", and so are not known exactly
    is_written: bool = False  # the policy is a protocol that its user wrote

    @cached_property
    def traits(self) -> Traits:
        read = self.policy.asks_for if isinstance(self.policy, Freezes) else None
        return Traits(isinstance(self.policy, Explains), acts_in_steps(self.policy), read)

    def stretches(self, feature: int) -> list[Stretch]:
        """Cuts the number line at the policy's thresholds, and at the bounds of prerequisites."""
        cuts = self.policy.cut_points(feature) if isinstance(self.policy, Explains) else np.zeros(0)
        bounds = set(map(Bound, cuts.tolist()))
        if isinstance(self.policy, HasBounds):
            bounds = set(self.policy.bounds(feature))
        for _, needed, value in self.terms.requires:
            if needed == feature and value is not None:
                bounds |= set(as_values(value).bounds) - {NO_LOW, NO_HIGH}
        return [Stretch(*ends) for ends in pairwise([NO_LOW, *sorted(bounds), NO_HIGH])]

    def outcomes(self, feature: int, values: list[float]) -> list[Outcome]:
        """Returns the outcome for each value of a feature.

        If the feature is being asked for, the value is its result. Otherwise it replaces the result
        in hand.
        """
        given, features = np.tile(self.given, (len(values), 1)), np.arange(len(self.given))
        given[:, feature] = values
        tried, asked = (
            np.broadcast_to(np.isin(features, own), given.shape) for own in ([feature], self.asked)
        )
        states = self.state[np.zeros(len(values), int)]
        return outcomes_with(self.policy, self.terms, states, given, tried, asked, self.waited)

    def outcomes_of_new_cases(self, feature: int, values: list[float]) -> list[Outcome]:
        """Returns the outcome that a fresh case would have, for each of `values` of `feature`.

        That case starts from nothing and gets this case's other results as it asks for them. It
        runs until it is answered, or asks for a test that this case has not had. So it may stop
        sooner than this case did, and never see the results that settled this one.
        """
        given = np.tile(self.given, (len(values), 1))
        given[:, feature] = values
        told = self.state.bought | self.state.unavailable
        ledger = Ledger(self.terms, np.where(told, np.nan, given))
        live, lacking = np.arange(len(values)), np.zeros(given.shape, bool)
        while len(live):
            asked = ledger.next_round(ledger.state[live], self.policy)
            lacking[live] = asked & ~told
            goes_on = asked.any(1) & ~lacking[live].any(1)
            live = live[goes_on]
            ledger.record(live, asked[goes_on], given[live])
        following = [tuple(np.flatnonzero(own).tolist()) for own in lacking]
        labels = self.policy.classify(ledger.state, self.terms).label.tolist()
        return list(map(Outcome, labels, following))

    def _both_outcomes(self, feature: int, values: list[float]) -> list[tuple[Outcome, Outcome]]:
        here, anew = self.outcomes(feature, values), self.outcomes_of_new_cases(feature, values)
        return list(zip(here, anew, strict=True))

    def examples(self, feature: int) -> list[float]:
        """Returns the values to try for a feature: each category, or one number in each range."""
        if count := self.wording.choices(feature):
            return list(map(float, range(count)))
        return [stretch.example for stretch in self._tried(feature)]

    def _tried(self, feature: int) -> list[Stretch]:
        # If the thresholds are only approximate, we skip the range above the last one, as its
        # example value would not be a round number.
        return self.stretches(feature)[: None if self.traits.is_exact else -1]

    def runs(self, feature: int) -> list[Run]:
        """Groups the feature's values by outcome, and words each group to cover only its values.

        Where a policy's cut points are only rough, a run of numbers is shown by one example.
        """
        wording, found = self.wording, []
        if wording.choices(feature):
            codes: dict[Outcome, list[int]] = {}
            for code, outcome in enumerate(self.outcomes(feature, self.examples(feature))):
                codes.setdefault(outcome, []).append(code)
            return [Run(wording.among(feature, own), outcome) for outcome, own in codes.items()]
        if not (stretches := self._tried(feature)):
            return []
        outcomes = self.outcomes(feature, [stretch.example for stretch in stretches])
        for outcome, pairs in groupby(zip(outcomes, stretches, strict=True), lambda pair: pair[0]):
            own = [stretch for _, stretch in pairs]
            if self.traits.is_exact:
                found.append(Run(wording.between(feature, own[0].low, own[-1].high), outcome))
            else:
                found.append(Run(wording.value(feature, own[len(own) // 2].example), outcome))
        return found

    def ground(self, feature: int) -> tuple[str, bool]:
        """Returns a feature's result in words, and whether another value could change the outcome.

        If one could, a number is worded as the range around it that gives the same outcome, such as
        "above 5". Two outcomes are checked: that of correcting this case, and that of a fresh case
        with the same other results.
        """
        value, count = float(self.given[feature]), self.wording.choices(feature)
        if count and value in range(count):
            outcomes = self._both_outcomes(feature, list(map(float, range(count))))
            return self.wording.value(feature, value), len(set(outcomes)) > 1
        stretches = self.stretches(feature)
        outcomes = self._both_outcomes(feature, [stretch.example for stretch in stretches])
        first = last = next(place for place, stretch in enumerate(stretches) if value in stretch)
        decides = len(set(outcomes)) > 1
        while decides and first > 0 and outcomes[first - 1] == outcomes[first]:
            first -= 1
        while decides and outcomes[last + 1 : last + 2] == [outcomes[last]]:
            last += 1
        return self.wording.between(feature, stretches[first].low, stretches[last].high), decides

    def ground_of_an_estimate(self, feature: int) -> tuple[str, bool]:
        """Returns a feature's result in words, and whether another value could change the estimate.

        It is for a numeric target. The words give the exact value, since no range of values need
        share one estimate.
        """
        value, values = float(self.given[feature]), self.examples(feature)
        if not self.wording.choices(feature):  # an estimate may also vary between two thresholds
            values = [*values, value + 1 + abs(value)]
        outcomes = self._both_outcomes(feature, [value, *values])
        return self.wording.value(feature, value), len(set(outcomes)) > 1

    def is_settled_by(self, feature: int, possible: Stretch) -> bool:
        """Whether the outcome is the same for every value of `feature` in the range `possible`.

        A result that was given as a bound, such as "<0.5", is then precise enough.
        """
        parts = (
            Stretch(max(low, possible.low), min(high, possible.high))
            for low, high in self.stretches(feature)
        )
        values = [part.example for part in parts if part.low < part.high]
        return len(set(self.outcomes(feature, [float(self.given[feature]), *values]))) == 1
