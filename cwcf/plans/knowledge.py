"""Tracks what is certain about all the cases that follow one path of a plan."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.conditions import ANY, Values, as_values
from cwcf.core.policy import State
from cwcf.core.terms import Terms
from cwcf.plans.steps import Condition


class Result(NamedTuple):
    """The results that are still possible for a feature that has been ordered."""

    values: tuple[Values, ...] = (ANY,)
    may_lack: bool = True  # it may have been unavailable, or ruled out by a prerequisite


@dataclass(frozen=True)
class Knowledge:
    """What one path has ordered, and which results its branches have left possible."""

    terms: Terms = field(compare=False)
    results: tuple[Result | None, ...]  # for each feature; None until it is ordered
    waits: tuple[tuple[int, ...], ...] = ()  # the delayed tests of each round that had some
    has_passed: bool = False  # a step was left without a test that could still be bought

    @staticmethod
    def at_first(terms: Terms) -> "Knowledge":
        return Knowledge(terms, tuple(Result() if own else None for own in terms.is_given))

    def may_hold(self, feature: int, values: Values) -> bool:
        result = self.results[feature]
        return result is not None and any(own & values for own in result.values)

    def may_fail(self, feature: int, values: Values) -> bool:
        result = self.results[feature]
        return not result or result.may_lack or any(own.without(values) for own in result.values)

    def may_lack(self, feature: int) -> bool:
        return self.may_fail(feature, ANY)

    def holding(self, feature: int, values: Values) -> "Knowledge":
        """Returns what is known about a path once a branch has found `feature` among `values`.

        Since the feature has a result, this also shows that its prerequisites held.
        """
        result = self.results[feature]
        assert result
        parts = tuple(part for own in result.values if (part := own & values))
        known = self._with({feature: Result(parts, may_lack=False)})
        for needed, required in self._conditions(feature):
            if known.results[needed] and not self.terms.is_given[feature]:
                known = known.holding(needed, required)
        return known

    def failing(self, feature: int, values: Values) -> "Knowledge":
        """Returns what is known about a path once `feature` is outside `values`, or unavailable."""
        if not (result := self.results[feature]):
            return self
        parts = tuple(part for own in result.values for part in own.without(values))
        return self._with({feature: result._replace(values=parts)})

    def asking(self, features: list[int]) -> "Knowledge":
        delayed = tuple(own for own in features if own in self.terms.delayed)
        waits = (*self.waits, delayed) if delayed and self.terms.max_waits < np.inf else self.waits
        return replace(self._with(dict.fromkeys(features, Result())), waits=waits, has_passed=False)

    def passing(self, features: Iterable[int]) -> "Knowledge":
        """Returns what is known about a path once it moves past a step that orders `features`.

        The result is a copy with `has_passed` set if one of those features was skipped, yet could
        still be bought later. Otherwise it is `self`. The flag matters because a policy starts
        again from its first step in each round, and may then buy the skipped test.
        """
        capped = self.terms.is_delayed & (self._sure_waits >= self.terms.max_waits)
        open_ = ~(self.ordered | self.lost | capped)
        return replace(self, has_passed=True) if open_[list(features)].any() else self

    def merged(self, other: "Knowledge") -> "Knowledge":
        """Returns what holds whichever of two paths a case took. Both ordered the same tests."""
        results = [
            a and b and Result(tuple(dict.fromkeys(a.values + b.values)), a.may_lack or b.may_lack)
            for a, b in zip(self.results, other.results, strict=True)
        ]
        return replace(self, results=tuple(results))

    def gist(self, ahead: frozenset[int]) -> Hashable:
        """Returns a cache key that is equal for paths which the later steps will treat alike.

        `ahead` are the features that those steps use. The key leaves out results that no longer
        matter, so that such paths can share their later steps. Equal keys imply equal later steps
        only as long as the budget forbids no test.
        """
        terms, paid = self.terms, self.may_have_paid
        kept = {*ahead, *terms.mandatory, *np.flatnonzero(terms.bundles.any(1)).tolist()}
        kept |= {feature for need in terms.requires for feature in need[:2]}
        kept |= {feature for tests in self.waits for feature in tests}
        results = tuple(self.results[feature] for feature in sorted(kept))
        bill = float(terms.bill(paid)), (paid @ terms.members > 0).tobytes()
        return results, self.waits, self.has_passed, bill if terms.budget < np.inf else None

    def _with(self, changes: dict[int, Result]) -> "Knowledge":
        results = tuple(changes.get(place, own) for place, own in enumerate(self.results))
        return replace(self, results=results)

    def _conditions(self, feature: int) -> list[Condition]:
        requires = self.terms.requires
        return [(needed, as_values(value)) for own, needed, value in requires if own == feature]

    def open_conditions(self, feature: int) -> tuple[Condition, ...]:
        """Returns the prerequisites of `feature` that some cases on this path meet and some do not.

        Each is a pair of a test that has been ordered, and the values that it must have.
        """
        ordered = (own for own in self._conditions(feature) if self.results[own[0]])
        return tuple(own for own in ordered if self.may_fail(*own) and self.may_hold(*own))

    @cached_property
    def ordered(self) -> Array:
        """(F,) bool: the features ordered on this path, and any that is known from the start."""
        return np.array([result is not None for result in self.results])

    @property
    def most_waits(self) -> int:
        """The most waits that a case on this path can have had. It is 0 if waits are unlimited."""
        return sum(not self.lost[list(tests)].all() for tests in self.waits)

    @cached_property
    def _sure_waits(self) -> int:
        return sum(not all(map(self.may_lack, tests)) for tests in self.waits)

    @cached_property
    def lost(self) -> Array:
        """(F,) bool: the features that no case here can have, being unavailable or ruled out."""
        terms = self.terms
        lost = np.array([result is not None and not result.values for result in self.results])
        for feature, needed, value in terms.requires:
            lost[feature] |= self.ordered[needed] and not self.may_hold(needed, as_values(value))
        return rules.with_dependants(lost, terms)

    @property
    def may_have_bought(self) -> Array:
        return self.ordered & ~self.lost & ~self.terms.is_given

    @property
    def may_have_paid(self) -> Array:
        return self.terms.paid(self.may_have_bought, self.ordered & ~self.terms.is_given)

    def doubts_about_the_cap(self) -> Iterator[Condition]:
        """Yields the conditions that a plan must branch on to know if another wait is allowed.

        Each is a pair (delayed test, `ANY`), which asks whether that test gave a result, since a
        round with no result costs no wait. There are none while the path is below the cap on waits.
        """
        if self.most_waits >= self.terms.max_waits:
            for tests in (tests for tests in self.waits if all(map(self.may_lack, tests))):
                yield from ((own, ANY) for own in tests if not self.lost[own])

    def doubts_about_the_bill(self) -> Iterator[Condition]:
        """Yields the conditions to branch on before all cases on this path have the same bill.

        Each is a pair of a feature and a set of values. It asks whether a prerequisite was met, or
        whether a test gave a result, since one that gave none may not be billed.
        """
        for feature in range(len(self.results)):
            yield from self.open_conditions(feature)
        costly = self.terms.quote(np.zeros(len(self.results), bool)) > 0
        costly |= self.terms.bundles.any(1)
        for feature in np.flatnonzero(self.may_have_bought & costly).tolist():
            if self.may_lack(feature):
                yield feature, ANY

    def hopeful_state(self) -> State:
        """Returns the `State` of a made-up case in which every test ordered here gave a result.

        Only tests that are known to be unavailable or ruled out have none. All values are 0, so use
        it only with terms in which any value meets a prerequisite, as from `without_limits`.
        """
        return self._state(np.where(self.ordered & ~self.lost, 0.0, np.nan), self.lost)

    def exact_state(self) -> State:
        """Returns the `State` of a made-up case that stands for every case on this path.

        It may buy exactly the tests that those cases may buy. That holds only once the path has
        branched on every result that affects the bill, which is when `doubts_about_the_bill` yields
        nothing.
        """
        values = np.full(len(self.results), np.nan)
        in_vain = np.zeros(len(self.results), bool)
        for feature, result in enumerate(self.results):
            if result and not self.lost[feature]:
                values[feature] = result.values[0].example
        for feature in np.flatnonzero(self.ordered & self.lost).tolist():
            conditions = self._conditions(feature)
            in_vain[feature] = all(own.holds(values[needed]) for needed, own in conditions)
        return self._state(values, in_vain)

    def _state(self, values: Array, unavailable: Array) -> State:
        bought = self.may_have_bought
        spent = self.terms.bill(self.terms.paid(bought, unavailable))
        parts = values, bought, unavailable, spent, 0, self._sure_waits
        return State(*(np.array([part]) for part in parts))
