"""The one road from rows and terms to a `Model`: for the estimator, the commands and the folds."""

import datetime
import warnings
from collections.abc import Sequence
from dataclasses import replace

from cwcf.arrays import Array
from cwcf.errors import CwcfWarning, InputError
from cwcf.fit.options import FitOptions
from cwcf.fit.promises import hold_back, meet_promises
from cwcf.fit.training_data import TrainingData
from cwcf.methods import Method
from cwcf.model.drift_monitor import DriftMonitor
from cwcf.model.mean_budget import aimed_at, sample_of
from cwcf.model.model import Model
from cwcf.model.promise import Promise
from cwcf.problem.capabilities import TakesNewTerms
from cwcf.problem.goal import Goal
from cwcf.problem.policy import Policy
from cwcf.problem.terms import Terms
from cwcf.records.blanks import as_readings, completed, read_blanks
from cwcf.training.task import Task

PILOT_EFFORT = 0.15


def fit_model(
    data: TrainingData, goal: Goal, options: FitOptions, promises: Sequence[Promise] = ()
) -> Model:
    """Fits `options.method` to `data`, for the terms of `goal` and to keep the `promises`."""
    classes, promises = data.classes.tolist(), list(promises)
    _check_able(options.method, goal, promises)
    data, goal = data.with_rare_categories_pooled(goal)
    unmeasured = read_blanks(options.blanks, data.schema, goal.prices.blanks)
    options, learning = replace(options, blanks=as_readings(unmeasured)), data
    if promises:
        rest, held = hold_back(data.rows, promises, classes, options.seed)
        learning = replace(data, rows=rest)
    terms = goal.terms(len(classes))
    learning = _as_in_use(learning, terms, options)
    sample = sample_of(learning.rows, options.seed)
    if goal.mean_budget is None:
        policy = fit_policy(learning, terms, options)
    else:
        policy, terms = _fit_to_mean_budget(goal.mean_budget, learning, terms, options, sample)
    if promises:
        policy, terms, promises = meet_promises(
            promises, policy, terms, learning.rows, held, classes, unmeasured
        )
    fitted_with = options.record("CostAwareClassifier") | {
        "blanks": options.blanks,
        "stated": list(data.stated),
    }
    return Model(
        schema=data.schema,
        named=data.named,
        classes=data.classes,
        policy=policy,
        goal=goal,
        acting_costs=terms.error_costs,
        sample=sample,
        monitor=replace(
            DriftMonitor.of(data.rows.x, data.schema), class_shares=data.rows.prior(len(classes))
        ),
        fitted_with=fitted_with,
        promises=promises,
        training_rows=len(data.rows),
        fitted_on=datetime.date.today().isoformat(),
    )


def fit_policy(data: TrainingData, terms: Terms, options: FitOptions) -> Policy:
    """The step of `fit_model` that learns. A fold, whose terms are settled already, starts here."""
    train, valid = _as_in_use(data, terms, options).split(
        options.seed, options.method.needs_validation
    )
    task = Task(train, valid, terms, data.schema.categories)
    with options.run() as run:
        return options.method.fit(task, options.settings, run)


def _as_in_use(data: TrainingData, terms: Terms, options: FitOptions) -> TrainingData:
    """With the tests that nobody ordered filled in, since in use they will be bought."""
    reading = read_blanks(options.blanks, data.schema), terms, data.schema.categories
    valid = None if data.validation is None else completed(data.validation, *reading)
    return replace(data, rows=completed(data.rows, *reading), validation=valid)


def _check_able(method: Method, goal: Goal, promises: list[Promise]) -> None:
    if goal.extra_answers and not method.extra_answers:
        raise InputError(
            f"The method {method.name!r} cannot give an answer that is no class, such as"
            f" {goal.extra_answers[0]!r}. Use the default method."
        )
    if promises and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot keep a min_recall. Use the default method."
        )
    if promises and goal.mean_budget is not None:
        raise InputError(
            "min_recall spends what its promise needs, so it cannot go with a mean budget. Give an"
            " error cost, and a budget if spending must be capped."
        )


def _fit_to_mean_budget(
    mean_budget: float, data: TrainingData, terms: Terms, options: FitOptions, sample: Array
) -> tuple[Policy, Terms]:
    """A short fit finds the error cost that spends the mean budget; the real one is made for it."""
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the real fit gives them
        pilot = fit_policy(data, terms, replace(options, effort=PILOT_EFFORT * options.effort))
    if not isinstance(pilot, TakesNewTerms):
        raise InputError(
            f"The method {options.method.name!r} cannot aim at a mean budget. Use the default"
            " method."
        )
    _, terms = aimed_at(mean_budget, pilot, terms, sample, warn=False)
    return aimed_at(mean_budget, fit_policy(data, terms, options), terms, sample)
