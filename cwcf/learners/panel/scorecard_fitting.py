"""Fitting a scorecard: logistic regression on the bands of some features, one feature at a time."""

from copy import copy

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import round_between
from cwcf.core.terms import Terms
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.outages import outages
from cwcf.learners.running_score.scorecard import POINTS, Scorecard
from cwcf.learners.teacher.population import Population

BANDS = 8  # the most ranges into which a number is cut, so that the card stays short
# A scorecard is refitted for each feature tried, so only this many of the search rows are used.
ROWS = 6000
RIDGE, LARGEST_STEP = 2.0, 1.5  # the ridge penalty, in rows; the largest Newton step, in log odds
OUTAGE_SHARE = 0.1  # of the rows, which lose an important test in the last fit
Tables = dict[int, Array]  # log odds (bands + 1, C) by feature


class ScorecardFitter:
    """Fits scorecards to a population. Classes are weighted by the cost of missing them."""

    def __init__(self, population: Population, terms: Terms) -> None:
        self.population, features = population, len(population.edges)
        self.absent = max(BANDS, int(population.level_bins.max()) + 1)  # the band of no result
        self.cuts = [
            None if levels else self._round_cuts(feature)
            for feature, levels in enumerate(population.categories)
        ]
        self.bands = np.empty((features, min(ROWS, len(population))), np.intp)
        for feature, cuts in enumerate(self.cuts):
            bins = population.bins[:ROWS, feature]
            self.bands[feature] = bins if cuts is None else cuts.searchsorted(bins)
        holes = np.random.default_rng(0).random(self.bands.shape) < population.hole_rates[:, None]
        for feature, needed, value in terms.requires:
            if value is not None:
                meeting = population.bins_meeting(needed, value)
                holes[feature] |= ~meeting[population.bins[:ROWS, needed]]
        self.bands[holes] = self.absent
        mass = population.mass[:ROWS] / population.mass[:ROWS].sum(dtype=float)
        self.regrets, self.risks = terms.regrets, mass @ terms.regrets
        self.tilt = terms.regrets.max(1) + 1e-3 * terms.regrets.max()
        self.targets = mass * self.tilt / (mass * self.tilt).sum(1).mean()
        self.weights = self.targets.sum(1, keepdims=True)
        self.start = np.log(population.prior * self.tilt + 1e-300)

    def _round_cuts(self, feature: int) -> Array:
        """Cuts a numeric feature at round numbers into ranges with about equally many rows.

        The feature is already binned, so each cut is returned as the index of the bin below it.
        """
        bins, edges = np.sort(self.population.bins[:ROWS, feature]), self.population.edges[feature]
        if bins[-1] < BANDS:
            return np.arange(bins[-1])
        shares = (np.arange(1, BANDS) + np.array([[-0.25], [0.25]])) / BANDS
        first, last = bins[(shares * len(bins)).astype(int)].clip(max=bins[-1] - 1)
        aims = round_between(edges[first], np.nextafter(edges[last], np.inf))
        return np.unique(abs(edges[: bins[-1], None] - aims).argmin(0))

    def logits(self, tables: Tables) -> Array:
        logits = np.tile(self.start, (len(self.weights), 1))
        for feature, table in tables.items():
            logits += table.take(self.bands[feature], 0)
        return logits

    def newton(self, features: list[int], logits: Array, tables: Tables) -> tuple[Tables, Array]:
        """Returns a Newton step for each feature's table of log odds, and its fall in loss.

        Each step holds the other `tables` fixed. `logits` are the rows' present log odds.
        """
        proba, steps, gains = softmax(logits), {}, []
        slopes = (self.targets - self.weights * proba).T.copy()
        curves = (self.weights * proba * (1 - proba)).T.copy()
        damping = 0.5 if len(slopes) == 2 else 0.7  # the classes' steps are taken at once
        for feature in features:
            slope: Array
            slope, curve = (
                np.column_stack(
                    [
                        np.bincount(self.bands[feature], of_class, self.absent + 1)
                        for of_class in part
                    ]
                )
                for part in (slopes, curves)
            )
            slope = slope - RIDGE * tables.get(feature, 0) / 2
            steps[feature] = (damping * slope / (curve + RIDGE)).clip(-LARGEST_STEP, LARGEST_STEP)
            steps[feature][self.absent] = 0
            gains.append((steps[feature] * slope).sum())
        return steps, np.array(gains)

    def fitted(self, features: list[int], tables: Tables, sweeps: int) -> Tables:
        """Returns each feature's log odds by range of values and class, by coordinate descent.

        `tables` has the starting values in the same form; other `features` start at 0. It makes
        `sweeps` passes over the features, each starting with the last in the list.
        """
        tables = {
            feature: tables.get(feature, np.zeros((self.absent + 1, len(self.start))))
            for feature in features
        }
        logits = self.logits(tables)
        for feature in features[::-1] * sweeps + features[-1:]:
            step = self.newton([feature], logits, tables)[0][feature]
            tables[feature] = tables[feature] + step
            logits += step.take(self.bands[feature], 0)
        return tables

    def gates(self, tables: Tables, terms: Terms) -> list[int]:
        """Returns the tests whose results decide whether a feature of `tables` may be ordered.

        They are bought anyway, and need points: the cases that they rule out differ from the rest.
        """
        return [
            needed
            for feature, needed, value in terms.requires
            if feature in tables and value is not None and self.population.learnable[needed]
        ]

    def refitted_with_outages(self, tables: Tables, terms: Terms, sweeps: int) -> Tables:
        """Refits a scorecard with simulated unavailable tests, so that it copes with them in use.

        `tables` maps each of the scorecard's features to its log odds by range of values and class,
        and so does the result. Only its features are kept, and its values decide which tests matter
        enough to be hidden in some rows. `sweeps` is the number of passes of coordinate descent.

        A test whose result is a prerequisite of another is added to the scorecard, and fitted
        first. Otherwise the other test's points would absorb its effect, and be wrong when that
        test is unavailable.
        """
        points = {feature: own[self.bands[feature]] for feature, own in tables.items()}
        lost = outages(points, self.weights[:, 0], terms)
        lost[round(OUTAGE_SHARE * len(lost)) :] = False
        gappy = copy(self)
        gappy.bands = np.where(lost.T, self.absent, self.bands)
        order = [*dict.fromkeys([*self.gates(tables, terms), *tables])]
        fit = gappy.fitted(order[::-1], {}, sweeps)  # it takes the last one first
        return {feature: fit[feature] for feature in order}

    def regret(self, tables: Tables) -> float:
        return float(self.regret_by_row(tables).sum())

    def regret_by_row(self, tables: Tables) -> Array:
        answers = (softmax(self.logits(tables)) / self.tilt @ self.regrets).argmin(1)
        return self.risks[np.arange(len(answers)), answers]

    def scorecard(self, tables: Tables) -> Scorecard:
        """Returns the scorecard in whole points, with equal neighbouring bands joined."""
        population, all_cuts, all_points = self.population, list[Array | None](), []
        for feature, table in tables.items():
            base = table[:, :1] if table.shape[1] == 2 else table.mean(1, keepdims=True)
            points = np.round(POINTS * (table - base)).astype(int)
            if (cuts := self.cuts[feature]) is None:
                all_cuts.append(None)
                all_points.append(
                    points[population.level_bins[feature, : population.categories[feature]]]
                )
            else:
                differs = np.diff(points[: len(cuts) + 1], axis=0).any(1)
                all_cuts.append(population.edges[feature, cuts[differs]])
                all_points.append(points[: len(cuts) + 1][np.append(differs, True)])
        return Scorecard(list(tables), all_cuts, all_points, population.prior.clip(1e-12))
