"""The one road from rows and terms to a `Model`: for the estimator, the commands and the folds."""

import datetime
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.directions import gated
from cwcf.core.planner import Planner
from cwcf.core.sweep import Sweep
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.files.pricing.goal import Goal
from cwcf.fit import written_checks
from cwcf.fit.constraints import HeldBack, meet
from cwcf.fit.holding_back import hold_back
from cwcf.fit.options import FitOptions
from cwcf.fit.records.blanks import as_readings, completed, read_blanks
from cwcf.fit.stakes import tells_of_the_class, with_stakes_of
from cwcf.fit.strictness import own_terms
from cwcf.fit.training_data import TrainingData
from cwcf.fit.unanswered import note_unanswered_classes
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.bands.planner import BandPlanner
from cwcf.learners.bands.stake_bands import median_of_the_money
from cwcf.learners.cascade import fitting as cascade
from cwcf.learners.methods import Method, methods
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task
from cwcf.learners.written import fitting as written
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from cwcf.runtime.final.final_file import probed
from cwcf.runtime.final.final_model import FinalModel
from cwcf.runtime.intervals import with_intervals
from cwcf.runtime.mean_budget import MeanBudget, sample_of, solved
from cwcf.runtime.model import Model
from cwcf.runtime.monotonicity import check_written_protocol
from cwcf.runtime.promise import Promise

PILOT_EFFORT, BAND_ROWS = 0.15, 5000


def fit_model(
    data: TrainingData, goal: Goal, options: FitOptions, promises: Sequence[Any] = ()
) -> Model:
    """Fits `options.method` to `data`, for the terms of `goal` and to keep the `promises`."""
    classes, promises = data.classes.tolist(), list(promises)
    data.check_stakes(goal)
    options = _for_final_model(options, data, goal, promises)
    _check_loss(data, goal, options, promises)
    _check_able(options.method, goal, promises)
    labelled = data.with_answered_rows()
    named = written_checks.named_categories(options.protocol, data, goal)
    data, goal = labelled.as_imitated().with_rare_categories_pooled(goal, named)
    goal = goal.at_mean_stake(data.rows.x, data.rows.weight)
    unmeasured = read_blanks(options.blanks, data.schema, goal.prices.blanks)
    options, learning = replace(options, blanks=as_readings(unmeasured)), data
    terms = goal.terms(len(classes))
    if promises:
        # An imitated model's answers are the labels to learn, but a recall is of the true ones.
        of_truth = not all(promise.agreement for promise in promises)
        rows = replace(data.rows, y=labelled.rows.y) if of_truth else data.rows
        rest, tested_on = hold_back(rows, promises, classes, options.seed)
        learning = replace(data, rows=rest).as_imitated()
    if any(promise.sets_the_loss for promise in promises):
        terms = own_terms(promises, terms, learning.rows)
    learning = _as_in_use(learning, terms, options)
    if options.protocol:
        wording = written_checks.checked(options.protocol, learning, goal, terms)
        options = replace(options, wording=wording)
    sample = sample_of(learning.rows, options.seed)
    budget = None if goal.mean_budget is None else MeanBudget(goal.mean_budget)
    if budget and not options.method.quick:
        terms = budget.terms_that_spend_it(Sweep(_pilot(learning, terms, options), terms, sample))
    planner = fit_planner(learning, terms, options)
    if promises:
        held = HeldBack(tested_on, replace(learning.rows, y=rest.y), classes, unmeasured)
        solution, promises = meet(promises, budget, Sweep(planner, terms, sample), held)
    else:
        solution = solved(Sweep(planner, terms, sample), goal.mean_budget)
    solution = with_intervals(solution, planner)
    fitted_with = options.record(data.target.ESTIMATOR) | {
        "blanks": options.blanks,
        "stated": list(data.stated),
    }
    model = Model(
        schema=data.schema,
        named=data.named,
        classes=data.classes,
        policy=solution.policy,
        planner=planner if options.method.any_terms else None,
        chosen=solution.method,
        figures=solution.candidates,
        goal=goal,
        acting_loss=solution.terms.loss,
        sample=sample,
        monitor=replace(
            DriftMonitor.of(data.recorded.x, data.schema, data.recorded.persons),
            class_shares=data.rows.prior(len(classes)),
        ),
        fitted_with=fitted_with,
        promises=promises,
        training_rows=len(data.recorded),
        fitted_on=datetime.date.today().isoformat(),
        final_model=data.final_model,
    )
    if not promises and goal.loss is None:
        note_unanswered_classes(model, learning.rows)
    check_written_protocol(model)
    for feature in np.flatnonzero(gated(terms) & (options.protocol is None)).tolist():
        note(
            f"The model does not read {data.schema.features[feature]!r}. Whether it can be had"
            " depends on a feature with a direction, which its result could then reverse."
        )
    if data.final_model is None:
        return model
    if not model.hands_over:
        note("The limits do not cover all that final_model reads, so no case gets its answer.")
    return replace(model, final_model=probed(data.final_model, model))


