"""How much each value that a row has in hand counted for its answer, under any policy.

The weights are Shapley values, estimated by sampling. A row's values are replaced one by one with
values that were usual in training, and the policy answers again after each replacement. A value's
weight is the mean fall in the answer's log odds as it goes. So where several values would each have
been enough, they share the credit, though changing any one of them alone changes nothing.

A written protocol answers by its rules, whatever the training rows suggest. So its weights share
out whether the rules still give the row's answer, with usual values for the tests not bought.

The draws are the same for every row, so a row's reasons do not depend on the rest of its batch.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.evaluator import Outcome
from cwcf.core.ledger import applicable
from cwcf.core.policy import State
from cwcf.errors import InputError
from cwcf.files.tables.names import as_text
from cwcf.files.tables.schema import OTHER
from cwcf.learners.written.policy import WrittenProtocol
from cwcf.runtime.drift.usual_values import usual_values
from cwcf.runtime.final.final_inputs import Cells
from cwcf.runtime.fitted import Fitted

DRAWS = 64  # sets of usual values, each with its own order of replacement
CELLS_AT_A_TIME = 200_000
LEAST_RISK = 1e-4  # as a share of a mistake, so that a certain answer has a finite lead
LEAST_SHARE = 1e-9  # of a row's largest weight; anything below it is rounding error


def checked_count(count: Any) -> int:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 0:
        raise InputError(f"reasons is {count!r}. Give how many each row should get, such as 3.")
    return int(count)


def in_words(
    model: Fitted, values: Array, cells: Cells, weights: Array, count: int
) -> list[list[str]]:
    """Returns, for each row, up to `count` values that favoured its answer, strongest first.

    A category that the model does not list is named as it stands in the row's own `cells`.
    """
    wording, ranked = model.wording, np.argsort(-weights.round(12), 1, stable=True)[:, :count]
    counts = weights > LEAST_SHARE * abs(weights).max(1, keepdims=True, initial=1e-3)

    def reason(row: int, feature: int) -> str:
        shown = wording.value(feature, values[row, feature])
        if shown == OTHER:
            shown = as_text(cells[feature][row])
        if feature in model.schema.dates:
            shown = shown.removesuffix(" 00:00")
        return f"{wording.name(feature)} is {shown}"

    return [
        [reason(row, feature) for feature in features if counts[row, feature]]
        for row, features in enumerate(ranked.tolist())
    ]


def weights_of(model: Fitted, outcome: Outcome, values: Array) -> Array:
    """Returns (n, F) Shapley values: how much each of a row's `values` counted for its answer.

    `outcome` is what the model did for those rows. Features that were not in hand get 0.
    """
    unavailable = (outcome.asked_at >= 0) & ~outcome.bought
    rounds = outcome.asked_at.max(1) + 1
    state = State(values, outcome.bought, unavailable, outcome.spent, rounds, outcome.waits)
    usual, turns = _draws(model)
    size = max(1, CELLS_AT_A_TIME // usual.size)
    blocks = (slice(start, start + size) for start in range(0, len(values), size))
    return np.vstack([_weights(model, state[at], outcome.label[at], usual, turns) for at in blocks])


def _draws(model: Fitted) -> tuple[Array, Array]:
    """Returns the replacement values and the order of replacement, each (DRAWS, F).

    Each feature's values and turns are spread evenly, and each order is also used backwards. Both
    make the estimate steadier than independent draws would.
    """
    random, features = np.random.default_rng(0), len(model.features)
    usual = random.permuted(usual_values(model.monitor, model.schema, DRAWS), axis=0)
    spread = (np.arange(DRAWS // 2)[:, None] + random.random(features)) / (DRAWS // 2)
    turns = random.permuted(spread, axis=0)
    return usual, np.vstack([turns, 1 - turns])


def _weights(model: Fitted, state: State, label: Array, usual: Array, turns: Array) -> Array:
    rows, draws = np.arange(len(state)).repeat(DRAWS), np.tile(np.arange(DRAWS), len(state))
    replaceable = (state.known & ~np.isnan(usual[0]))[rows]
    order = np.where(replaceable, turns[draws], np.inf).argsort(1)
    trial, leads = state[rows], _lead(model, state, label)[rows]
    if isinstance(model.acting_policy, WrittenProtocol):
        unbought = state.for_sale(model.acting_terms) & ~state.known
        np.copyto(trial.values, usual[draws], where=unbought[rows])
        leads = _lead(model, trial, label[rows])
    falls, counts = np.zeros(trial.values.shape), replaceable.sum(1)
    for turn in range(counts.max()):
        live = np.flatnonzero(counts > turn)
        features = order[live, turn]
        trial.values[live, features] = usual[draws[live], features]
        after = _lead(model, trial[live], label[rows[live]])
        falls[live, features], leads[live] = leads[live] - after, after
    weights = falls.reshape(len(state), DRAWS, -1).mean(1)
    # For an estimate, weights that moved it away from the usual one are positive.
    if label.dtype.kind == "f":
        weights *= np.sign(weights.sum(1, keepdims=True))
    return weights


def _lead(model: Fitted, state: State, label: Array) -> Array:
    """Returns (n,) the log of the best other answer's expected cost over that of `label`.

    With two classes that is the log odds of the answer, up to a constant. For a model that
    estimates a number, it is the estimate itself. For a written protocol, it is 1 if the rules give
    `label`, and else 0.
    """
    terms = model.acting_terms
    if terms.requires:
        state = replace(state, values=applicable(state.values, terms))
    answer = model.acting_policy.classify(state, terms)
    if label.dtype.kind == "f":
        return answer.label
    if isinstance(model.acting_policy, WrittenProtocol):
        return (answer.label == label).astype(float)
    risks = 1 - answer.proba
    if isinstance(loss := terms.loss, ErrorMatrix):
        risks = loss.expected(answer.proba, loss.regrets, loss.stakes(state.values)) / loss.mistake
    logs, is_given = np.log(risks.clip(0) + LEAST_RISK), label[:, None] == np.arange(risks.shape[1])
    return np.where(is_given, np.inf, logs).min(1) - logs[is_given]
