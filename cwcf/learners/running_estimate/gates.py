"""Handles tests that apply only to some cases, such as one with the prerequisite `sex=f`.

A case to which a test does not apply differs from one whose result is unavailable. No uncertainty
is added for it, and its target may differ on average from that of the cases that have the test.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Bound, Values, as_values
from cwcf.core.people import are_enough
from cwcf.core.terms import Prerequisite


@dataclass(frozen=True, eq=False)
class Gate:
    """A test's prerequisite, in a form that can be saved: `feature` must have one of `values`."""

    STORED_AS: ClassVar[str] = "estimate_gate"

    feature: int
    bounds: Array  # (2, 2): the low and the high `Bound`
    among: list[float] | None

    @staticmethod
    def of(
        test: int, requires: tuple[Prerequisite, ...], x: Array, persons: Array
    ) -> "Gate | None":
        """Returns the prerequisite of `test` that excludes the most rows of `x`, or None.

        It is None if the test has no prerequisite on a value, or if that one excludes fewer than
        five people, whom its points could reveal. `persons` (n,) says whose each row is.
        """
        gates = []
        for own, needed, required in requires:
            if own == test and required is not None:
                values = as_values(required)
                among = None if values.among is None else list(values.among)
                gates.append(Gate(needed, np.array([values.low, values.high], float), among))
        gate = max(gates, key=lambda own: own.rules_out(x).sum(), default=None)
        return gate if gate and are_enough(persons[gate.rules_out(x)]) else None

    @property
    def values(self) -> Values:
        if self.among is not None:
            return Values.of(self.among)
        low, high = (Bound(value, bool(after)) for value, after in self.bounds.tolist())
        return Values(low, high)

    def rules_out(self, x: Array) -> Array:
        """Returns a mask of the rows of `x` (n, F) to which the test is known not to apply."""
        return ~np.isnan(column := x[:, self.feature]) & ~self.values.holds(column)

    def is_unknown(self, x: Array) -> Array:
        return np.isnan(x[:, self.feature])


@dataclass(frozen=True, eq=False)
class Exemption:
    """Extra points for the cases to which a test does not apply, as its prerequisite fails.

    They are added to the points that any case with no result gets.
    """

    STORED_AS: ClassVar[str] = "estimate_exemption"

    gate: Gate
    points: float
    if_unknown: float  # the points of a case whose gate is itself unavailable
    doubt_if_unknown: float  # what such a case adds to the variance