def fit_planner(data: TrainingData, terms: Terms, options: FitOptions) -> Planner:
    """The step of `fit_model` that learns. A fold, whose terms are settled already, starts here."""
    final = data.final_model if options.method.name == "cascade" else None
    train, valid = _as_in_use(data.as_learned() if final else data, terms, options).split(
        options.seed, options.method.needs_validation
    )
    if not (terms.stake and terms.stake.follows.any()):
        return _fit(Task(train, valid, terms, data.schema.categories), options, final)
    at_one_stake = terms.at(median_of_the_money(terms.stakes(train.x), train.weights))
    hidden = terms.is_stake & (not options.protocol and not tells_of_the_class(train, terms))
    task = Task(train.hiding(hidden), valid.hiding(hidden), at_one_stake, data.schema.categories)
    planner = _fit(task, options, final)
    # The bands are set on the rows that the candidates were compared on, or else on real ones.
    if (rows := getattr(planner, "holdout", None)) is None:
        rows = SoftRows.of(train.at_most(BAND_ROWS, task.classes), task.terms.loss)
    elif hidden.any():
        rows = with_stakes_of(train, rows, terms)
    return BandPlanner(planner, rows)


def _fit(task: Task, options: FitOptions, final: FinalModel | None) -> Planner:
    if options.protocol and options.wording:
        leaves = options.max_leaves or 0
        return written.fit(options.protocol.text, options.wording, task, options.effort, leaves)
    with options.run() as run:
        if final:
            settings, reads = AutoSettings(effort=options.effort), final.reads(task.features)
            return cascade.fit(task, settings, run, reads)
        return options.method.learn(task, options.settings, run)


def _as_in_use(data: TrainingData, terms: Terms, options: FitOptions) -> TrainingData:
    """With the tests that nobody ordered filled in, since in use they will be bought."""
    reading = read_blanks(options.blanks, data.schema), terms, data.schema.categories
    valid = None if data.validation is None else completed(data.validation, *reading)
    return replace(data, rows=completed(data.rows, *reading), validation=valid)


def _for_final_model(
    options: FitOptions, data: TrainingData, goal: Goal, promises: list[Promise]
) -> FitOptions:
    """A user's own model is the top of a cascade."""
    agreeing = [promise.agreement for promise in promises]
    if data.final_model is None:
        if any(agreeing):
            raise InputError("min_agreement is agreement with your own model. Give final_model.")
        return options
    if options.protocol:
        raise InputError(
            "A written protocol ends in answers, and final_model is the last step of a cascade."
            " Fit each alone, and compare the two."
        )
    if options.method.name not in ("auto", "cascade") or options.max_leaves:
        raise InputError(
            "final_model is the last step of a cascade. Leave out the method and max_leaves."
        )
    if goal.directions:
        raise InputError(
            "cwcf cannot guarantee a feature's direction if final_model gives the answers. Leave"
            " out one of the two."
        )
    if any(agreeing) and goal.extra_answers:
        note(
            f"An answer such as {goal.extra_answers[0]!r} is not that of final_model, so"
            " min_agreement counts it as a disagreement, and it will seldom or never be given."
        )
    return replace(options, method=methods()["cascade"])


def _check_loss(data: TrainingData, goal: Goal, options: FitOptions, promises: list[Any]) -> None:
    """Some terms are about which class is answered, which only an error matrix decides."""
    about_answers = {own.argument: isinstance(own, Promise) for own in promises}
    about_answers |= {"A written protocol": bool(options.protocol)}
    about_answers |= {"A feature's direction": bool(goal.directions)}
    for name, is_given in about_answers.items():
        if goal.loss and is_given:
            raise InputError(
                f"{name} is about which class is answered, so it cannot go with a score or with"
                " another loss than the usual one. Leave one of them out."
            )
    if goal.loss and not goal.loss.OF_A_NUMBER and not data.labelled:
        raise InputError(
            "This loss needs the true classes, as y. To keep final_model's own probability with no"
            " labels, use CostAwareRegressor (on the command line, --score with no column)."
        )


def _check_able(method: Method, goal: Goal, promises: list[Promise]) -> None:
    if goal.extra_answers and not method.extra_answers:
        raise InputError(
            f"The method {method.name!r} cannot give an answer that is no class, such as"
            f" {goal.extra_answers[0]!r}. Use the default method."
        )
    if goal.stake and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot take an error cost from a column. Use the default"
            " method."
        )
    if promises and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot keep a {promises[0].argument}. Use the default"
            " method."
        )
    if goal.mean_budget is not None and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot aim at a mean budget. Use the default method."
        )


def _pilot(data: TrainingData, terms: Terms, options: FitOptions) -> Planner:
    """A short fit. It finds the error costs that spend a mean budget, for the real fit to learn."""
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the real fit warns
        return fit_planner(data, terms, replace(options, effort=PILOT_EFFORT * options.effort))
