"""Taking a batch of rows to its answers, with warnings if it is unlike the training rows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError, note
from cwcf.model.acquisition import Acquisition
from cwcf.model.audit import checked_share, with_every_test
from cwcf.model.drift_monitor import MOST_NAMED
from cwcf.model.fetching import Fetcher
from cwcf.model.shifts import FEWEST_ROWS, about_answers, about_unavailable
from cwcf.problem import evaluator
from cwcf.problem.evaluator import Outcome
from cwcf.problem.ledger import Ledger

if TYPE_CHECKING:
    from cwcf.model.model import Model


def from_records(
    model: "Model", x: Array, known: Array, audit: float | Array = 0.0, random_state: Any = None
) -> Acquisition:
    """For full records `x` (n, F), whose columns `known` (F,) are free.

    `audit` is the share of rows to draw for every test, or those rows (n,).
    """
    outcome = evaluator.replay(model.acting_policy, model.acting_terms, x, known)
    if model.promises and known.any():
        note("min_recall was tested with no column known, so it does not cover these answers.")
    warnings = warn_about(model, x, outcome, known)
    audited = audit if isinstance(audit, np.ndarray) else _draw(len(x), audit, random_state)
    if audited.any():
        full = with_every_test(model)
        thorough = evaluator.replay(full.acting_policy, full.acting_terms, x[audited], known)
        order = np.r_[np.flatnonzero(~audited), np.flatnonzero(audited)].argsort()
        outcome = Outcome.joined([outcome[~audited], thorough])[order]
    out = Acquisition(outcome, model.answers, model.features, warnings)
    out.audited = audited
    return out


def _draw(rows: int, share: float, random_state: Any) -> Array:
    if not checked_share(share):
        return np.zeros(rows, bool)
    try:
        return np.random.default_rng(random_state).random(rows) < share
    except (TypeError, ValueError):
        raise InputError(
            f"random_state is {random_state!r}. Give a whole number, 0 or more, or None."
        ) from None


def by_fetching(model: "Model", fetcher: Fetcher) -> Acquisition:
    ledger = Ledger(model.acting_terms, np.full((len(fetcher.rows), len(model.features)), np.nan))
    outcome = evaluator.run(model.acting_policy, ledger, fetcher)
    warnings = warn_about(model, ledger.state.values, outcome)
    out = Acquisition(outcome, model.answers, model.features, warnings)
    if failures := fetcher.failures:
        out.failures = failures
        note(
            f"{len(failures)} value(s) could not be fetched and count as unavailable; the"
            f" result's `failures` lists them. The first: {failures[0][2]!r}"
        )
    return out


def warn_about(
    model: "Model", x: Array, outcome: Outcome, known: Array | bool = False, quoting: bool = True
) -> list[str]:
    """Warns about the values that the policy saw and about its answers, and returns the texts."""
    texts = model.monitor.about_batch(x, outcome.bought | known, model.schema, quoting=quoting)
    texts += unavailable_too_often(model, outcome, known).values()
    if len(x) >= FEWEST_ROWS and (usual := model.usual_answers) is not None:
        now, answers = np.bincount(outcome.label, minlength=len(usual)), model.answers.tolist()
        shift = about_answers(now, usual, answers)
        if shift and np.any(known):  # free columns alone may have changed the answers
            usual = count_answers(model, known)
            shift = None if usual is None else about_answers(now, usual, answers)
        texts += [shift] if shift else []
    for text in texts:
        note(text)
    return texts


def unavailable_too_often(
    model: "Model", outcome: Outcome, known: Array | bool = False
) -> dict[int, str]:
    """A warning for each test that was unavailable far more often than in training."""
    if not model.training_rows:
        return {}
    asked = ((outcome.asked_at >= 0) | known).sum(0)
    lacking, usual = (
        ((outcome.asked_at >= 0) & ~outcome.bought).sum(0),
        1 - model.monitor.ranges.rows / model.training_rows,
    )
    found = {
        feature: about_unavailable(
            model.features[feature],
            lacking[feature],
            asked[feature],
            usual[feature],
            model.training_rows,
        )
        for feature in np.flatnonzero(lacking).tolist()
    }
    return dict([(feature, text) for feature, text in found.items() if text][:MOST_NAMED])


def count_answers(model: "Model", known: Array | bool = False) -> Array | None:
    """(A,): how often the model gives each answer to its sample of training rows, if it has one."""
    if model.sample is None:
        return None
    outcome = evaluator.replay(model.acting_policy, model.acting_terms, model.sample, known)
    return np.bincount(outcome.label, minlength=len(model.answers))
