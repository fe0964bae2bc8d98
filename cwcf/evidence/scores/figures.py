"""The estimates of one policy as numbers with 95% intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.evidence.figures import CANNOT_TELL, VERDICTS
from cwcf.evidence.intervals import Design, Interval, Mean
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

DIFFERENCES = {"total_cost": "difference", "spent": "spent_difference", "error": "error_difference"}
ERROR_VERDICTS = ("a smaller error", "a larger error", "no clear difference in error", "the same")
SPENDING_BANDS, ROWS_A_BAND = 4, 30


@dataclass(frozen=True)
class JudgedScores:
    """One policy's outcome on rows whose scores are known."""

    model: Model
    outcome: Outcome
    truth: Array  # (n,)
    weights: Array | None  # None if the records cannot support any figure
    design: Design

    @cached_property
    def _by_row(self) -> dict[str, Array]:
        """Each row's value (n,), by the name of its mean. For `error`, that is its square."""
        outcome, terms = self.outcome, self.model.terms
        return {
            "error": np.square(outcome.label - self.truth),
            "spent": outcome.spent,
            "features": outcome.bought.sum(1),
            "total_cost": outcome.total_costs(self.truth, terms),
        } | ({"waits": outcome.waits} if terms.delayed else {})

    def _mean(self, name: str) -> Mean:
        assert self.weights is not None
        return Mean.of(self._by_row[name], self.weights)

    def _gives(self, name: str) -> bool:
        return self.weights is not None and (name != "total_cost" or has_total_cost(self.model))

    def summary(self) -> dict[str, Any]:
        """Returns the per-case means and their `intervals`.

        `error` is the root mean squared error.
        """
        means: dict[str, float | None] = dict.fromkeys([*self._by_row, "r2"])
        intervals: dict[str, Interval] = dict.fromkeys(means)
        for name in filter(self._gives, self._by_row):
            means[name], intervals[name] = (
                self._mean(name).value,
                self.design.amount(self._mean(name)),
            )
        if self.weights is not None:
            ends = intervals["error"]
            means["error"], intervals["error"] = (
                self._mean("error").value ** 0.5,
                ends and [own**0.5 for own in ends],
            )
            means["r2"], intervals["r2"] = self._explained(self.weights)
        return means | {"supported": self.weights is not None, "intervals": intervals}

    def _explained(self, weights: Array) -> tuple[float | None, Interval]:
        """Returns R squared, and an interval computed on the scale of log(1 - R squared)."""
        error, centred = self._mean("error"), self.truth - np.average(self.truth, weights=weights)
        if not (whole := Mean.of(centred**2, weights)).value:
            return None, None
        if not (left := error.value / whole.value):
            return 1.0, [1.0, 1.0]
        influence = error.influence / error.value - whole.influence / whole.value
        ends = self.design.estimate(Mean(float(np.log(left)), influence, error.weights))
        return 1 - left, ends and (1 - np.exp(ends[::-1])).tolist()

    def coverage(self, among: Array | bool = True) -> dict[str, Any]:
        """Returns how often the stated interval holds the truth, and its mean width.

        Only the rows `among` count.
        """
        # A row that gets the value of the user's own model has no interval, and is left out.
        among = among & ~self.outcome.handed_over
        if self.weights is None or not (weights := self.weights * among).any():
            return {"coverage": None, "interval": None, "width": None}
        ends = self.model.target.fields(self.outcome.label, self.outcome.proba)
        hits = (ends["low"] <= self.truth) & (self.truth <= ends["high"])
        return {
            "coverage": float(np.average(hits, weights=weights)),
            "interval": self.design.share(hits, weights),
            "width": float(np.average(ends["high"] - ends["low"], weights=weights)),
        }

    def by_spending(self) -> list[dict[str, Any]]:
        """Returns the error and the coverage within bands of spending, cheapest first."""
        if self.weights is None:
            return []
        spent = self.outcome.spent.round(9)
        cuts = np.unique(
            np.quantile(spent, np.arange(1, SPENDING_BANDS) / SPENDING_BANDS, method="lower")
        )
        # The rows that spend least always get a line of their own, if they are enough.
        cuts = np.union1d(cuts, [spent.min()] * int((spent == spent.min()).sum() >= ROWS_A_BAND))
        bands, found = cuts.searchsorted(spent), []
        for own in (bands == band for band in np.unique(bands[self.weights > 0])):
            error = np.average(self._by_row["error"], weights=self.weights * own) ** 0.5
            band = {"least": float(spent[own].min()), "most": float(spent[own].max())}
            found.append(
                band | {"rows": int(own.sum()), "error": float(error)} | self.coverage(own)
            )
        return found

    def against(self, rival: "JudgedScores") -> dict[str, Any]:
        """Returns this policy's means less the rival's, paired by row, and a verdict in words."""
        found: dict[str, Any] = {"verdict": CANNOT_TELL}
        verdicts = {}
        for name, key in DIFFERENCES.items():
            found[key] = found[f"{key}_interval"] = None
            if not (self._gives(name) and rival._gives(name)):
                continue
            own, other = self._mean(name), rival._mean(name)
            gap = own - other
            # A difference of squares, over the sum of the roots, is the difference of the roots.
            unit = (own.value**0.5 + other.value**0.5 or 1) if name == "error" else 1
            ends = self.design.cost(gap, (0, 0))
            found[key], found[f"{key}_interval"] = (
                gap.value / unit,
                ends and [end / unit for end in ends],
            )
            lower, higher, unclear, same = VERDICTS.get(name, ERROR_VERDICTS)
            verdicts[name] = unclear if gap.value or gap.influence.any() else same
            if ends and not ends[0] <= 0 <= ends[1]:
                verdicts[name] = lower if ends[1] < 0 else higher
        if verdicts:
            found["verdict"] = verdicts.get("total_cost") or "; ".join(verdicts.values())
        return found

    def usually_bought(self) -> list[str]:
        """Returns the names of the features that at least half of the rows ask for."""
        asked = np.flatnonzero((self.outcome.asked_at >= 0).mean(0) >= 0.5)
        return [str(self.model.features[feature]) for feature in asked]
