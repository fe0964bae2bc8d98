"""What the evidence adds for a model whose last step is a user's own model."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay
from cwcf.core.panels import FixedSet
from cwcf.core.rows import UNASKED, Rows
from cwcf.core.rules import with_prerequisites
from cwcf.evidence.figures import recalls
from cwcf.evidence.rivals import FINAL
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.censoring import Weighting
from cwcf.fit.records.reference import has_unasked
from cwcf.runtime.model import Model


def final_model_alone(model: Model, rows: Rows) -> dict[str, Outcome]:
    """Returns the rival that runs the user's own model on every row, or {} without one."""
    if model.final_model is None or rows.final is None or rows.final_proba is None:
        return {}
    terms = model.terms.unlimited()
    reads = with_prerequisites(model.final_model.reads(len(model.features)), terms)
    buying = FixedSet(reads, lambda x: np.ones((len(x), len(model.classes))))
    said = rows.as_answered().truth
    # A row that it was not asked about counts only if no other row can stand in for it. It then
    # gets this model's answer.
    label = (
        np.where(rows.final == UNASKED, model.replay(rows.x).label, said)
        if has_unasked(rows)
        else said
    )
    return {FINAL: replace(replay(buying, terms, rows.x), label=label, proba=rows.final_proba)}


def about_the_final_model(rows: Rows, reference: Weighting) -> list[str]:
    """Returns notes on how the answers of the user's own model were used.

    `reference` holds the rows' weights for measuring the agreement with that model.
    """
    if rows.final is None:
        return []
    if not has_unasked(rows):
        said = ["Your model's answers count as the true classes here."]
        if rows.weight is not None:
            said.append("Like rows stand in, by weight, for any that lack one of its tests.")
        return said if (rows.y == rows.final).all() else []
    unasked = np.count_nonzero(rows.final == UNASKED)
    rest = f"The agreement rests on the others: {reference.effective_rows:,.0f} effective rows."
    if reference.weights is None:
        rest = "Too few like rows have every test, so there is no figure for the agreement."
    return [f"Your model was not asked about {unasked:,} rows that lack one of its tests. {rest}"]


def recalls_and_agreements(
    model: Model, rows: Rows, outcome: Outcome, weigher: Weigher, weights: Array
) -> dict[str, float]:
    """Returns the recalls of an outcome, and its agreements with any final model."""
    found = recalls(model, outcome.label, rows.y, weights)
    if rows.final is None:
        return found
    weights = weigher.against_final_model(outcome).standing_in
    return found | recalls(model, outcome.label, rows.final.clip(0), weights, "agreement")


def usual_rows(model: Model, rows: Rows) -> Array:
    """Returns a mask (n,) of rows that are representative of use, in which to look for drift.

    Usually that is all of them. With a user's own final model, the rows that have all its inputs
    are mostly hard cases, so a sample is drawn by the rows' weights.
    """
    if model.final_model is None:
        return np.ones(len(rows), bool)
    return np.random.default_rng(0).random(len(rows)) < rows.weights / rows.weights.max()
