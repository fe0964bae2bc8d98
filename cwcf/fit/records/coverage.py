"""Finds the kinds of case that never had a test, so that a fit does not use it for them.

A kind of case is a subgroup, such as patients over 60. If it was never given a test, the records
cannot show what the test would give for it. An imputed value is then a pure guess, and no
evaluation could check a model that used it. So the test gets a prerequisite that rules the subgroup
out. A test is not used at all if a whole class never had it, or if the latest rows never had it,
since new cases will be most like those.

A promised recall needs more. It is tested on held-back rows, with inverse probability weights: each
row that has a test is weighted up to represent similar rows that lack it. If a few rows get very
large weights, no policy that orders the test for them can pass. So the test is then also ruled out
for subgroups that seldom had it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from cwcf.core.arrays import Array
from cwcf.core.conditions import ANY, Bound, Values
from cwcf.core.people import lowest_of_each
from cwcf.core.rounding import FEW_ROWS, round_between
from cwcf.core.rows import Rows
from cwcf.core.rules import meets, owed_at_first
from cwcf.core.terms import Prerequisite, Terms
from cwcf.errors import note
from cwcf.fit.holding_back import HELD_SHARE
from cwcf.fit.records.censoring import MOST_UNLIKE, NO_CHANCE
from cwcf.learners.teacher.real_rows import columns_in_fixed_order, in_fixed_order, scarce_features
from cwcf.plans.wording import Wording, listed, money
from cwcf.runtime.constraint import Constraint

# How unlikely a gap must be if the test were given at random. Thousands of kinds of case are
# searched for each test, but only a few classes.
KIND_BY_CHANCE, CLASS_BY_CHANCE = 1e-6, 1e-4
# The gap must also be this unlikely for a kind of case that gets the test at this low rate.
MERELY_RARE, RARE_BY_CHANCE = 0.1, 1e-3
SMALLEST_CLASS = 20  # people; a smaller class is not worth denying everyone else a test
MOST_ROWS, MOST_CLUES, DEPTH, MOST_CONDITIONS = 8000, 8, 3, 4
CLUE_STRENGTH = 3.5  # standard errors of a column's correlation with having the test
MOST_NAMED = 5  # tests, in the note
# A promise's held-back rows must count as this many times the fewest that could pass its test, or
# a single miss would fail it. But a kind that had a test more often than SELDOM always keeps it.
SPARE_ROWS, SELDOM = 2.5, 1 / 3
NEVER_HAD = (
    "Some kinds of case (almost) never had a test, so the records cannot show what it would give"
    " for them.",
    "If you know that a test means the same for every case, allow it",
)
FOR_A_PROMISE = (
    "Some kinds of case had a test too seldom for these rows to check a promise that relies on it.",
    "More rows would lift this. To try the promise with the test all the same, allow it",
)


class Clue(NamedTuple):
    """A possible predictor of who was given a test.

    It is a column that nearly every row has or, for a category, the indicator of one `level`.
    """

    feature: int
    level: int | None = None


@dataclass(frozen=True)
class Coverage:
    """What the records allow: new prerequisites for some tests, and tests not to use at all."""

    requires: tuple[Prerequisite, ...] = ()  # the cases for which each test was recorded
    barred: tuple[tuple[int, int], ...] = ()  # a test, and a class that never had it
    for_a_promise: bool = False  # kinds of case that seldom had a test are ruled out too
    given_up: tuple[int, ...] = ()  # tests that the latest rows never had

    @property
    def unused(self) -> tuple[int, ...]:
        """The tests that the fit must not use for any case."""
        return (*(test for test, _ in self.barred), *self.given_up)

    def tell(self, wording: Wording, prices: Array) -> None:
        """Warns of each test that was restricted or barred, and names the cases concerned.

        It also names the `prices` (F,) of the columns that a case must now buy before such a test.
        """
        conditions: dict[int, list[str]] = {}
        for test, needed, values in self.requires:
            conditions.setdefault(test, []).append(wording.requirement(needed, values))
        said = [f"{wording.name(test)!r} only if {listed(own)}" for test, own in conditions.items()]
        said += [
            f"{wording.name(test)!r} never, as no case of {wording.answer(label)!r} had it"
            for test, label in self.barred
        ]
        said += [
            f"{wording.name(test)!r} never, as the latest cases did not have it"
            for test in self.given_up
        ]
        if said:
            more = f"; and {len(said) - MOST_NAMED} more tests likewise" * (len(said) > MOST_NAMED)
            needs = sorted({needed for _, needed, _ in self.requires if prices[needed]})
            paid = [f"{wording.name(at)!r} ({money(prices[at])})" for at in needs[:MOST_NAMED]]
            more += f". So such a case first pays for {listed(paid)}" if paid else ""
            reason, cure = FOR_A_PROMISE if self.for_a_promise else NEVER_HAD
            note(
                f"{reason} The model orders {'; '.join(said[:MOST_NAMED])}{more}. {cure} with"
                " --blanks extrapolated, or in the price table's column `blanks` (in Python,"
                " blanks={TEST: 'extrapolated'})."
            )


def coverage(
    rows: Rows, cautious: Array, terms: Terms, wording: Wording, promises: Sequence[Constraint] = ()
) -> Coverage:
    """Finds the kinds of case that never had a test, and returns the limits that follow for a fit.

    A test gets a prerequisite that excludes those cases, or is barred if a whole class, or the
    latest rows, never had it. Only the tests in the mask `cautious` (F,) are examined, and never a
    mandatory one. With a promised recall among the `promises`, kinds that seldom had a test are
    excluded too.
    """
    holes = np.isnan(rows.x).mean(0)
    tests = cautious & (holes > 0) & ~owed_at_first(terms) & ~scarce_features(rows)
    if not tests.any():
        return Coverage()
    seldom = _least_rate(rows, promises)
    rows = rows[in_fixed_order(rows)].at_most(MOST_ROWS, int(rows.y.max()) + 1)
    order, requires, barred = columns_in_fixed_order(rows), list[Prerequisite](), []
    search = _Search(rows, order[holes[order] <= MOST_UNLIKE], wording)
    for_a_promise, given_up = False, []
    for test in np.flatnonzero(tests).tolist():
        has, due = ~np.isnan(rows.x[:, test]), np.ones(len(rows), bool)
        for _, needed, value in (own for own in terms.requires if own[0] == test):
            due &= meets(rows.x[:, needed], value)
        if search.was_given_up(has, due):
            given_up.append(test)
            continue
        conditions: dict[int, Values] = {}
        for _ in range(MOST_CONDITIONS if holes[test] > MOST_UNLIKE else 0):
            found = search.condition(has, due)
            if found is None and seldom > NO_CHANCE:
                found = search.condition(has, due, seldom)
                for_a_promise |= found is not None
            if found is None:
                break
            conditions[found[0]] = conditions.get(found[0], ANY) & found[1]
            due &= found[1].holds(rows.x[:, found[0]])
        if (label := search.class_without(has, due)) is not None:
            barred.append((test, label))
        else:
            requires += [(test, needed, values) for needed, values in sorted(conditions.items())]
    return Coverage(tuple(requires), tuple(barred), for_a_promise, tuple(given_up))


def _least_rate(rows: Rows, promises: Sequence[Constraint]) -> float:
    """Returns the share of a subgroup that must have had a test, for a promise to rely on it.

    At a share r, each row with the test gets the weight 1 / r. The confidence bound on the recall
    allows for one more miss of that weight, so it is about as weak as if there were only r times as
    many rows. The result is 0 if none of the `promises` is about recall.
    """
    rates = [
        SPARE_ROWS * own.fewest_rows / max(1, HELD_SHARE * rows[own.covered(rows)].independent)
        for own in promises
        if own.counts_misses
    ]
    return min(max(rates, default=0), SELDOM)


class _Search:
    """Searches the nearly complete columns for kinds of case that never had a test."""

    def __init__(self, rows: Rows, features: Array, wording: Wording) -> None:
        self.rows, self.wording, self.clues = rows, wording, list[Clue]()
        self.people = rows.person_count / len(rows)  # distinct people per row
        for feature in features.tolist():
            column = rows.x[:, feature]
            if wording.schema.categories[feature]:
                shares = np.bincount(column[~np.isnan(column)].astype(int)) / len(rows)
                common = np.flatnonzero(shares > MOST_UNLIKE).tolist()
                self.clues += [Clue(feature, level) for level in common]
            else:
                self.clues.append(Clue(feature))
        columns = [self._column(clue) for clue in self.clues]
        self.values = np.array(columns).reshape(len(columns), len(rows))
        self.ranks = stats.rankdata(self.values, axis=1).astype(np.float32)

    def _column(self, clue: Clue) -> Array:
        column = self.rows.x[:, clue.feature]
        if clue.level is not None:
            return 1.0 * (column == clue.level)
        return np.nan_to_num(column, nan=np.nanquantile(column, 0.5, method="lower"))

    def _never(
        self, had: Array, sizes: Array, rate: float, by_chance: float, most: float = NO_CHANCE
    ) -> Array:
        """Marks the sets of rows that had the test almost never, and too seldom to be chance.

        Each set has `sizes` rows, of which `had` had the test: a share of `most` at most. A
        binomial test against the overall `rate` must give a p-value below `by_chance`.
        """
        chance = stats.binom.cdf(had * self.people, np.floor(sizes * self.people), rate)
        return (had <= most * sizes) & (chance < by_chance)

    def class_without(self, has: Array, due: Array) -> int | None:
        """Returns the largest class that almost never had the test, or None.

        `has` (n,) marks the rows with the test, and `due` (n,) those whose prerequisites allow it.
        Only the latter count.
        """
        if not due.any():
            return None
        y = self.rows.y[due]
        had, sizes = np.bincount(y, has[due]), np.bincount(y)
        never = self._never(had, sizes, has[due].mean(), CLASS_BY_CHANCE)
        never &= sizes * self.people >= SMALLEST_CLASS
        never &= np.isin(np.arange(len(sizes)), self.rows.classes)
        return int((sizes * never).argmax()) if never.any() else None

    def was_given_up(self, has: Array, due: Array) -> bool:
        """Tells whether the rows have times, and those from some time on almost never had the test.

        Those latest rows must be over the share `MOST_UNLIKE` of all rows, as any subgroup must.
        `has` (n,) marks the rows with the test, and `due` (n,) those whose prerequisites allow it.
        """
        if self.rows.time is None or not due.any():
            return False
        age = np.unique(-self.rows.time[due], return_inverse=True)[1]  # 0 for the latest rows
        had, sizes = np.bincount(age, has[due]).cumsum(), np.bincount(age).cumsum()
        never = self._never(had, sizes, has[due].mean(), KIND_BY_CHANCE)
        never &= self._never(had, sizes, MERELY_RARE, RARE_BY_CHANCE)
        # A test may come back after a long gap. So the search ends at the first period, counted
        # back from the last row, in which the test was clearly in use.
        in_use = stats.binom.sf(had - 1, sizes, NO_CHANCE) < KIND_BY_CHANCE
        return bool((never & (sizes > MOST_UNLIKE * len(due)) & (in_use.cumsum() == 0)).any())

    def condition(self, has: Array, due: Array, seldom: float = 0) -> tuple[int, Values] | None:
        """Returns a prerequisite that excludes the largest kind of case that never `has` the test.

        It is a feature and its required values, or None if there is no such kind. A decision tree
        describes the kind by a few conditions. The negation of any one of them excludes it, so we
        take the one that keeps the most rows that have the test. Only the rows that the mask `due`
        marks count. With `seldom`, the kind may have had the test up to that share of the time.
        """
        rows, fewest = np.flatnonzero(due), max(FEW_ROWS, int(MOST_UNLIKE * len(due)))
        has = has[rows]
        if has.all() or not has.any() or not len(clues := self._telling(has, rows)):
            return None
        ranks = self.ranks[np.ix_(clues, rows)].T
        tree = DecisionTreeClassifier(
            criterion="entropy", max_depth=DEPTH, min_samples_leaf=fewest, random_state=0
        ).fit(ranks, has)
        members = tree.decision_path(ranks).toarray().astype(bool)  # (rows, nodes)
        had, sizes = members[has].sum(0), members.sum(0)
        never = self._never(had, sizes, has.mean(), KIND_BY_CHANCE, seldom or NO_CHANCE)
        if not seldom:
            never &= self._never(had, sizes, MERELY_RARE, RARE_BY_CHANCE)
        if not never.any():
            return None
        options = []
        for place, cut, is_low in _path_to(int((sizes * never).argmax()), tree):
            low = ranks[:, place] <= cut
            kept = np.count_nonzero(has & (low != is_low))
            options.append((kept, clues[place], low, not is_low))
        _, clue, low, keeps_low = max(options, key=lambda option: option[0])
        return self.clues[clue].feature, self._side(clue, rows, low, keeps_low)

    def _telling(self, has: Array, rows: Array) -> Array:
        """Returns the indices of the candidate columns that best predict who `has` the test.

        Among `rows`, it correlates `has` with each column's rank, and with its distance from the
        middle rank, in case both extremes were tested. Only significant columns are returned.
        """
        ranks, strength = self.ranks[:, rows], np.zeros(len(self.clues))
        ranks -= ranks.mean(1, keepdims=True)
        for own in (ranks, abs(ranks)):
            scores = own @ (has - has.mean()) / (own.std(1) * has.std() * len(rows) ** 0.5 + 1e-9)
            strength = np.maximum(strength, abs(scores))
        best = np.argsort(-strength, stable=True)[:MOST_CLUES]
        return best[strength[best] > CLUE_STRENGTH]

    def _side(self, clue: int, rows: Array, low: Array, keeps_low: bool) -> Values:
        """Converts one side of a decision tree's split into the set of feature values on that side.

        `clue` is the index, in `self.clues`, of the column that was split. `rows` are row indices,
        and the mask `low` marks those that fall below the split. The lower side is returned if
        `keeps_low`, and otherwise the upper.
        """
        feature, level = self.clues[clue]
        codes = np.arange(self.wording.choices(feature))
        if level is not None:
            return Values.of(codes[(codes == level) != keeps_low])
        # The threshold is the roundest number that lies among several people's values around the
        # split, so that it reveals no one's own.
        values, persons = self.values[clue, rows], self.rows.persons[rows]
        below = -lowest_of_each(-values[low], persons[low])[:FEW_ROWS][-1:]
        above = lowest_of_each(values[~low], persons[~low])[:FEW_ROWS][-1:]
        bound = Bound(float(round_between(below, above)[0]))
        side = Values(high=bound) if keeps_low else Values(low=bound)
        return Values.of(codes) & side if len(codes) else side


def _path_to(node: int, tree: DecisionTreeClassifier) -> Iterator[tuple[int, float, bool]]:
    """Yields each split above `node`: its input, its threshold, and whether `node` is below it."""
    nodes = tree.tree_
    while node:
        parent = int(((nodes.children_left == node) | (nodes.children_right == node)).argmax())
        yield nodes.feature[parent], nodes.threshold[parent], nodes.children_left[parent] == node
        node = parent
