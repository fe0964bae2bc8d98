"""Tuning all points together, so that each stage's totals suit the cases that stop there.

A regression on all tests would give points that are right only once every test is in. Here each
row counts mainly at the stage where it stops, so the first tests get points that stand by
themselves, and the later ones get points for the hard cases. Where a row stops depends on the
points in turn, so the two are worked out by turns.
"""

from itertools import pairwise

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.outages import outages
from cwcf.learners.running_score.arrangement import Stages
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.chances import softmax
from cwcf.learners.running_score.descent import minimised
from cwcf.learners.running_score.stopping import POINTS, best_limits, reached, standings

ROWS = 12_000  # the most that the points are fitted to, for speed
EVALUATIONS = 10  # of the loss, in each turn
PASSING = 0.05  # the weight of a row at a stage that it passes; it has 1 more where it stops
# Each row's stopping thresholds are multiplied by a factor from this range. Some rows then go
# further than they would, so that the later stages still get rows to learn from.
STRETCH = (0.8, 2.2)
SCALE_PULL = 1e-4  # towards a scale of 1, for a stage that hardly any row reaches
# The ridge on each test's constant. At a stage where no row stops, nothing else holds it, and a
# huge one that the next test cancels would ruin the total whenever either test is unavailable.
CONSTANT_PULL = 1e-4
# This share of the rows lack one important test. After a strong test hardly any other row goes on,
# so without these the later tests' points would be fitted to a handful of rows.
OUTAGE_SHARE = 0.03


def tuned(
    rows: BandedRows, stages: Stages, tables: Tables, turns: int
) -> tuple[Array, Tables, Tables]:
    """Refits all points together, alternating `turns` times with the choice of when to stop.

    `tables` is a first guess at each test's log odds by band. Returns the log odds (C,) before any
    test, the improved tables, and tables of each entry's importance, which is the second derivative
    of the mean log loss by that entry.
    """
    design = Design(rows, stages, tables)
    fit, stretch = design.coefficients(tables), np.random.default_rng(0).uniform(*STRETCH, ROWS)
    prices = stages.prices_by_row(rows, design.count // 2)
    scales = np.ones(len(stages.tests), np.float32)
    for _ in range(turns):
        totals = design.totals(fit)
        limits = best_limits(POINTS * totals[..., : prices.shape[1]], rows, prices)[0]
        leaders, leads = standings(POINTS * totals)
        stops = limits.stops(leaders, leads / stretch[: design.count])
        stops[-1] = True
        loss = StageLoss(design, stops, totals, scales)
        point = np.r_[np.log(scales), fit.ravel()]
        scales, fit = loss.unpacked(minimised(loss, point, loss.precondition, EVALUATIONS))
    usual = np.float32(np.average(scales, weights=[own.sum() + 1e-9 for own in loss.weights]))
    importance = {feature: own / usual**2 for feature, own in loss.importance().items()}
    return usual * rows.start, design.tables(usual * fit), importance


class Design:
    """The design matrix: each test's basis functions and a constant as columns, stage by stage."""

    def __init__(self, rows: BandedRows, stages: Stages, tables: Tables) -> None:
        self.rows, self.stages, self.count = rows, stages, min(len(rows), ROWS)
        self.bases = {}
        for feature in stages.features:
            basis = rows[feature].basis
            self.bases[feature] = np.column_stack([basis, np.arange(len(basis)) < len(basis) - 1])
        self.bands = self._with_outages(tables)
        self.inputs = np.hstack(  # (n, D)
            [own.take(self.bands[feature], 0) for feature, own in self.bases.items()]
        )
        self.ridge = np.concatenate(
            [np.r_[rows.ridge(own), CONSTANT_PULL] for own in self.bases], dtype="f4"
        )
        widths = [sum(self.bases[feature].shape[1] for feature in own) for own in stages.tests]
        self.spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *widths]).tolist())]

    def _with_outages(self, tables: Tables) -> dict[int, Array]:
        """Returns each test's band (n,) for each row, with one test hidden in the last few rows.

        Those rows simulate an important test being unavailable.
        """
        rows, last = self.rows, slice(int(self.count * (1 - OUTAGE_SHARE)), self.count)
        bands = {own: rows[own].band[: self.count].copy() for own in self.bases}
        points = {own: tables[own][band[last]] for own, band in bands.items()}
        lost = outages(points, rows.targets[:, last].sum(0), rows.terms)
        for own, band in bands.items():
            band[last][lost[:, own]] = len(self.bases[own]) - 1
        return bands

    def coefficients(self, tables: Tables) -> Array:
        """Returns (D, C) the coefficients that best reproduce `tables`."""
        parts = [np.linalg.lstsq(basis, tables[own])[0] for own, basis in self.bases.items()]
        return np.vstack(parts, dtype=np.float32)

    def tables(self, fit: Array) -> Tables:
        parts = np.split(fit, np.cumsum([own.shape[1] for own in self.bases.values()])[:-1])
        return {own: self.bases[own] @ part for own, part in zip(self.bases, parts, strict=True)}

    def totals(self, fit: Array) -> Array:
        """Returns (stages, C, n) the totals after each stage, in log odds."""
        totals = np.empty((len(self.spans), fit.shape[1], self.count), np.float32)
        last = self.rows.start[:, None]
        for span, own in zip(self.spans, totals, strict=True):
            last = np.add(last, fit[span].T @ self.inputs[:, span].T, out=own)
        return totals


