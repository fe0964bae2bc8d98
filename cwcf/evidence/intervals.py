"""Weighted means over rows that may belong together, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.rows import effective_rows

Interval = list[float] | None  # None if there are fewer than two groups
MOST_SKEW = 0.2  # a mean with less skewness is taken as normal (Cochran's rule)
TAILS = np.array([0.025, 0.975])
Z_95 = 1.96  # the normal quantile at the upper tail
MOST_TAIL_INDEX = 0.9  # a cap on a Pareto tail's index, since at 1 the next record has no mean
LARGEST_CASE = 0.01  # share of all rows; a larger group is a site, not one person


@dataclass(frozen=True)
class Mean:
    """A weighted mean, with each row's influence on it, from which intervals are computed."""

    value: float
    influence: Array  # (n,): each row's part in the mean's error
    weights: Array  # (n,), which sum to 1

    @staticmethod
    def of(values: Array, weights: Array) -> "Mean":
        value = float(np.average(values, weights=weights))
        weights = weights / weights.sum()
        return Mean(value, weights * (values - value), weights)

    def __sub__(self, other: "Mean") -> "Mean":
        weights = (self.weights + other.weights) / 2
        return Mean(self.value - other.value, self.influence - other.influence, weights)


@dataclass(frozen=True)
class Design:
    """Computes 95% intervals, allowing for rows that share a group or a period of time."""

    groups: Array  # (n,): numbers from 0
    # (n,): periods of time, whose means may differ by more than chance.
    periods: Array | None = None
    widening: float = 1.0  # a factor on the standard error
    stake_share: float = 1.0  # for a subgroup: its mean stake, over that of all the judged rows

    def estimate(self, mean: Mean) -> Interval:
        """Returns Student's t interval, for an estimate of either sign that is about normal."""
        if len(parts := self._by_group(mean)) < 2:
            return None
        ends = mean.value + self.widening * _student(parts)
        return self._with_periods(ends, mean, -np.inf, np.inf)

    def share(self, hits: Array, weights: Array) -> Interval:
        """Returns Wilson's interval for a share, at Korn and Graubard's effective sample size."""
        if not weights.any():
            return None
        mean = Mean.of(hits, weights)
        share, rows = mean.value, effective_rows(weights, self.groups)
        if 0 < share < 1 and (variance := np.square(self._by_group(mean)).sum()) > 0:
            rows = min(
                share * (1 - share) / variance, effective_rows(weights, np.arange(len(hits)))
            )
        groups = len(self._by_group(mean))
        # Where rows are grouped, their variance is itself an estimate.
        z = (
            stats.t.ppf(TAILS, groups - 1)
            if 1 < groups < np.count_nonzero(weights)
            else stats.norm.ppf(TAILS)
        )
        z = z * self.widening
        ends = (
            share
            + z**2 / (2 * rows)
            + z * np.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2))
        ) / (1 + z**2 / rows)
        return self._with_periods(ends.round(12), mean, 0, 1)  # or it may fall just short of 1

    def amount(self, mean: Mean) -> Interval:
        """Returns an interval for a mean that cannot be negative, such as spending.

        It is Student's t interval, or a gamma interval if the mean is too skewed. That happens when
        few rows differ from the rest, as when only the largest claims are checked.
        """
        if len(parts := self._by_group(mean)) < 2:
            return None
        if abs(np.sum(parts**3)) <= MOST_SKEW * np.linalg.norm(parts) ** 3:
            return self._with_periods(mean.value + self.widening * _student(parts), mean, 0, np.inf)
        counted = mean.weights > 0
        offsets = mean.influence[counted] / mean.weights[counted]
        return self.cost(mean, (offsets.min(), offsets.max()), 0)

    def cost(self, mean: Mean, unseen: tuple[float, float], least: float = -np.inf) -> Interval:
        """Returns a gamma interval, for a mean that is skewed by a few expensive mistakes.

        A sample may have missed the dearest mistake, so each end is worked out as if there were one
        more case. `unseen` holds that case's cost for the low end and for the high end. For a count
        of rare mistakes, that gives the exact Poisson interval (Fay and Feuer, 1997). No end is
        below `least`.
        """
        if len(parts := self._by_group(mean)) < 2:
            return None
        weight, ends = self._weight_of_a_case(mean), []
        for tail, quantile, cost in zip(
            TAILS, stats.t.ppf(TAILS, len(parts) - 1), unseen, strict=True
        ):
            own = np.append(parts * (len(parts) / (len(parts) - 1)) ** 0.5, weight * cost)
            error = np.linalg.norm(own)
            skew = np.clip(np.sum((own / (error or 1)) ** 3) * 2, -2, 2)
            z = stats.pearson3.ppf(tail, skew) * quantile / stats.norm.ppf(tail)
            ends.append(mean.value + weight * cost + self.widening * z * error)
        return self._with_periods(np.array(ends), mean, least, np.inf)

    def _weight_of_a_case(self, mean: Mean) -> float:
        """Returns the share of the total weight to give the extra, unseen mistake in `cost`.

        A mistake affects all of a small group, such as a patient's visits. In a large group, such
        as a hospital, it affects as many rows as move together, judging by the design effect. The
        share is at least that of the heaviest row, which may stand in for many.
        """
        weight = 1 / effective_rows(mean.weights, self.groups)
        if of_rows := mean.influence @ mean.influence:
            design_effect = max(1, np.square(self._by_group(mean)).sum() / of_rows)
            weight = min(weight, max(LARGEST_CASE, design_effect * (mean.weights @ mean.weights)))
        return max(weight, mean.weights.max())

    def _by_group(self, mean: Mean) -> Array:
        return np.bincount(self.groups, mean.influence)[np.bincount(self.groups, mean.weights) > 0]

    def _with_periods(self, ends: Array, mean: Mean, least: float, most: float) -> list[float]:
        """Widens an interval to allow for change over time, and clips it to `least` and `most`.

        It then also covers the latest period's mean, and Student's interval over the periods'
        means.
        """
        if self.periods is not None:
            weights = np.bincount(self.periods, mean.weights)
            offsets = np.bincount(self.periods, mean.influence)[weights > 0] / weights[weights > 0]
            if len(offsets) > 1:
                spread = mean.value + _student(offsets / len(offsets))
                ends = np.r_[ends, spread, mean.value + offsets[-1]]
        return np.clip([min(ends), max(ends)], least, most).tolist()


