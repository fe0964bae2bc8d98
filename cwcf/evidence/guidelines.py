"""Runs a user's written protocol on the same rows as a model, to compare the two."""

from dataclasses import replace

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.errors import InputError
from cwcf.evidence import folds as folding
from cwcf.fit.written import checked, grown_for, protocol_model
from cwcf.plans.written.nodes import Source
from cwcf.runtime.model import Model

FOLDS = 3  # few, since each regrows the open branches and most rows follow written ones


def _without_limits(model: Model) -> Model:
    """Returns the model without its budget, cap on waits and monotonic constraints.

    A user's protocol is then evaluated even if it breaks them. The prerequisites that the fit
    added, for kinds of case that never had a test, are dropped too.
    """
    goal = replace(model.goal, budget=None, max_waits=None, directions=(), recorded_for=())
    return replace(model, goal=goal)


def check_protocols(protocols: dict[str, Source], model: Model) -> None:
    """Raises an error that names the line, if any of the protocols has a mistake."""
    for source in protocols.values():
        checked(source, _without_limits(model))


def followed(source: Source, model: Model, train: Rows, x: Array) -> Outcome:
    """Returns the outcome of following the written protocol `source` on the rows `x`.

    The rows `train` supply its answers' probabilities, and grow any branches that it leaves to
    `learn`.
    """
    return protocol_model(source, _without_limits(model), train).replay(x)


def followed_on_new_rows(
    name: str, source: Source, model: Model, rows: Rows, train: Rows | None
) -> tuple[Outcome, list[str]]:
    """Returns a written protocol's outcome on `rows`, and notes on how it was found.

    Any branches that it leaves to `learn` are grown on `train`. If that is None, they are
    cross-validated on `rows`.
    """
    if not folding.can_teach(rows if train is None else train):
        raise InputError(
            f"To follow {name}, cwcf needs at least {folding.FEWEST_ROWS} rows of two classes. Give"
            " the training table too."
        )
    if train is not None:
        return followed(source, model, train, rows.x), []
    if not checked(source, loose := _without_limits(model)).has_learn:
        written = protocol_model(source, loose, rows)
        if not grown_for(written, rows.x).any():
            note = f"The answers of {name} are all written, but its AUC rests on these same rows."
            return written.replay(rows.x), [note]
    folds = folding.split(replace(rows, time=None), min(FOLDS, rows.independent), 0)
    found = folding.each_fold(
        rows, folds, lambda part, x: {name: followed(source, model, part, x)}, 1
    )
    note = f"The branches that {name} leaves open were cross-validated on these rows."
    return folding.joined(found, folds)[name], [note]
