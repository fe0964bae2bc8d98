"""Turns fitted log odds into a finished score: whole points, stopping rules and probabilities."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.running_score.arrangement import Stages
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.chances import priors_and_scales
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.rearranging import TEST_CHARGE
from cwcf.learners.running_score.rounding import joined, whole_points
from cwcf.learners.running_score.stage import Stage
from cwcf.learners.running_score.stopping import best_limits, own_answers, reached, standings

PROBABILITY_ROWS = 4000  # the most rows to which each stage's probabilities are fitted, for speed


def blind_score(rows: BandedRows) -> RunningScore:
    """Returns the score that buys nothing."""
    prior, nothing = rows.population.prior.clip(1e-12), np.zeros(len(rows.terms.prices), bool)
    return RunningScore(np.zeros(len(prior), int), [], prior, nothing)


def assembled(
    rows: BandedRows, stages: Stages, start: Array, tables: Tables, importance: Tables
) -> RunningScore:
    """Builds the finished score from the fitted log odds.

    `start` (C,) are the log odds before any test, and `tables` holds each feature's by band.
    `importance` says how much the loss depends on each entry, which decides the bands to merge. It
    rounds to whole points, sets by how much one class must lead for a case to stop, and drops any
    last stages that save little.
    """
    cuts, points, by_row = {}, {}, {}
    for feature in stages.features:
        own = in_whole_points(rows, feature, tables[feature], importance[feature])
        cuts[feature], points[feature], by_band = own
        by_row[feature] = by_band.T.astype(np.float32).take(rows[feature].band, 1)
    start = whole_points(start)
    totals = np.array([sum(by_row[feature] for feature in own) for own in stages.tests])
    totals[0] += start[:, None]
    for stage in range(1, len(totals)):
        totals[stage] += totals[stage - 1]
    prices = stages.prices_by_row(rows, len(rows))
    count = _stages_worth_having(rows, stages, totals, prices)
    if not count:
        return blind_score(rows)
    stages, totals, prices = stages.first(count), totals[:count], prices[:count]
    limits, costs = best_limits(totals, rows, prices)
    leaders, leads = standings(totals)
    alive = reached(stops := limits.stops(leaders, leads))
    few, prior = slice(PROBABILITY_ROWS), blind_score(rows).prior
    priors, scales = priors_and_scales(
        totals[..., few], start, rows.mass[:, few], prior, stops[:, few], alive[:, few]
    )
    errors = costs[0] - (prices * alive).sum(0)  # (n,): the weighted cost of each row's answer
    finished, before = [], np.full(len(rows), rows.risks.sum(1).argmin())
    for stage, tests in enumerate(stages.tests):
        answers = np.array([own_answers(rows.terms), limits.fallback[stage]])
        short = (leads[stage] < limits.unsure[stage, leaders[stage]]).astype(int)
        here, ends = np.flatnonzero(alive[stage]), np.flatnonzero(alive[stage] & stops[stage])
        saved = (rows.risks[before[here], here] - errors[here]).sum()
        finished.append(
            Stage(
                list(tests),
                [cuts[feature] for feature in tests],
                [points[feature] for feature in tests],
                limits.sure[stage],
                limits.unsure[stage],
                answers,
                priors[stage],
                float(scales[stage]),
                *_figures(rows, ends, (short[ends], leaders[stage, ends]), answers),
                float(saved / (rows.weights[here].sum() + 1e-9)),
            )
        )
        before = answers[short, leaders[stage]]
    asked = np.isin(np.arange(len(rows.terms.prices)), stages.features)
    return RunningScore(start, finished, prior, asked)


def in_whole_points(
    rows: BandedRows, feature: int, table: Array, importance: Array
) -> tuple[Array | None, Array, Array]:
    """Rounds one feature's `table` of log odds to whole points, merging similar bands.

    Returns the remaining thresholds (None for a category), the points by merged band or by
    category, and the same points by the original bands of `rows`. `importance` is the log loss's
    second derivative by each entry, which says what a merge would lose.
    """
    population, ends = rows.population, rows[feature].ends
    if ends is None:
        by_band = whole_points(table)
        return (
            None,
            by_band[population.level_bins[feature, : population.categories[feature]]],
            by_band,
        )
    kept, points = joined(table[:-1], importance[:-1])
    by_band = np.pad(points[kept.searchsorted(np.arange(len(ends) + 1))], [(0, 1), (0, 0)])
    return population.edges[feature, ends[kept]], points, by_band


def _stages_worth_having(rows: BandedRows, stages: Stages, totals: Array, prices: Array) -> int:
    """Returns how many of the first stages to keep, for the least total cost.

    Each test that is kept adds a small penalty, so that the score stays short.
    """
    limits, costs = best_limits(totals, rows, prices)
    leaders, leads = standings(totals)
    alive, every = reached(limits.stops(leaders, leads)), np.arange(len(rows))
    at_once = np.vstack(
        [
            rows.risks[rows.risks.sum(1).argmin()],
            rows.risks[own_answers(rows.terms)[leaders[:-1]], every],
        ]
    )
    losses = np.append((alive * (at_once - costs)).mean(1), 0)  # from ending before each stage
    sizes = np.cumsum([0, *map(len, stages.tests)])
    return int((losses + TEST_CHARGE * rows.blind_cost * sizes).argmin())


def _figures(
    rows: BandedRows, ends: Array, cells: tuple[Array, Array], answers: Array
) -> tuple[Array, Array]:
    """Returns how often each of a stage's `answers` is given, and how often it is right.

    `ends` are the rows that stop at this stage, and `cells` their indices in `answers`.
    """
    shares, right, given = *np.zeros((2, *answers.shape)), answers[cells]
    is_class = given < len(rows.mass)
    np.add.at(shares, cells, rows.weights[ends])
    np.add.at(right, cells, is_class * rows.mass[given * is_class, ends])
    return (shares / len(rows)).round(4), (right / shares.clip(1e-12)).round(3)
