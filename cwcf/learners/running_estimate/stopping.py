"""The totals at which a running estimate stops, and the estimate that it gives there.

Where effects just add up, every case gains alike from one more test, and none stops early. It pays
where the target levels off, as a symptom score does at 0 or a probability at either end.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS, round_between
from cwcf.learners.running_estimate.inputs import rounded

CUTS = np.arange(1, 10) / 10  # the shares of the rows that may stop at one end of the totals
FEWEST_PEOPLE = 40  # the fewest who may stop at one place, as its line and variance rest on them
STANDARD_ERRORS = 2.5  # by which stopping must pay, as it is the best of many tries
LEAST_SHARE = 0.2  # the least share of an end's error that is not put down to unavailable results


@dataclass(frozen=True)
class Line:
    """The estimate is intercept + slope * total, for the totals from `low` to `high`."""

    STORED_AS: ClassVar[str] = "estimate_line"

    intercept: float
    slope: float
    variance: float  # of the error, where no result is unavailable
    share: float  # of all cases, those that end here
    low: float | None = None
    high: float | None = None

    def holds(self, totals: Array) -> Array:
        low = -np.inf if self.low is None else self.low
        return (low <= totals) & (totals <= (np.inf if self.high is None else self.high))


class Scored(NamedTuple):
    """The rows' totals after one step, with their true values and weights. All are (n,)."""

    totals: Array
    unsure: Array  # the variance of the total that is due to unavailable results
    values: Array
    shares: Array
    persons: Array

    def among(self, rows: Array) -> "Scored":
        return Scored(*(part[rows] for part in self))

    def line(self, low: float | None = None, high: float | None = None) -> Line:
        """Fits the line by least squares. A slope near 1 becomes 1: the total is the estimate."""
        weights = self.shares / self.shares.sum()
        middle, centre = weights @ self.totals, weights @ self.values
        totals, values = self.totals - middle, self.values - centre
        spread = float(weights @ totals**2)
        slope = rounded(weights @ (totals * values) / spread) if np.ptp(self.totals) else 0.0
        error = float(weights @ np.square(values - slope * totals))
        if (slope - 1) ** 2 * spread + (centre - middle) ** 2 <= error / len(totals):
            slope, centre = 1.0, middle
        variance = max(error - slope**2 * float(weights @ self.unsure), LEAST_SHARE * error)
        intercept = rounded(centre - slope * middle, beside=10 * error**0.5)
        return Line(intercept, slope, rounded(variance), float(self.shares.sum()), low, high)

    def squares(self, line: Line) -> Array:
        return np.square(self.values - line.intercept - line.slope * self.totals)


def stops(
    steps: list[Scored], prices: list[float], error_cost: float, scale: tuple[float, float]
) -> tuple[list[list[Line]], float]:
    """Chooses the totals at which cases stop early, and fits the estimate that each then gets.

    `steps` holds the rows' totals after each step, and `prices` what a case has paid by then.
    `scale` is the target's range, which the estimates are kept within.

    Returns a list of `Line`s for each step, and the mean saving per case from stopping early. Each
    line but the last covers a range of totals that stops there, and the last covers all other
    cases. The ranges are chosen by backward induction. Then each line is refitted to the rows that
    really reach it.
    """
    onward = prices[-1] + error_cost * steps[-1].squares(steps[-1].line())
    unstopped, tails = onward, list[list[Line]]()
    for rows, price in zip(steps[::-1], prices[::-1], strict=True):
        found, open_ = list[Line](), np.ones(len(onward), bool)
        for side in (1, -1):
            if line := _tail(rows.among(open_), side, (onward - price)[open_] / error_cost):
                inside = open_ & line.holds(rows.totals)
                onward = np.where(inside, price + error_cost * rows.squares(line), onward)
                found, open_ = [*found, line], open_ & ~inside
        tails.insert(0, found)
    lines, going, costs = [], np.ones(len(onward), bool), np.zeros(len(onward))
    for rows, found, price in zip(steps, tails, prices, strict=True):
        kept = []
        for line in found:
            inside = going & line.holds(rows.totals)
            if (
                min(map(_people, (rows.persons[inside], rows.persons[going & ~inside])))
                >= FEWEST_PEOPLE
            ):
                kept.append(rows.among(inside).line(line.low, line.high))
                costs[inside] = price + error_cost * rows.squares(kept[-1])[inside]
                going = going & ~inside
                kept[-1:] = _within(kept[-1], rows.among(inside), scale)
        lines.append([*kept, rows.among(going).line()])
    costs[going] = prices[-1] + error_cost * steps[-1].squares(lines[-1][-1])[going]
    lines[-1][-1:] = _within(lines[-1][-1], steps[-1].among(going), scale)
    return lines, max(0, float(steps[0].shares @ (unstopped - costs)))


