"""Judging a policy on records that lack some of the tests that it asks for.

A row is censored where the policy asks for a test that nobody ordered. Similar rows that do have
the test then stand in for it, each weighted by the inverse of its chance of having it. That is
inverse probability of censoring weighting, along the policy's own path. It assumes that ordering
depended only on what the records hold, and that every kind of case had some chance of each test.

No row is ever left out. One that no row can stand in for is called stranded: it counts as itself,
is billed for the test that it lacks, and widens the intervals. With too many, there is no figure.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows, effective_rows
from cwcf.core.terms import Terms
from cwcf.fit.records.ordering_chances import chances_of_a_value, doubts

FEWEST_EFFECTIVE_ROWS = 20
MOST_UNLIKE = 0.02  # the largest share of rows that may be of a kind that never had a test
# A search for kinds of case finds smaller ones that lack a test by chance, so those only count as
# stranded. A fit needs about as many rows before it restricts a test; see coverage.py.
SMALLEST_KIND = 66
MOST_STRANDED = 0.1  # the same, counting also rows whose branch is too small to have a stand-in
NO_CHANCE = 0.01
MODELLED_ROWS, MODELLED_SHARE = 40, 0.03
MOST_COVARIATES = 60
FEWEST_AUDITS = 5  # a log's paths that expect fewer audited rows join its commonest path


@dataclass(frozen=True)
class Log:
    """Why each row of a model's own log has its tests: the model's orders, or an audit."""

    ordered: Array  # (n, F): the tests that the model ordered
    audited: Array  # (n,): rows that hold a test which it did not order


@dataclass(frozen=True)
class Weighting:
    """Each row's weight in evaluating one policy, corrected for tests that nobody ordered.

    A row that lacks a test which the policy orders gets 0, and similar rows that have it are
    weighted up. If there is no similar row, it is called stranded, and keeps its weight.
    """

    weights: Array | None  # (n,), of mean 1; None if the records cannot support any figure
    lacking: list[int]  # the tests whose blanks censor rows, the worst first
    effective_rows: float  # Kish's effective sample size, over groups
    stranded: Array  # (n,): rows that lack a test, and have no similar row to stand in
    certain: Array  # (n, F): what each row orders before a lacking result can change its path
    standing_in: Array  # (n,): the weights of the rows that lack nothing, supported or not

    def billed(self, outcome: Outcome, terms: Terms) -> Outcome:
        """Returns `outcome`, with the stranded rows also billed for the tests that they lack.

        Those rows count as themselves, since no similar row has the test. Only the tests that such
        a row is sure to order are billed: those up to the round of its first blank.
        """
        if not self.stranded.any():
            return outcome
        spent = np.maximum(outcome.spent, terms.bill(self.certain) * self.stranded)
        return replace(outcome, spent=spent)

    def metrics(self, outcome: Outcome, y: Array, terms: Terms) -> dict[str, float] | None:
        """Returns the weighted mean figures of `outcome`, for rows whose truth is `y`.

        It returns None if the rows lack too many of the tests that were ordered.
        """
        if self.weights is None:
            return None
        return self.billed(outcome, terms).metrics(y, terms, self.weights)


def weighting(rows: Rows, outcome: Outcome, unmeasured: Array) -> Weighting:
    """Returns the rows' weights for evaluating the policy whose run on them gave `outcome`.

    They correct for the tests that it orders and some rows lack. `unmeasured` (F,) marks the
    features whose blanks are tests that nobody ordered. The result's `weights` are None if too many
    rows lack such a test.
    """
    return weighting_of_orders(rows, outcome.asked_at, unmeasured)


def weighting_of_orders(
    rows: Rows, asked_at: Array, unmeasured: Array, log: Log | None = None
) -> Weighting:
    """Like `weighting`, but takes a policy's orders in place of its outcome.

    `asked_at` (n, F) is the round in which each row orders each test, or -1 for never. Pass a `log`
    if the rows are a model's own log with audits.
    """
    blank, asked = np.isnan(rows.x), asked_at >= 0
    censored = blank & unmeasured & asked
    censoring = censored.sum(0)
    lacking = np.argsort(-censoring, stable=True)[: np.count_nonzero(censoring)].tolist()
    if not lacking:
        effective = effective_rows(rows.weights, rows.groups)
        return Weighting(
            rows.weights, [], effective, np.zeros(len(rows), bool), asked, rows.weights
        )
    weights, (stranded, unlike) = rows.weights.copy(), np.zeros((2, len(rows)), bool)
    left = np.ones(len(rows), bool)
    if log:
        beyond = asked & ~log.ordered & (censoring > 0)
        weights, stranded = _through_audits(rows, asked_at, beyond, log)
        unlike, left = stranded.copy(), log.audited | ~beyond.any(1)
    if weights[left].any() and censored[left].any():
        rest = replace(rows, weight=weights)[left]
        order = _paths(asked_at[left], blank[left], unmeasured, censored[left].sum(0) > 0)
        found, stranded[left], unlike[left] = _test_by_test(rest, asked_at[left], order)
        weights[left] = found * weights[left].mean()
    first_lack = np.where(censored, asked_at, np.inf).min(1, keepdims=True)
    certain = asked & (asked_at <= first_lack)
    return _judged(rows, weights, stranded, unlike, lacking, certain)


def _judged(
    rows: Rows, weights: Array, stranded: Array, unlike: Array, lacking: list[int], certain: Array
) -> Weighting:
    """Builds the `Weighting`, whose `weights` are None if they cannot support an estimate.

    That happens if too much weight is on the `stranded` rows (n,), for which no similar row stands
    in, or on those among them whose kind of case never had the test (`unlike`). It also happens if
    a class has no row left, or if the effective sample is too small. `lacking` and `certain` are
    stored as they are.
    """
    effective = effective_rows(weights * ~stranded, rows.groups)
    lost_class = not np.bincount(rows.y, weights * ~stranded)[np.unique(rows.y)].all()
    unsupported = (
        weights[unlike].sum() > MOST_UNLIKE * weights.sum()
        or weights[stranded].sum() > MOST_STRANDED * weights.sum()
        or lost_class
        or effective < min(FEWEST_EFFECTIVE_ROWS, rows.independent / 2)
    )
    kept = None if unsupported else weights / weights.mean()
    return Weighting(kept, lacking, effective, stranded, certain, weights * ~stranded)


def _through_audits(rows: Rows, asked_at: Array, beyond: Array, log: Log) -> tuple[Array, Array]:
    """Weights a model's own log, so that audited rows stand in for those that lack a test.

    Returns the weights (n,), and a mask (n,) of the stranded rows.

    `beyond` (n, F) marks the tests that the judged policy orders and the logging model did not. A
    row with none was sure to have its tests. Any other has them all if it was audited, so its
    weight rests on that one chance, however many tests they are. We estimate the chance, in case
    the audits were not drawn at random.
    """
    weights, stranded = rows.weights.copy(), np.zeros(len(rows), bool)
    needing = np.flatnonzero(beyond.any(1))
    if not len(needing):
        return weights, stranded
    paths = _numbered(log.ordered[needing])
    is_common = np.bincount(paths) * log.audited[needing].mean() >= FEWEST_AUDITS
    paths = np.where(is_common[paths], paths, np.bincount(paths).argmax())
    departure = np.where(beyond, asked_at, np.inf).min(1, keepdims=True)
    until_then, there = (asked_at >= 0) & (asked_at <= departure), ~np.isnan(rows.x)
    for path in np.unique(paths):
        own = needing[paths == path]
        has = log.audited[own]
        known = rows.x[own][:, np.flatnonzero(there[own].all(0))[:MOST_COVARIATES]]
        chances = chances_of_a_value(has, known, rows.y[own])
        weights[own], stranded[own] = _handed_on(
            weights[own], has, chances, rows.y[own], _numbered(until_then[own])
        )
    return weights, stranded


def _paths(asked_at: Array, blank: Array, unmeasured: Array, censoring: Array) -> Array:
    """Returns (n, F) sort keys for the order in which each row needs its tests; inf is never.

    Only unmeasured features with blanks get a key, from their round in `asked_at`. `censoring` (F,)
    marks the tests that some row asks for and lacks. If the records have such a test only in rows
    that also have a commoner one, that one is needed first, since its result may have been the
    reason for the order.
    """
    order = np.where((asked_at >= 0) & unmeasured & blank.any(0), asked_at, np.inf)
    counts = blank.sum(0)
    for feature in np.flatnonzero(censoring):
        earlier = unmeasured & (counts > 0) & (counts < counts[feature])
        earlier &= ~blank[~blank[:, feature]].any(0)
        order[:, earlier] = np.minimum(order[:, earlier], order[:, [feature]])
    return order + counts / (len(blank) + 1)  # within a round, the commoner test first


def _test_by_test(rows: Rows, asked_at: Array, order: Array) -> tuple[Array, Array, Array]:
    """Follows the rows test by test, moving the weight of those that lack one to similar rows.

    `order` (n, F) holds sort keys for the order in which each row needs its tests, with inf for
    never, and is overwritten. Returns the weights (n,), which are 0 for a row that others stand in
    for; a mask of the rows that none can stand in for; and a mask of those among them whose kind of
    case never had the test.
    """
    there, weights = ~np.isnan(rows.x), rows.weights.copy()
    stranded, unlike = np.zeros((2, len(rows)), bool)
    always = np.flatnonzero(there.all(0))[:MOST_COVARIATES].tolist()
    needs = np.isfinite(order)
    waiting: list[tuple[Array, list[int]]] = [(np.arange(len(rows)), [])]
    while waiting:  # rows that have needed the same tests so far, and have them all
        alike, so_far = waiting.pop()
        alike = alike[np.isfinite(order[alike].min(1))]
        following = order[alike].argmin(1)
        for feature in np.unique(following).tolist():
            own = alike[following == feature]
            has = there[own, feature]
            if not has.any():  # the rows that need it on other paths show if this is chance
                needing = np.flatnonzero(needs[:, feature])
                stranded[own] = True
                unlike[own] = _beyond_chance(len(own), there[needing, feature])
            elif not has.all():
                chances = np.full(len(own), has.mean())  # few rows share one rate
                if len(own) >= max(MODELLED_ROWS, MODELLED_SHARE * len(rows)):
                    known = rows.x[own][:, always + so_far]
                    reached = (rows.weights[own] + 1e-300) / (weights[own] + 1e-300)
                    clues = np.column_stack(
                        [known, doubts(known, rows[own]), reached.round(6), order[own, feature]]
                    )
                    chances = chances_of_a_value(has, clues, rows.y[own], reached)
                before = (asked_at[own] >= 0) & (asked_at[own] < asked_at[own, feature, None])
                kinds = rows.y[own], _numbered(before)
                weights[own], never = _handed_on(weights[own], has, chances, *kinds)
                stranded[own] = never
                unlike[own] = never if never.sum() >= SMALLEST_KIND else _never_given(has, *kinds)
            order[own, feature] = np.inf
            waiting.append((own[has], [*so_far, feature]))
    return weights, stranded, unlike


def _handed_on(
    weights: Array, has: Array, chances: Array, classes: Array, branches: Array
) -> tuple[Array, Array]:
    """Returns the weights (m,) after the rows that have a test stand in for those that lack it.

    A row that `has` it is weighted by the inverse of its estimated `chances` of that.

    Also returns a mask (m,) of the rows whose kind of case never had the test, which keep their own
    weight. A kind is a class, or a branch: the rows that ordered the same tests before.
    """
    never = ~has & ((chances < NO_CHANCE) | _never_given(has, classes, branches))
    raised = weights * has / chances.clip(NO_CHANCE)
    # Normalise, so that these rows keep their total weight however the chances were estimated.
    return np.where(never, weights, raised * weights[~never].sum() / (raised.sum() or 1)), never


def _numbered(tests: Array) -> Array:
    """Numbers the distinct rows of the mask `tests` (m, F), and returns each row's number."""
    marks = np.random.default_rng(0).integers(2**40, size=tests.shape[1])
    return np.unique(tests @ marks, return_inverse=True)[1]


def _never_given(has: Array, classes: Array, branches: Array) -> Array:
    """Marks (m,) the rows of each class or branch in which no row `has` the test.

    `branches` numbers the rows by the tests that they ordered before. A class, a branch or a pair
    of the two counts only if it is too large for that to be chance.
    """
    never = np.zeros(len(has), bool)
    for kinds in (classes, branches, branches * (classes.max() + 1) + classes):
        sizes = np.bincount(kinds) * (np.bincount(kinds, has) == 0)
        if sizes.any():
            never |= _beyond_chance(sizes, has)[kinds]
    return never


def _beyond_chance(count: Array | int, has: Array) -> Array:
    """Tells whether `count` rows drawn at random would be very unlikely all to lack the test.

    That is Fisher's exact test. If no row has the test, none had a chance of it.
    """
    return (stats.hypergeom.pmf(0, len(has), has.sum(), count) < NO_CHANCE) | ~has.any()
