"""Taking a batch of rows to its answers, with warnings if it is unlike the training rows."""

from typing import TYPE_CHECKING

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import note
from cwcf.model.acquisition import Acquisition
from cwcf.model.fetching import Fetcher
from cwcf.model.shifts import FEWEST_ROWS, about_answers
from cwcf.problem import evaluator
from cwcf.problem.evaluator import Outcome
from cwcf.problem.ledger import Ledger

if TYPE_CHECKING:
    from cwcf.model.model import Model


def from_records(model: "Model", x: Array, known: Array) -> Acquisition:
    """For full records `x` (n, F), whose columns `known` (F,) are free."""
    outcome = evaluator.replay(model.acting_policy, model.acting_terms, x, known)
    if model.promises and known.any():
        note("min_recall was tested with no column known, so it does not cover these answers.")
    return Acquisition(outcome, model.answers, model.features, warn_about(model, x, outcome, known))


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


def count_answers(model: "Model", known: Array | bool = False) -> Array | None:
    """(A,): how often the model gives each answer to its sample of training rows, if it has one."""
    if model.sample is None:
        return None
    outcome = evaluator.replay(model.acting_policy, model.acting_terms, model.sample, known)
    return np.bincount(outcome.label, minlength=len(model.answers))