def _within(line: Line, rows: Scored, scale: tuple[float, float]) -> list[Line]:
    """Returns `line`, preceded by flat lines that clip it where the target has a floor or ceiling.

    An end of `scale` counts as one if several people's estimates pass it, or their true values lie
    on it. Otherwise it is only where the training values happened to end, and new cases may well
    lie beyond it.
    """
    flats = []
    for side, end, other_limit in [(1, scale[0], line.low), (-1, scale[1], line.high)]:
        if line.slope > 0 and other_limit is None:
            limit = rounded((end - line.intercept) / line.slope, beside=float(rows.totals.std()))
            beyond = side * rows.totals <= side * limit
            is_limit = _people(rows.persons[beyond | (rows.values == end)]) >= FEW_ROWS
            if is_limit and 0 < beyond.sum() < len(beyond):
                flat = Line(end, 0, line.variance, float(rows.shares[beyond].sum()))
                flats.append(replace(flat, high=limit) if side > 0 else replace(flat, low=limit))
    return [*flats, replace(line, share=line.share - sum(own.share for own in flats))]


def _people(persons: Array) -> int:
    return int(np.count_nonzero(np.bincount(persons)))


def _tail(rows: Scored, side: int, onward: Array) -> Line | None:
    """Looks for a range of extreme totals at which stopping significantly beats going on.

    `side` is 1 for the lowest totals and -1 for the highest. `onward` (n,) is what going on would
    cost each row, in units of squared error. Returns the line that estimates the target in that
    range, or None if there is none.
    """
    if len(onward) < 2 * FEWEST_PEOPLE or not np.ptp(rows.totals):
        return None
    signed = side * rows.totals
    cuts = np.unique(np.quantile(signed, CUTS, method="lower"))
    bands, totals = cuts.searchsorted(signed), signed - signed.mean()
    values = rows.values - rows.values.mean()

    def below(amounts: Array | float) -> Array:
        return np.bincount(bands, rows.shares * amounts, len(cuts) + 1).cumsum()[:-1]

    weight, first, centre = below(1), below(totals), below(values)
    spread, shared = (
        below(totals**2) - first**2 / weight,
        below(totals * values) - first * centre / weight,
    )
    errors = below(values**2) - centre**2 / weight - shared**2 / spread.clip(1e-9 * totals.var())
    cut = cuts[(below(onward) - errors).argmax()]
    if min((inside := signed <= cut).sum(), (~inside).sum()) < FEWEST_PEOPLE:
        return None
    some = rows.among(inside)
    savings = some.shares * (onward[inside] - some.squares(some.line()))
    by_person = np.bincount(some.persons, savings - savings.mean())
    if savings.sum() <= STANDARD_ERRORS * np.linalg.norm(by_person):
        return None
    # The limit is a round number, a little way beyond the last of these rows.
    beyond = np.quantile(signed[~inside], 0.03, method="higher")
    limit = side * float(
        round_between(np.array([cut + (beyond - cut) / 100]), np.array([beyond]))[0]
    )
    return some.line(high=limit) if side > 0 else some.line(low=limit)
