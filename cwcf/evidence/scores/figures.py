"""Turns a regressor's outcomes on labelled rows into metrics with 95% intervals."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.evidence.intervals import Z_95, Design, Interval, Mean, reaching, unseen_stake
from cwcf.evidence.judging import CANNOT_TELL, JudgedPurchases, verdict
from cwcf.fit.records.censoring import Weighting
from cwcf.runtime.model import Model

DIFFERENCES = {"total_cost": "difference", "spent": "spent_difference", "error": "error_difference"}
SPENDING_BANDS, ROWS_A_BAND = 4, 30


def margins(
    model: Model, rows: Rows, outcome: Outcome, weigher: object, weights: Array
) -> dict[str, float]:
    """Returns the half-widths of the 95% intervals of a policy's mean spending and RMS error.

    They are compared between the model of all rows and the folds' models. The former may stop some
    cases early where none of the latter does. Its figures then vary more, and the intervals are
    widened.
    """
    spent, square = (
        Mean.of(own, weights) for own in (outcome.spent, np.square(outcome.label - rows.truth))
    )
    margin = [Z_95 * float(np.linalg.norm(own.influence)) for own in (spent, square)]
    return {"spent margin": margin[0], "error margin": margin[1] / (2 * square.value**0.5 or 1)}


@dataclass(frozen=True)
class JudgedScores(JudgedPurchases):
    """One policy's outcome on rows whose scores are known."""

    model: Model
    outcome: Outcome
    truth: Array  # (n,)
    weighting: Weighting
    design: Design
    offsets: dict[str, Array] = field(default_factory=dict)  # see `Evidence` for these two
    corrections: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def _by_row(self) -> dict[str, Array]:
        """Each row's value (n,), by the name of its mean. For `error`, that is its square."""
        return {"error": np.square(self.outcome.label - self.truth)} | self._costs_by_row(
            self.truth
        )

    def _mean(self, name: str) -> Mean:
        assert self.weights is not None
        return Mean.of(self._by_row[name], self.weights)

    def summary(self) -> dict[str, Any]:
        """Returns the per-case means and their `intervals`.

        `error` is the root mean squared error.
        """
        means: dict[str, float | None] = dict.fromkeys([*self._by_row, "r2"])
        intervals: dict[str, Interval] = dict.fromkeys(means)
        for name in filter(self._gives, self._by_row):
            means[name], intervals[name] = self._value(name), self._interval(name)
        if self.weights is not None:
            means["r2"], intervals["r2"] = self._explained(self.weights)
        return means | {"supported": self.weights is not None, "intervals": intervals}

    def _value(self, name: str) -> float:
        return self._mean(name).value ** (0.5 if name == "error" else 1)

    def _interval(self, name: str) -> Interval:
        """Returns a mean's interval, with allowances for unseen stakes, blanks and refits."""
        if not (ends := self.design.amount(self._mean(name))):
            return None
        if name == "total_cost" and (unseen := self._cost_of_a_large_case()):
            ends = [ends[0], max(ends + (self.design.cost(self._mean(name), (0, unseen)) or []))]
        wide = (ends + self._doubt(name)).clip(0) ** (0.5 if name == "error" else 1)
        if len(more := self.corrections.get(f"{name} margin", np.zeros(0))):
            wide += max(0, more.mean()) * np.array([-1, 1])
        offsets, gains = self.offsets.get(name), self.corrections.get(name)
        return reaching(wide.tolist(), offsets, gains, most=self._most_possible(name))

    def _cost_of_a_large_case(self) -> float:
        """Returns what the usual error costs at a stake that this sample may have missed."""
        if (stake := (terms := self.model.terms).stake) is None:
            return 0
        stakes, weights = self.outcome.stakes, self.weights
        assert weights is not None
        # Large cases get more tests, so it is their errors that count.
        square = (weights * stakes) @ self._by_row["error"] / (weights @ stakes or 1)
        return (
            square * terms.at(unseen_stake(stakes, stake.usual * self.design.stake_share)).mistake
        )

    def _most_possible(self, name: str) -> float:
        """Returns the largest value that the mean `name` could have; infinite for errors."""
        return float(self._most_bought().get(name, np.inf))

    def _doubt(self, name: str) -> Array:
        """Returns the offsets [down, up] by which stranded rows could move the figure `name`.

        Those lack a test that the policy orders, and no similar row stands in for them. With the
        result they might have bought anything further, and might have had no error at all.
        """
        assert self.weights is not None
        if not (unknown := self.weights * self.weighting.stranded / self.weights.sum()).any():
            return np.zeros(2)
        least, own = self._least_possible(name), self._by_row[name]
        more_spent = self._most_possible("spent") - self.outcome.spent
        rise = {"error": 0 * own, "total_cost": more_spent}.get(
            name, self._most_possible(name) - own
        )
        return np.array([unknown @ (least - own), unknown @ rise])

    def _explained(self, weights: Array) -> tuple[float | None, Interval]:
        """Returns R squared, and an interval computed on the scale of log(1 - R squared)."""
        error, centred = self._mean("error"), self.truth - np.average(self.truth, weights=weights)
        if not (whole := Mean.of(centred**2, weights)).value:
            return None, None
        if not (left := error.value / whole.value):
            return 1.0, [1.0, 1.0]
        influence = error.influence / error.value - whole.influence / whole.value
        ends = self.design.estimate(Mean(float(np.log(left)), influence, error.weights))
        plain, wide = self.design.amount(error), self._interval("error")
        if not (ends and plain and wide):
            return 1 - left, None
        # It is widened as much as the error's interval was.
        shares = np.exp(ends) + (np.square(wide) - plain) / whole.value
        return 1 - left, (1 - shares.clip(0)[::-1]).tolist()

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
            ends = ends and ((ends + self._doubt(name) - rival._doubt(name)[::-1]) / unit).tolist()
            # The rival was refitted on as few rows, so the model's gain from more does not count.
            ends = reaching(ends, self.offsets.get(name), None, -np.inf)
            found[key], found[f"{key}_interval"] = gap.value / unit, ends
            verdicts[name] = verdict(name, gap, ends)
        if verdicts:
            found["verdict"] = verdicts.get("total_cost") or "; ".join(verdicts.values())
        return found
