"""Finds the kinds of case that never had a test, so that a fit does not use it for them.

Records cannot show what a test would give for cases that were never given it. A filled value is
then a pure guess, and no figure could check a model that used it. So such a test gets a
prerequisite that rules those cases out. If they can be told only by their class, it is not used.
"""

from collections.abc import Iterator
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
from cwcf.fit.records.censoring import MOST_UNLIKE, NO_CHANCE
from cwcf.learners.teacher.real_rows import columns_in_fixed_order, in_fixed_order, scarce_features
from cwcf.plans.wording import Wording, listed

# How unlikely a gap must be if the test were given at random. Thousands of kinds of case are
# searched for each test, but only a few classes.
KIND_BY_CHANCE, CLASS_BY_CHANCE = 1e-6, 1e-4
# Nor may the gap be likely for a kind of case that gets the test seldom, but does get it.
MERELY_RARE, RARE_BY_CHANCE = 0.1, 1e-3
SMALLEST_CLASS = 20  # people; a smaller class is not worth denying everyone else a test
MOST_ROWS, MOST_CLUES, DEPTH, MOST_CONDITIONS = 8000, 8, 3, 4
CLUE_STRENGTH = 3.5  # standard errors of a column's correlation with having the test
MOST_NAMED = 5  # tests, in the note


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

    def tell(self, wording: Wording) -> None:
        """Warns of each test that was restricted or barred, and names the cases concerned."""
        conditions: dict[int, list[str]] = {}
        for test, needed, values in self.requires:
            conditions.setdefault(test, []).append(wording.requirement(needed, values))
        said = [f"{wording.name(test)!r} only if {listed(own)}" for test, own in conditions.items()]
        said += [
            f"{wording.name(test)!r} never, as no case of {wording.answer(label)!r} had it"
            for test, label in self.barred
        ]
        if said:
            more = f"; and {len(said) - MOST_NAMED} more tests likewise" * (len(said) > MOST_NAMED)
            note(
                "Some kinds of case (almost) never had a test, so the records cannot show what it"
                f" would give for them. The model orders {'; '.join(said[:MOST_NAMED])}{more}. If"
                " you know that a test means the same for every case, allow it with --blanks"
                " extrapolated, or in the price table's column `blanks` (in Python,"
                " blanks={TEST: 'extrapolated'})."
            )


def coverage(rows: Rows, cautious: Array, terms: Terms, wording: Wording) -> Coverage:
    """Returns the prerequisites and bars that keep each test from cases that never had it.

    Only the tests in the mask `cautious` (F,) are examined, and never a mandatory one.
    """
    holes = np.isnan(rows.x).mean(0)
    tests = cautious & (holes > 0) & ~owed_at_first(terms) & ~scarce_features(rows)
    if not tests.any():
        return Coverage()
    rows = rows[in_fixed_order(rows)].at_most(MOST_ROWS, int(rows.y.max()) + 1)
    order, requires, barred = columns_in_fixed_order(rows), list[Prerequisite](), []
    search = _Search(rows, order[holes[order] <= MOST_UNLIKE], wording)
    for test in np.flatnonzero(tests).tolist():
        has, due = ~np.isnan(rows.x[:, test]), np.ones(len(rows), bool)
        for _, needed, value in (own for own in terms.requires if own[0] == test):
            due &= meets(rows.x[:, needed], value)
        conditions: dict[int, Values] = {}
        for _ in range(MOST_CONDITIONS if holes[test] > MOST_UNLIKE else 0):
            if (found := search.condition(has, due)) is None:
                break
            conditions[found[0]] = conditions.get(found[0], ANY) & found[1]
            due &= found[1].holds(rows.x[:, found[0]])
        if (label := search.class_without(has, due)) is not None:
            barred.append((test, label))
        else:
            requires += [(test, needed, values) for needed, values in sorted(conditions.items())]
    return Coverage(tuple(requires), tuple(barred))


class _Search:
    """Searches the nearly complete columns for kinds of case that never had a test."""

    def __init__(self, rows: Rows, features: Array, wording: Wording) -> None:
        self.rows, self.wording, self.clues = rows, wording, list[Clue]()
        self.people = (rows.persons.max() + 1) / len(rows)  # distinct people per row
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

    def _never(self, had: Array, sizes: Array, rate: float, by_chance: float) -> Array:
        """Marks the sets of rows that had the test almost never, and too seldom to be chance.

        Each set has `sizes` rows, of which `had` had the test. A binomial test against the overall
        `rate` must give a p-value below `by_chance`.
        """
        chance = stats.binom.cdf(had * self.people, np.floor(sizes * self.people), rate)
        return (had <= NO_CHANCE * sizes) & (chance < by_chance)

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

    def condition(self, has: Array, due: Array) -> tuple[int, Values] | None:
        """Returns a prerequisite that excludes the largest kind of case that never `has` the test.

        It is a feature and its required values, or None if there is no such kind. A decision tree
        describes the kind by a few conditions. The negation of any one of them excludes it, so we
        take the one that keeps the most rows that have the test. Only the rows that the mask `due`
        marks count.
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
        sizes = members.sum(0)
        never = self._never(members[has].sum(0), sizes, has.mean(), KIND_BY_CHANCE)
        never &= self._never(members[has].sum(0), sizes, MERELY_RARE, RARE_BY_CHANCE)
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
        """Returns the indices of the clues that best predict which of `rows` has the test.

        It correlates `has` with each clue's rank, and with its distance from the middle rank, in
        case both extremes were tested.
        """
        ranks, strength = self.ranks[:, rows], np.zeros(len(self.clues))
        ranks -= ranks.mean(1, keepdims=True)
        for own in (ranks, abs(ranks)):
            scores = own @ (has - has.mean()) / (own.std(1) * has.std() * len(rows) ** 0.5 + 1e-9)
            strength = np.maximum(strength, abs(scores))
        best = np.argsort(-strength, stable=True)[:MOST_CLUES]
        return best[strength[best] > CLUE_STRENGTH]

    def _side(self, clue: int, rows: Array, low: Array, keeps_low: bool) -> Values:
        """Converts one side of a tree's split on a clue into a set of the feature's values.

        The mask `low` marks those of `rows` that fall below the split, and `keeps_low` says which
        side to return.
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
