"""Taking a batch of rows to its answers, with warnings if it is unlike the training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core import evaluator
from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.ledger import Ledger, applicable
from cwcf.core.policy import Answer
from cwcf.errors import FinalModelError, InputError, note
from cwcf.files.pricing.stake_column import check_stakes
from cwcf.runtime import attribution
from cwcf.runtime.acquisition import Acquisition
from cwcf.runtime.audit import checked_share, with_every_test
from cwcf.runtime.drift.drift_monitor import MOST_NAMED
from cwcf.runtime.drift.shifts import FEWEST_ROWS, about_answers, about_unavailable, moved_class
from cwcf.runtime.fetching import Fetcher
from cwcf.runtime.final.final_inputs import Cells, cells_of
from cwcf.runtime.final.handing_over import handed_over
from cwcf.runtime.fitted import Fitted


def from_records(
    model: Fitted,
    rows: Any,
    known: Array,
    audit: float | Array = 0.0,
    random_state: Any = None,
    reasons: int = 0,
) -> Acquisition:
    """Runs the model on a table of full records, whose columns `known` (F,) are free.

    An audited row gets every test. `audit` is the share of rows to draw for that, or a mask (n,) of
    them. `reasons` is how many reasons to give for each answer.
    """
    reasons, x = attribution.checked_count(reasons), model.encode(rows)
    outcome = evaluator.replay(model.acting_policy, model.acting_terms, x, known)
    if model.promises and known.any():
        promise = model.promises[0].argument
        note(f"{promise} was tested with no column known, so it does not cover these answers.")
    warnings = warn_about(model, x, outcome, known)
    known = known | model.terms.is_given
    audited = audit if isinstance(audit, np.ndarray) else _draw(len(x), audit, random_state)
    if audited.any():
        full = with_every_test(model)
        thorough = evaluator.replay(full.acting_policy, full.acting_terms, x[audited], known)
        order = np.r_[np.flatnonzero(~audited), np.flatnonzero(audited)].argsort()
        outcome = Outcome.joined([outcome[~audited], thorough])[order]
    in_hand = (
        applicable(np.where(outcome.bought | known, x, np.nan), model.terms)
        if model.final_model or reasons
        else x
    )
    cells = cells_of(rows, model.schema, model.named) if reasons else model.cells(rows)
    out = _answered(model, outcome, in_hand, cells, warnings, range(len(x)), reasons)
    out.audited, out.index = audited, rows.index if hasattr(rows, "iloc") else None
    if out.failures:
        raise _failed(out)
    return out


def _answered(
    model: Fitted,
    outcome: Outcome,
    x: Array,
    cells: Cells,
    warnings: list[str],
    rows: Sequence[Any],
    reasons: int,
) -> Acquisition:
    """Builds the `Acquisition` that the user gets from the policy's `outcome`.

    If the model ends in a classifier that the user supplied, that first answers the rows passed on
    to it, from the values in hand `x` (n, F) and their raw `cells`. `rows` name the rows in its
    failures. `reasons` is how many reasons to give for each answer.
    """
    own = Answer(outcome.label, outcome.proba)
    (label, proba), errors = handed_over(model, own, outcome.handed_over, x, cells)
    outcome = replace(outcome, label=label, proba=proba)
    out = Acquisition(outcome, model.target, model.features, warnings)
    out.failures = [(rows[place], "final_model", error) for place, error in errors.items()]
    out.handed_over[list(errors)] = False
    if reasons:
        out.reason_weights = attribution.weights_of(model, outcome, x)
        out.reasons = attribution.in_words(model, x, cells, out.reason_weights, reasons)
    return out


def _failed(out: Acquisition) -> FinalModelError:
    first = out.failures[0][2]
    error = FinalModelError(
        f"{first}\nIt failed on {len(out.failures):,} of {len(out.spent):,} rows. Nothing is lost:"
        " this error's `acquisition` is the whole result, and its `failures` lists those rows."
    )
    error.acquisition, error.__cause__ = out, first.__cause__
    return error


def _draw(rows: int, share: float, random_state: Any) -> Array:
    if not checked_share(share):
        return np.zeros(rows, bool)
    try:
        return np.random.default_rng(random_state).random(rows) < share
    except (TypeError, ValueError):
        raise InputError(
            f"random_state is {random_state!r}. Give a whole number, 0 or more, or None."
        ) from None


def by_fetching(model: Fitted, fetcher: Fetcher, reasons: int = 0) -> Acquisition:
    """Runs the model on rows whose values are fetched as they are bought."""
    reasons = attribution.checked_count(reasons)
    known = np.full((len(fetcher.rows), len(model.features)), np.nan)
    if stake := model.goal.stake:  # first, so that a bad one is found before anything is bought
        known = fetcher(np.arange(len(known)), np.tile(model.terms.is_given, (len(known), 1)))
        name = model.features[stake.feature]
        for row, _, cause in fetcher.failures:
            raise InputError(
                f"{name!r} could not be fetched for {len(fetcher.failures):,} row(s), and it sets"
                " what a mistake costs. Nothing has been bought, so leave those rows out and run"
                f" again. The first is {row!r}: {cause!r}"
            ) from cause
        check_stakes(known[:, stake.feature], name, lambda row: f"What fetch returned, row {row}")
    ledger = Ledger(model.acting_terms, known)
    outcome = evaluator.run(model.acting_policy, ledger, fetcher)
    outcome = _without_billing_failures(outcome, ledger, fetcher)
    warnings = warn_about(model, ledger.state.values, outcome)
    out = _answered(
        model, outcome, ledger.state.values, fetcher.cells, warnings, fetcher.rows, reasons
    )
    out.index = fetcher.index
    if out.failures and not fetcher.forgiving:
        error = _failed(out)
        error.values = {model.features[at]: own.tolist() for at, own in fetcher.cells.items()}
        raise error
    if out.failures:
        note(
            f"final_model failed on {len(out.failures)} row(s), which got the answer of cwcf's own"
            f" trees; the result's `failures` lists them. The first: {out.failures[0][2]}"
        )
    if failures := fetcher.failures:
        out.failures += failures
        note(
            f"{len(failures)} value(s) could not be fetched and count as unavailable; the"
            f" result's `failures` lists them. The first: {failures[0][2]!r}"
        )
    for feature in sorted(fetcher.stopped_answering):
        out.warnings.append(
            f"The vendor of {model.features[feature]!r} seems to be down: no call got through, even"
            " for single rows, so the other rows were not tried. Run those rows again later."
        )
        note(out.warnings[-1])
    return out


def _without_billing_failures(outcome: Outcome, ledger: Ledger, fetcher: Fetcher) -> Outcome:
    """Returns `outcome` without the price of the fetches that failed or were never made.

    This matters for tests that are billed even if unavailable: a vendor may bill for an empty
    result, but not for a call that it never answered.
    """
    terms = ledger.terms
    if not (terms.billed_if_unavailable and fetcher.forgiving):
        return outcome
    return replace(outcome, spent=terms.bill(ledger.state.paid(terms) & ~fetcher.failed))


def warn_about(
    model: Fitted, x: Array, outcome: Outcome, known: Array | bool = False, in_use: bool = True
) -> list[str]:
    """Warns if a batch has drifted from the training rows, and returns the warnings' texts.

    It checks the values of `x` (n, F) that were bought or `known`, how often tests were
    unavailable, and the shares of the answers. With `in_use=False` the rows are past records that
    are being judged: a blank may be a test that nobody ordered, and no warning quotes a value.
    """
    seen = outcome.bought | known | model.terms.is_given
    texts = model.monitor.about_batch(x, seen, model.schema, quoting=in_use)
    texts += unavailable_too_often(model, outcome, known, in_use).values()
    if len(x) >= FEWEST_ROWS and (usual := model.usual_answers) is not None:
        shift = _about_shifted_answers(model, outcome, usual)
        if shift and np.any(known):  # free columns alone may have changed the answers
            usual = model.count_answers(known)
            shift = None if usual is None else _about_shifted_answers(model, outcome, usual)
        texts += [shift] if shift else []
    for text in texts:
        note(text)
    return texts


def _about_shifted_answers(model: Fitted, outcome: Outcome, usual: Array) -> str | None:
    """Returns a warning if an answer is much commoner than the `usual` counts (A,) would have it.

    Those were counted with every unmeasured test filled in. A row that lacks such a test might have
    got any answer with it, so the other rows must show the shift by themselves.
    """
    places = model.target.places(outcome.label)
    lacks = ((outcome.asked_at >= 0) & ~outcome.bought & model.unmeasured).any(1)
    sure = np.bincount(places[~lacks], minlength=len(usual)) / len(places)
    if moved_class(sure, len(places), usual / usual.sum(), usual.sum()) is None:
        return None
    return about_answers(np.bincount(places, minlength=len(usual)), usual, model.target)


def unavailable_too_often(
    model: Fitted, outcome: Outcome, known: Array | bool = False, in_use: bool = False
) -> dict[int, str]:
    """Returns a warning for each test that was unavailable far more often than in training.

    A promise was tested as if every test that nobody ordered had been done. So for rows `in_use`,
    such blanks in the training rows are no reason to keep silent.
    """
    if not model.training_rows:
        return {}
    asked = ((outcome.asked_at >= 0) | known).sum(0)
    lacking = ((outcome.asked_at >= 0) & ~outcome.bought).sum(0)
    if (usual := model.monitor.blank_shares) is None:
        usual = 1 - model.monitor.ranges.rows / model.training_rows
    promised = model.unmeasured & (usual > 0) & (in_use and bool(model.promises))
    found = {
        feature: about_unavailable(
            model.features[feature],
            lacking[feature],
            asked[feature],
            None if promised[feature] else usual[feature],
            model.training_rows,
        )
        for feature in np.flatnonzero(lacking).tolist()
    }
    return dict([(feature, text) for feature, text in found.items() if text][:MOST_NAMED])