def reaching(
    interval: Interval,
    offsets: Array | None,
    gains: Array | None,
    least: float = 0,
    most: float = np.inf,
) -> Interval:
    """Widens a cross-validated `interval`, so that it covers the model that was fitted to all rows.

    `offsets` are that model's value less each fold's model's, each on its own training rows. They
    show whether it trades spending against errors differently. The interval is extended by their
    mean, and by the part of their scatter that the different rows do not explain.

    `gains` are the same differences with both measured on all rows. Their mean estimates the
    benefit of learning from more rows, which is large where a class is rare, and the interval is
    extended by that too. Either may be None. The result is clipped to `least` and `most`.
    """
    if interval is None:
        return None
    half = (interval[1] - interval[0]) / 2
    scatter = 0  # a large table may have been judged on one fold
    if offsets is not None and len(offsets) > 1:
        scatter = max(0, Z_95**2 * offsets.var(ddof=1) - half**2 / (len(offsets) - 1))
    more = (half**2 + scatter) ** 0.5 - half
    shifts = [0, *(own.mean() for own in (offsets, gains) if own is not None and len(own))]
    ends = interval[0] + min(shifts) - more, interval[1] + max(shifts) + more
    return np.clip(ends, least, most).tolist()


def unseen_stake(stakes: Array, training_mean: float, at_risk: Array | bool = True) -> float:
    """Returns the stake of a large case that a sample with these `stakes` (n,) may have missed.

    Intervals of costs allow for a mistake on such a case. It is the greatest of three amounts. The
    first is the largest stake that was seen. The second is the stake that would bring the sample's
    mean up to half of `training_mean`, since a sample far below that lacks the rare large cases.

    The third is the expected next record, under a Pareto tail. It exceeds the last record only if
    the tail is so heavy that stakes have no variance. The tail's index is Hill's estimate, taken
    with a median, so that a gap between two kinds of case is not mistaken for a tail. The last
    record is the largest stake among the rows `at_risk` (n,): in a comparison, those that the two
    policies answer differently.
    """
    top = -np.sort(-np.log(stakes[stakes > 0]))[: 2 * int(len(stakes) ** 0.5)]
    spacings = -np.diff(top) * np.arange(1, len(top))
    index = np.median(spacings) / np.log(2) if len(spacings) else 0
    next_record = (stakes * at_risk).max() * 0.5 / (1 - np.clip(index, 0.5, MOST_TAIL_INDEX))
    return float(max(stakes.max(), next_record, len(stakes) * training_mean / 2 - stakes.sum()))


def _student(parts: Array) -> Array:
    """Returns (2,) the ends of a 95% t interval, as offsets from the mean.

    `parts` are the independent contributions to the mean's error, such as one for each group.
    """
    count = len(parts)
    return stats.t.ppf(TAILS, count - 1) * np.linalg.norm(parts) * (count / (count - 1)) ** 0.5