class StageLoss:
    """The penalised log loss of softmax(scale * totals), summed over the stages that a row reaches.

    Its argument holds the logarithm of each stage's scale, and then the coefficients. The rows are
    sorted by how far they get, so that each stage works on the first few of them alone.
    """

    def __init__(self, design: Design, stops: Array, totals: Array, scales: Array) -> None:
        alive, self.design = reached(stops), design
        self.order, self.counts = np.argsort(-alive.sum(0), stable=True), alive.sum(1).tolist()
        inputs, targets = design.inputs[self.order], design.rows.targets.take(self.order, 1)
        weights = ((stops + PASSING) / design.count).astype(np.float32)[:, self.order]
        self.inputs = [
            np.ascontiguousarray(inputs[:count, span].T)
            for count, span in zip(self.counts, design.spans, strict=True)
        ]
        self.targets = [
            targets[:, :n] * own[:n] for n, own in zip(self.counts, weights, strict=True)
        ]
        self.weights = [own.sum(0) for own in self.targets]
        self.ridge = design.ridge[:, None]
        self._measure_curvature(inputs, totals, scales)

    def _measure_curvature(self, inputs: Array, totals: Array, scales: Array) -> None:
        """Computes the second derivatives at the starting point. All classes share one Hessian."""
        stages, classes, count = totals.shape
        self.by_scale = np.full(stages, SCALE_PULL, np.float32)
        self.by_total = list[Array]()  # (C, rows that reach it) for each stage, with later ones
        hessian, later = np.zeros((inputs.shape[1],) * 2), np.zeros((classes, count), np.float32)
        for stage in range(stages - 1, -1, -1):
            count, span, weights = self.counts[stage], self.design.spans[stage], self.weights[stage]
            logits = scales[stage] * totals[stage].take(self.order[:count], 1)
            scored = (proba := softmax(logits)) * logits
            self.by_scale[stage] += weights @ ((scored * logits).sum(0) - scored.sum(0) ** 2).clip(
                0
            )
            later[:, :count] += proba * (1 - proba) * (weights * scales[stage] ** 2)
            self.by_total.insert(0, later[:, :count].copy())
            shared = later[:, :count].sum(0) / (classes - 1)
            hessian[span, : span.stop] = (self.inputs[stage] * shared) @ inputs[:count, : span.stop]
        hessian = np.tril(hessian) + np.tril(hessian, -1).T
        hessian += np.diag(self.ridge[:, 0] + 1e-3 * hessian.diagonal() + 1e-5)
        self.inverse = np.linalg.inv(hessian).astype(np.float32)

    def importance(self) -> Tables:
        found, design = {}, self.design
        for tests, curvature in zip(self.design.stages.tests, self.by_total, strict=True):
            for feature in tests:
                bands = design.bands[feature][self.order[: curvature.shape[1]]]
                size = len(design.bases[feature])
                found[feature] = np.column_stack(
                    [np.bincount(bands, own, size) for own in curvature]
                )
        return found

    def unpacked(self, point: Array) -> tuple[Array, Array]:
        """Splits a point into the scales (stages,) and the coefficients (D, C)."""
        logs, fit = np.split(point, [len(self.counts)])
        return np.exp(logs.clip(-5, 5)), fit.reshape(len(self.ridge), -1)

    def precondition(self, gradient: Array) -> Array:
        by_scale, by_fit = np.split(gradient, [len(self.counts)])
        by_fit = self.inverse @ by_fit.reshape(len(self.ridge), -1)
        return np.concatenate([by_scale / self.by_scale, by_fit.ravel()])

    def __call__(self, point: Array) -> tuple[float, Array]:
        (scales, fit), spans = self.unpacked(point), self.design.spans
        by_scale, by_fit = SCALE_PULL * np.log(scales), self.ridge * fit
        value = (np.vdot(by_fit, fit) + by_scale @ np.log(scales)) / 2
        totals, slopes = self.design.rows.start[:, None].repeat(self.counts[0], 1), []
        for stage, count in enumerate(self.counts):
            totals = totals[:, :count] + fit[spans[stage]].T @ self.inputs[stage]
            logits = scales[stage] * (totals - totals.max(0))
            sums = (odds := np.exp(logits)).sum(0)
            value += self.weights[stage] @ np.log(sums) - np.vdot(self.targets[stage], logits)
            slopes.append(odds * (self.weights[stage] / sums) - self.targets[stage])
            by_scale[stage] += np.vdot(slopes[-1], logits)
        later = np.zeros_like(slopes[0])
        for stage, count in reversed(list(enumerate(self.counts))):
            later[:, :count] += scales[stage] * slopes[stage]
            by_fit[spans[stage]] += self.inputs[stage] @ later[:, :count].T
        return float(value), np.concatenate([by_scale, by_fit.ravel()])
