"""How likely each past case was to be given a test, from what was known of it."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.stats import norm, rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows

FEWEST_OF_EACH, MOST_ROWS, MOST_CLASSES = 5, 10_000, 12
LEAF_ROWS = 15
INVERSE_RIDGE = 3  # the logistic regression's C. It is weak, since ordering can be nearly a rule
# A split is charged this share of the log of the number of splits that it was chosen among. It is
# under 1 because neighbouring thresholds are nearly the same split.
SEARCH_CHARGE = 0.8
SUREST = 0.99  # the cap on the estimated chance that a row was audited
AUDIT_SHARES = np.geomspace(0.01, 0.5, 40)


def chances_of_a_value(has: Array, known: Array, y: Array, reached: Array | float = 1) -> Array:
    """Estimates (n,) each row's propensity to have a test, from `known` (n, k) and its class `y`.

    `has` (n,) marks the rows that do have it. A constant rate, a logistic regression and a decision
    tree compete by their penalised likelihood. A tree's leaf may have a chance of 0: such cases
    were never given the test.

    `reached` (n,) is each row's chance of having had the earlier tests. It sets a floor under the
    result if some rows seem to have been given every test at random.
    """
    flat = np.full(len(has), has.mean())
    if min(has.sum(), (~has).sum()) < FEWEST_OF_EACH:
        return flat
    inputs = np.column_stack(
        [rankdata(known, axis=0) / len(has), y[:, None] == np.unique(y)[:MOST_CLASSES]]
    )
    inputs = (inputs - inputs.mean(0)) / (inputs.std(0) + 1e-9)
    some = slice(None, None, 1 + len(has) // MOST_ROWS)
    models = [(flat, 0.0), *(fit(inputs, has, some) for fit in MODELS)]
    best = min(models, key=lambda model: _log_loss(model[0][some], has[some]) + model[1])[0]
    return _raised_by_audits(best, has, reached)


def _raised_by_audits(chances: Array, has: Array, reached: Array | float) -> Array:
    """Raises the estimated `chances` (n,) of having a test, to allow for audits in the records.

    An audit gives a random share of cases every test. So a row's chance of having the earlier tests
    (`reached`) and also this one is at least that share, which puts a floor of share / `reached`
    under its chance. A chance of 0 stays 0.

    The share is unknown, so we take the one that best predicts which rows have the test (`has`). If
    none is clearly better than no audits, `chances` are returned unchanged.
    """
    raised = (
        np.maximum(chances, np.minimum(share / reached, SUREST) * (chances > 0))
        for share in AUDIT_SHARES
    )
    best = min(raised, key=lambda own: _log_loss(own, has))
    return best if _log_loss(best, has) + 1 < _log_loss(chances, has) else chances


def doubts(known: Array, rows: Rows) -> Array:
    """Returns (n, 2) the first class's probability and the highest one, predicted from `known`.

    These come from a logistic regression on `known` (n, k), and help to predict who was tested:
    doctors and models alike go on testing while the answer is in doubt, which no single column
    shows. Its target is the answer of the user's own model if the rows hold any, and else the
    class. With no known feature or only one answer, the result has no columns.
    """
    answers = rows.answers
    given = answers >= 0
    if not known.size or len(np.unique(answers[given])) < 2:
        return known[:, :0]
    scores = norm.ppf(rankdata(known, axis=0) / (len(rows) + 1))
    with warnings.catch_warnings(action="ignore"):  # one that has not converged is still a clue
        proba = LogisticRegression().fit(scores[given], answers[given]).predict_proba(scores)
    return np.column_stack([proba[:, 0], proba.max(1)])


def _log_loss(chances: Array, has: Array) -> float:
    return float(-np.log(np.where(has, chances, 1 - chances).clip(1e-9)).sum())


def _logistic(inputs: Array, has: Array, some: slice) -> tuple[Array, float]:
    """Returns each row's chance of having the test by logistic regression, and an AIC penalty.

    The regression of `has` on `inputs` is fitted to the rows `some`. The penalty is in nats.
    """
    with warnings.catch_warnings(action="ignore"):  # one that has not converged just loses
        model = LogisticRegression(C=INVERSE_RIDGE).fit(inputs[some], has[some])
    return model.predict_proba(inputs)[:, 1], inputs.shape[1]


def _rules(inputs: Array, has: Array, some: slice) -> tuple[Array, float]:
    """Returns each row's chance of having the test by a decision tree, and a penalty in nats.

    The tree predicts `has` from `inputs`, and is grown on the rows `some`. The penalty allows for
    the search behind each split.
    """
    rows = len(has[some])
    nats = np.log(rows * inputs.shape[1]) * SEARCH_CHARGE
    bits = nats / np.log(2) / rows
    tree = DecisionTreeClassifier(
        criterion="entropy",
        min_samples_leaf=LEAF_ROWS,
        min_impurity_decrease=bits / 2,
        ccp_alpha=bits,
        random_state=0,
    )
    leaves = tree.fit(inputs[some], has[some]).apply(inputs)
    rates = np.bincount(leaves, has) / np.bincount(leaves).clip(1)
    return rates[leaves], nats * (tree.get_n_leaves() - 1)


MODELS: list[Callable[[Array, Array, slice], tuple[Array, float]]] = [_logistic, _rules]
