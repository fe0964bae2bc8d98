"""The folds of cross-validation, and the refit of a model in each."""

import os
import threading
import warnings
from collections.abc import Callable
from itertools import pairwise
from time import sleep
from typing import Any, NamedTuple, TypeVar

import joblib
import numpy as np
from sklearn.model_selection import check_cv
from tqdm.auto import tqdm

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.planner import Planner
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.sweep import Sweep
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning, InputError
from cwcf.fit.fit_model import fit_planner
from cwcf.fit.inputs import blaming
from cwcf.fit.options import FitOptions
from cwcf.fit.records.blanks import completed
from cwcf.fit.training_data import TrainingData
from cwcf.learners.methods import methods
from cwcf.runtime.mean_budget import sample_of, solved
from cwcf.runtime.model import Model

FEWEST_ROWS = 20
ENOUGH_ROWS, ENOUGH_OF_A_CLASS, AMPLE_ROWS = 2000, 100, 10_000
Found = TypeVar("Found")


class Fold(NamedTuple):
    train: Array  # row numbers
    judged: Array


def split(rows: Rows, count: int, seed: int) -> list[Fold]:
    """Returns folds that keep each group whole. With times, each tests on later rows."""
    random = np.random.default_rng([seed, 9])
    if rows.time is not None:
        return _in_time(rows, rows.time, count, random)
    parts = rows.split([1 / count] * count, random)[::-1]
    every = np.arange(len(rows))
    return [Fold(np.setdiff1d(every, part), part) for part in parts if 0 < len(part) < len(rows)]


def _in_time(rows: Rows, time: Array, count: int, random: np.random.Generator) -> list[Fold]:
    """Cuts the later half of the rows into `count` periods, and returns a fold for each.

    A fold trains on earlier rows, and is judged on the groups that are new in its period. If those
    are under half of the period's groups, some older groups are judged too, and their earlier rows
    are left out of training.
    """
    ends = np.quantile(time, np.linspace(0.5, 1, count + 1), method="lower")
    folds, groups = [], rows.groups
    for start, end in pairwise(np.unique(np.r_[min(ends[0], time[time < time.max()].max()), ends])):
        earlier, now = time <= start, (start < time) & (time <= end)
        old = np.intersect1d(groups[earlier], groups[now])
        needed = len(np.unique(groups[now])) / 2 - len(np.setdiff1d(groups[now], old))
        kept_back = random.permutation(old)[max(0, int(np.ceil(needed))) :]
        judged = now & ~np.isin(groups, kept_back)
        train = earlier & ~np.isin(groups, groups[judged])
        folds.append(Fold(np.flatnonzero(train), np.flatnonzero(judged)))
    return [fold for fold in folds if len(np.unique(rows.y[fold.train])) > 1]


def from_splitter(cv: Any, rows: Rows, groups: Any) -> list[Fold]:
    """Returns the folds of a scikit-learn splitter, or of a list of (train, test) row numbers."""
    with blaming("cv"):
        given = rows.groups if groups is None else np.asarray(groups)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # unused groups
            pairs = list(check_cv(cv, rows.y, classifier=True).split(rows.x, rows.y, given))
    every = np.arange(len(rows))
    folds = [Fold(every[train], every[test]) for train, test in pairs]
    for fold in folds:
        if (
            len(np.intersect1d(rows.groups[fold.train], rows.groups[fold.judged]))
            and groups is not None
        ):
            raise InputError(
                "cv puts rows of one group on both sides of a fold, which flatters the model. Give"
                " a splitter that takes groups, such as StratifiedGroupKFold, or leave cv out."
            )
    # Copies of a judged row are not learned from, wherever the splitter put them.
    return [
        Fold(fold.train[~np.isin(rows.groups[fold.train], rows.groups[fold.judged])], fold.judged)
        for fold in folds
    ]


def enough_of(folds: list[Fold], rows: Rows) -> list[Fold]:
    """Returns the first few folds if they hold enough test rows, and otherwise all of them.

    This saves time on large tables, where further refits would hardly narrow the intervals. With
    times, all folds are kept.
    """
    for count in range(1, len(folds) if rows.time is None else 0):
        judged = rows[np.concatenate([fold.judged for fold in folds[:count]])]
        rarest = np.bincount(judged.y, minlength=rows.y.max() + 1)[np.unique(rows.y)].min()
        if judged.independent >= (ENOUGH_ROWS if rarest >= ENOUGH_OF_A_CLASS else AMPLE_ROWS):
            return folds[:count]
    return folds


def each_fold(
    rows: Rows, folds: list[Fold], judge: Callable[[Rows, Array], Found], jobs: int
) -> list[Found]:
    """Returns `judge(training rows, judged x)` for each fold, run in `jobs` processes."""
    calls = (
        joblib.delayed(_quietly)(judge, rows[fold.train], rows.x[fold.judged]) for fold in folds
    )
    parallel = joblib.Parallel(
        min(jobs, len(folds)),
        "loky",  # whose workers are this process's own children, except on Windows
        return_as="generator",
        initializer=_end_with if os.name == "posix" else None,
        initargs=(os.getpid(),),
    )
    return list(tqdm(parallel(calls), "Cross-validating", len(folds), disable=None, leave=False))


def _end_with(parent: int) -> None:
    """Makes a worker process end when its parent does. A parent that is killed cannot end it."""

    def watch() -> None:
        while os.getppid() == parent:  # an orphan is given another parent
            sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _quietly(judge: Callable[[Rows, Array], Found], train: Rows, x: Array) -> Found:
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the fit showed them
        return judge(train, x)


def joined(found: list[dict[str, Outcome]], folds: list[Fold]) -> dict[str, Outcome]:
    """Concatenates the folds' outcomes, and sorts them by the judged rows' numbers."""
    order = np.concatenate([fold.judged for fold in folds]).argsort(stable=True)
    return {name: Outcome.joined([own[name] for own in found])[order] for name in found[0]}


def refitted(model: Model, rows: Rows, planner: Planner) -> tuple[Policy, Terms]:
    """Returns a fold's policy and the terms that it acts on.

    `planner` was fitted to the fold's training `rows`. The terms are those of `model`, except that
    with a mean budget the error costs are scaled anew to meet it on these rows.
    """
    terms = model.acting_terms
    if model.goal.mean_budget is None:
        return planner.plan(terms), terms
    whole = completed(rows, model.unmeasured, terms, model.schema.categories)
    solution = solved(Sweep(planner, terms, sample_of(whole, 0)), model.goal.mean_budget)
    return solution.policy, solution.terms


def planner_for(model: Model, rows: Rows) -> Planner:
    """Fits the method that `model` uses to other rows, and returns its planner."""
    # As in the original fit, a slow method is trained on the stated terms. It is made stricter for
    # a promise only afterwards.
    later = bool(model.promises) and not is_quick(model.method) and not model.final_model
    terms = model.terms if later else model.acting_terms
    return fit_planner(TrainingData.of(model, rows), terms, FitOptions.of(model, model.method))


def is_quick(method: str) -> bool:
    """Tells whether the method trains nothing, and finds a policy for any costs within seconds."""
    return method in methods() and methods()[method].quick


def can_teach(rows: Rows) -> bool:
    """Whether these rows are enough to fit anything to."""
    return len(rows) >= FEWEST_ROWS and min(len(np.unique(rows.y)), rows.independent) > 1
