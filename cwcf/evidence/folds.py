"""Cross-validation: which rows each fold judges, and the refit that it judges."""

import warnings
from collections.abc import Callable

import numpy as np
from tqdm.auto import tqdm

from cwcf.arrays import Array
from cwcf.candidates import CANDIDATES
from cwcf.errors import CwcfWarning
from cwcf.fit.fit_model import fit_policy
from cwcf.fit.options import FitOptions
from cwcf.fit.training_data import TrainingData
from cwcf.model.model import Model
from cwcf.problem.capabilities import adapted
from cwcf.problem.evaluator import Outcome
from cwcf.problem.policy import Policy
from cwcf.problem.rows import Rows, stratified

FEWEST_ROWS = 20
ENOUGH_ROWS, ENOUGH_OF_A_CLASS, AMPLE_ROWS = 2000, 100, 10_000


def split(y: Array, folds: int, seed: int) -> list[Array]:
    parts = stratified(y, [1 / folds] * folds, np.random.default_rng([seed, 9]))
    return [part for part in parts[::-1] if len(part)]


def enough_of(parts: list[Array], y: Array) -> list[Array]:
    """The first folds, until they hold so many rows that more fits would add little."""
    for count in range(1, len(parts)):
        judged = y[np.concatenate(parts[:count])]
        rarest = np.bincount(judged, minlength=y.max() + 1)[np.unique(y)].min()
        if len(judged) >= (ENOUGH_ROWS if rarest >= ENOUGH_OF_A_CLASS else AMPLE_ROWS):
            return parts[:count]
    return parts


def out_of_fold(
    rows: Rows, parts: list[Array], judge: Callable[[Rows, Array], dict[str, Outcome]]
) -> dict[str, Outcome]:
    """`judge(training rows, x)` for each fold, joined in the order of the rows."""
    found = []
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the fit gave them
        for part in tqdm(parts, "Cross-validating", disable=None, leave=False):
            found.append(judge(rows[np.setdiff1d(np.arange(len(rows)), part)], rows.x[part]))
    order = np.concatenate(parts).argsort()

    def joined(outcomes: list[Outcome]) -> Outcome:
        columns = zip(*(vars(each).values() for each in outcomes), strict=True)
        return Outcome(*(np.concatenate(each)[order] for each in columns))

    return {name: joined([each[name] for each in found]) for name in found[0]}


def refitted(model: Model, rows: Rows) -> Policy:
    """The method that acts in `model`, fitted to other rows for the terms that it acts on."""
    # As in the fit, what is trained learns the stated terms, and is then made stricter.
    later = bool(model.promises) and not is_quick(model.method)
    terms = model.terms if later else model.acting_terms
    data = TrainingData(model.schema, model.named, model.classes, rows, None)
    policy = fit_policy(data, terms, FitOptions.of(model, model.method))
    return adapted(policy, model.acting_terms) if later else policy


def is_quick(method: str) -> bool:
    """Whether it is a candidate that is searched from scratch for any terms, within seconds."""
    return method in CANDIDATES and not CANDIDATES[method].trains
