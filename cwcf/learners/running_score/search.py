"""The best running score for some terms: choose the order, improve it, and tune the points."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.purchases import Purchases
from cwcf.learners.running_score.arrangement import Stages
from cwcf.learners.running_score.assembly import assembled, blind_score, in_whole_points
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.directions import monotonic_tables, with_answers_in_order
from cwcf.learners.running_score.ordering import ForwardSelection
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.rearranging import Rearranging
from cwcf.learners.running_score.tuning import tuned
from cwcf.learners.teacher.population import Population

MOST_TESTS = 30  # so that a person can still add up the score, and the search stays quick
TURNS, TRIALS = 3, 15  # of tuning, and of changes to the order, at the usual effort
# What is added to every price when tests are ranked, as a share of the mean price. The first
# favours value for money. The second favours informative tests, for which cheap ones may leave no
# budget.
PADDINGS = (0.1, 3.0)


def best_score(
    population: Population, terms: Terms, effort: float = 1, most_tests: int = 0
) -> RunningScore:
    """Searches for the running score of least total cost on the rows of `population`.

    `most_tests` caps its length, unless it is 0. `effort` scales the search, and at 0 gives a
    quick, rough score.
    """
    rows = BandedRows(population, terms)
    start = Purchases.empty(terms, population.learnable)
    options = list(_orders(rows, start, min(most_tests or MOST_TESTS, MOST_TESTS)))
    if not options:
        return blind_score(rows)
    judge, stages = min(options, key=lambda own: own[0].cost(own[1])) if options[1:] else options[0]
    if trials := round(TRIALS * min(effort, 4) ** 0.5 * (5 if terms.waits_matter else 1)):
        stages = judge.improved(stages, trials)[1]
    turns = max(1, round(TURNS * min(effort, 4) ** 0.5))
    totals, tables, importance = tuned(rows, stages, judge.tables, turns)
    if (fewer := _without_idle_tests(rows, stages, start, tables, importance)) is not None:
        stages = fewer
        totals, tables, importance = tuned(rows, stages, tables, 1)
    score = assembled(rows, stages, totals, monotonic_tables(rows, tables), importance)
    return with_answers_in_order(score, terms)


def score_on(features: Array, population: Population, terms: Terms) -> RunningScore:
    """A score that gets all the `features` (F,) in one stage, whatever they cost."""
    rows, order = BandedRows(population, terms), population.search_order
    stages = Stages([tuple(order[features[order]].tolist())], [0.0])
    blank = {own: np.zeros((len(rows[own].basis), len(rows.start))) for own in stages.features}
    return assembled(rows, stages, *tuned(rows, stages, blank, TURNS))


def _without_idle_tests(
    rows: BandedRows, stages: Stages, start: Purchases, tables: Tables, importance: Tables
) -> Stages | None:
    """Returns `stages` without the tests whose results all round to the same points.

    It returns None if no test can be dropped.
    """
    fewer = stages
    for feature in stages.features[::-1]:
        points = in_whole_points(rows, feature, tables[feature], importance[feature])[1]
        if len(fewer.features) > 1 and (points == points[0]).all():
            tests = [tuple(other for other in own if other != feature) for own in fewer.tests]
            fewer = Stages.of(tests, start) or fewer  # another test may require it
    return None if fewer is stages else fewer


def _orders(rows: BandedRows, start: Purchases, most: int) -> Iterator[tuple[Rearranging, Stages]]:
    """Yields first sequences of up to `most` tests, each with the local search that improves it.

    There are several if a budget or waits make other rankings of the tests worth trying.
    """
    terms, selection = rows.terms, ForwardSelection(rows)
    usual = terms.full_price / len(terms.prices) or 1
    for padding in PADDINGS[: 1 + (terms.budget < terms.full_price)]:
        for wait_cost in sorted({0, start.wait_cost * terms.waits_matter}):
            tables: Tables = selection.tables(_Quotes(start, wait_cost), padding * usual, most)
            if (stages := Stages.along(list(tables), start)).tests:
                yield Rearranging(rows, monotonic_tables(rows, tables), start), stages


class _Quotes:
    """What each test would add to an order's bill, if all delayed tests shared one wait."""

    def __init__(self, start: Purchases, wait_cost: float) -> None:
        terms = start.terms
        self.delayed, self.wait_cost = terms.is_delayed, wait_cost
        closed = start.closed | (terms.is_delayed & (terms.max_waits == 0))
        self.start = replace(start, terms=replace(terms, delayed=()), closed=closed)

    def __call__(self, order: list[int]) -> Array:
        unpaid = self.wait_cost * (not self.delayed[order].any())
        return self.start.after(tuple(order))[0].quotes + np.where(self.delayed, unpaid, 0)
