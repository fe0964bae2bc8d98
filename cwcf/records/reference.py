"""The answers of a user's own model as a reference, on records that lack some tests.

That model is never asked about a row that lacks a test which nobody ordered: in use the test would
be there, and the answer might be another. The rows that it was asked about stand in for the others,
each weighted by the inverse of its chance of having all the tests.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

from cwcf.arrays import Array
from cwcf.model.final_model import FinalModel
from cwcf.model.model import Model
from cwcf.problem.rows import Rows
from cwcf.problem.rules import ruled_out, with_prerequisites
from cwcf.problem.terms import Terms
from cwcf.records.blanks import unmeasured_features
from cwcf.records.censoring import Weighting, judged_weights, stand_in_weights, weighting

UNASKED = -1  # in `Rows.final`
IF_UNAVAILABLE = (
    "If a blank could not have been measured and your model takes it, give --blanks unavailable"
    " (in Python, blanks='unavailable')."
)
CURE = f"Give every test to a random share of cases, as --audit does. {IF_UNAVAILABLE}"


@dataclass(frozen=True)
class Needs:
    """The tests that somebody must have ordered, before the user's model is asked about a row."""

    features: Array  # (F,)
    terms: Terms  # for the prerequisites

    @staticmethod
    def stated(final: FinalModel, unmeasured: Array, terms: Terms) -> "Needs":
        return Needs(with_prerequisites(final.reads(len(unmeasured)), terms) & unmeasured, terms)

    @staticmethod
    def of(model: Model) -> "Needs | None":
        if model.final_model is None:
            return None
        return Needs.stated(model.final_model, unmeasured_features(model), model.terms)

    def due(self, x: Array) -> Array:
        """(n, F): for each row, those of the tests that its prerequisites allow."""
        due = self.features & ~ruled_out(x, self.terms)
        for feature, needed, _ in self.terms.requires:
            due[:, feature] &= ~np.isnan(x[:, needed])
        return due

    def lacking(self, x: Array) -> list[int]:
        """The tests that some row lacks, the most often lacking first."""
        counts = (self.due(x) & np.isnan(x)).sum(0)
        return np.argsort(-counts, stable=True)[: np.count_nonzero(counts)].tolist()

    def are_met(self, x: Array) -> Array:
        """(n,)"""
        return (self.due(x) & np.isnan(x)).sum(1) == 0


def has_unasked(rows: Rows) -> bool:
    return rows.final is not None and bool((rows.final == UNASKED).any())


def asked_rows_weighting(rows: Rows, needs: Needs, kinds: Array | None = None) -> Weighting:
    """Weights under which the rows that meet the `needs` stand for all the rows.

    A row stands in only for rows of its own kind, if `kinds` (n,) are given.
    """
    blanks, due = np.isnan(rows.x).sum(0), needs.due(rows.x)
    order = np.where(due & (blanks > 0), blanks, np.inf)  # the commoner test first
    kinds = np.zeros(len(rows), int) if kinds is None else kinds
    weights, (stranded, unlike) = rows.weights.copy(), np.zeros((2, len(rows)), bool)
    for kind in np.unique(kinds[weights > 0]):
        own = (kinds == kind) & (rows.weights > 0)
        together = np.zeros(order[own].shape, int)
        found, stranded[own], unlike[own] = stand_in_weights(
            rows[own], together, order[own], _clues
        )
        weights[own] = found * weights[own].mean()
    return judged_weights(rows, weights, stranded, unlike, needs.lacking(rows.x), due)


def _clues(rows: Rows, known: Array, raised: Array) -> Array:
    """What tells best who had a test in a cascade's log, beyond the `known` values themselves.

    A row that got this far against the odds was audited, and has every test. Any other goes on
    while its answer is in doubt, which a logistic regression on the answered rows estimates.
    """
    if rows.final is None or not known.size or len(np.unique(rows.final[rows.final >= 0])) < 2:
        return raised[:, None]
    scores, asked = stats.norm.ppf(stats.rankdata(known, axis=0) / (len(rows) + 1)), rows.final >= 0
    with warnings.catch_warnings(action="ignore"):  # one that has not converged is still a clue
        proba = LogisticRegression().fit(scores[asked], rows.final[asked]).predict_proba(scores)
    return np.column_stack([raised, proba[:, 0], proba.max(1)])


def reference_weighting(model: Model, rows: Rows) -> Weighting:
    """`asked_rows_weighting` for a fitted model, whose own path tells the kinds of row apart.

    In that model's log, the step at which a row stopped settles its chance of having every test.
    """
    outcome = model.replay(rows.x)
    own = weighting(rows, outcome, unmeasured_features(model))
    if own.weights is None or (needs := Needs.of(model)) is None:
        return own
    steps = np.unique(outcome.asked_at >= 0, axis=0, return_inverse=True)[1].ravel()
    found = asked_rows_weighting(replace(rows, weight=own.weights), needs, steps)
    return replace(found, certain=own.certain)
