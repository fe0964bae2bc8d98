"""The answers of a user's own model as a reference, on records that lack some tests.

That model is never asked about a row that lacks a test which nobody ordered: in use the test would
be there, and the answer might be another. The rows that it was asked about stand in for the others,
each weighted by the inverse of its chance of having all the tests.
"""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import UNASKED, Rows
from cwcf.core.rules import ruled_out, with_prerequisites
from cwcf.core.terms import Terms
from cwcf.fit.records.censoring import Weighting, weighting_of_orders
from cwcf.runtime.final.final_model import FinalModel
from cwcf.runtime.model import Model

IF_UNAVAILABLE = (
    "If a blank could not have been measured and your model takes it, give --blanks unavailable"
    " (in Python, blanks='unavailable')."
)
CURE = f"Give every test to a random share of cases, as --audit does. {IF_UNAVAILABLE}"


@dataclass(frozen=True)
class Needs:
    """The tests that a row must have had before the user's model is asked about it."""

    features: Array  # (F,)
    terms: Terms  # for the prerequisites

    @staticmethod
    def stated(final: FinalModel, unmeasured: Array, terms: Terms) -> "Needs":
        return Needs(with_prerequisites(final.reads(len(unmeasured)), terms) & unmeasured, terms)

    @staticmethod
    def of(model: Model) -> "Needs | None":
        if model.final_model is None:
            return None
        return Needs.stated(model.final_model, model.unmeasured, model.terms)

    def due(self, x: Array) -> Array:
        """Returns the (n, F) mask of the needed tests that apply to each row of `x`.

        A test applies if the row meets its prerequisites.
        """
        due = self.features & ~ruled_out(x, self.terms)
        for feature, needed, _ in self.terms.requires:
            due[:, feature] &= ~np.isnan(x[:, needed])
        return due

    def lacking(self, x: Array) -> list[int]:
        """Returns the tests that some row lacks, the most often lacking first."""
        counts = (self.due(x) & np.isnan(x)).sum(0)
        return np.argsort(-counts, stable=True)[: np.count_nonzero(counts)].tolist()

    def are_met(self, x: Array) -> Array:
        """Returns (n,) which rows have all the needed tests that apply to them."""
        return (self.due(x) & np.isnan(x)).sum(1) == 0


def has_unasked(rows: Rows) -> bool:
    return rows.final is not None and bool((rows.final == UNASKED).any())


def asked_rows_weighting(rows: Rows, needs: Needs) -> Weighting:
    """Returns weights under which the rows that meet the `needs` represent all the rows."""
    return weighting_of_orders(rows, np.where(needs.due(rows.x), 0, -1), needs.features)
