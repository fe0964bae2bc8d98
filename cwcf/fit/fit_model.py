"""Fits a `Model` to rows and terms. The estimators, commands and folds all go through here."""

import datetime
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.directions import gated
from cwcf.core.planner import Planner
from cwcf.core.rows import Rows
from cwcf.core.sweep import Sweep
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.files.pricing.directions import check_can_be_kept
from cwcf.files.pricing.goal import Goal
from cwcf.fit import written_checks
from cwcf.fit.constraints import HeldBack, meet
from cwcf.fit.holding_back import hold_back
from cwcf.fit.options import FitOptions
from cwcf.fit.records.blanks import UNMEASURED, at_its_shortest, completed, read_blanks, readings_of
from cwcf.fit.records.coverage import coverage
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
from cwcf.plans.wording import Wording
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
    goal, options = _within_the_records(data, goal, options)
    unmeasured, learning = read_blanks(options.blanks, data.schema), data
    terms = goal.terms(len(classes))
    check_can_be_kept(terms, data.schema.features)  # the records may have added prerequisites
    if promises:
        # An imitated model's answers are the labels to learn, but a recall is of the true ones.
        of_truth = not all(promise.agreement for promise in promises)
        rows = replace(data.rows, y=labelled.rows.y) if of_truth else data.rows
        rest, tested_on = hold_back(rows, promises, classes, options.seed)
        learning = replace(data, rows=rest).as_imitated()
    if any(promise.sets_the_loss for promise in promises):
        terms = own_terms(promises, terms, learning.rows)
    in_use = completed(learning.rows, unmeasured, terms, data.schema.categories)
    if options.protocol:
        wording = written_checks.checked(
            options.protocol, replace(learning, rows=in_use), goal, terms
        )
        options = replace(options, wording=wording)
    sample = sample_of(in_use, options.seed)
    budget = None if goal.mean_budget is None else MeanBudget(goal.mean_budget)
    if budget and not options.method.quick:
        terms = budget.terms_that_spend_it(Sweep(_pilot(learning, terms, options), terms, sample))
    planner = fit_planner(learning, terms, options)
    if promises:
        held = HeldBack(
            tested_on, replace(in_use, y=rest.y), classes, unmeasured, data.schema.features
        )
        with written_checks.blaming_the_steps(options.protocol):
            solution, promises = meet(promises, budget, Sweep(planner, terms, sample), held)
    else:
        solution = solved(Sweep(planner, terms, sample), goal.mean_budget)
    solution = with_intervals(solution, planner)
    fitted_with = options.record(data.target.ESTIMATOR) | {
        "blanks": options.blanks,
        "barred": list(options.barred),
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
        note_unanswered_classes(model, in_use)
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
    """Runs the learner, which is the step of `fit_model` that trains.

    A fold of cross-validation starts here, since its terms are settled already. If error costs
    follow a stake, the learner is trained at one typical stake and wrapped in a `BandPlanner`.
    """
    final = data.final_model if options.method.name == "cascade" else None
    task = _task(data.as_learned() if final else data, terms, options)
    if not (terms.stake and terms.stake.follows.any()):
        return _fit(task, options, final)
    train, valid = task.train, task.valid
    at_one_stake = terms.at(median_of_the_money(terms.stakes(train.x), train.weights))
    is_read = terms.stake.feature in written_checks.features_of(
        options.protocol, options.wording, terms.loss.classes
    )
    hidden = terms.is_stake & (not is_read and not tells_of_the_class(train, terms))
    task = replace(task, train=train.hiding(hidden), valid=valid.hiding(hidden), terms=at_one_stake)
    planner = _fit(task, options, final)
    # The bands of stakes are chosen on the rows that the candidates were compared on, or else on
    # some training rows.
    if (rows := getattr(planner, "holdout", None)) is None:
        some = train.at_most(BAND_ROWS, task.classes)
        rows = SoftRows.of(
            completed(some, task.unmeasured, terms, task.categories), task.terms.loss
        )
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


def _within_the_records(
    data: TrainingData, goal: Goal, options: FitOptions
) -> tuple[Goal, FitOptions]:
    """Returns the goal and options, restricted to what the past records can support.

    It settles what a blank means in each feature. If some kind of case never had a test, the test
    gets a prerequisite that excludes them, or is barred. Nothing is restricted with a written
    protocol or a final model, whose tests are the user's decision.
    """
    readings = readings_of(options.blanks, data.schema, goal.prices.blanks)
    cautious = (readings == UNMEASURED) & (not options.protocol and data.final_model is None)
    wording = Wording(data.schema, data.classes.tolist(), goal.prices.words)
    stated = replace(goal, recorded_for=()).terms(len(data.classes))
    found = coverage(data.rows, cautious, stated, wording)
    found.tell(wording)
    barred = tuple(test for test, _ in found.barred)
    options = replace(options, blanks=at_its_shortest(readings), barred=barred)
    return replace(goal, recorded_for=found.requires), options


def _task(data: TrainingData, terms: Terms, options: FitOptions) -> Task:
    """Returns the learner's `Task`, with the tests that nobody ordered filled in if need be.

    `auto` and its candidates get the records as they are, so that they are never judged on filled
    values. Any other learner would take a blank for an unavailable test, so it gets filled rows. So
    do a written protocol, a final model's cascade, and a score, whose intervals must hold when
    every test can be had.
    """
    unmeasured, categories = read_blanks(options.blanks, data.schema), data.schema.categories
    ours = options.method.in_auto or options.method.name == "auto"
    takes_holes = ours and not (options.protocol or data.final_model or terms.loss.CALIBRATES)
    barred = np.isin(np.arange(len(unmeasured)), options.barred)

    def prepared(rows: Rows) -> Rows:
        rows = rows.hiding(barred) if barred.any() else rows
        return rows if takes_holes else completed(rows, unmeasured, terms, categories)

    valid = None if data.validation is None else prepared(data.validation)
    data = replace(data, rows=prepared(data.rows), validation=valid)
    parts = data.split(options.seed, options.method.needs_validation)
    return Task(*parts, terms, categories, unmeasured & takes_holes)


def _for_final_model(
    options: FitOptions, data: TrainingData, goal: Goal, promises: list[Promise]
) -> FitOptions:
    """Checks that the options go with `final_model`. If there is one, the method is a cascade."""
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
    """Refuses terms that concern which class is answered, unless the loss is an error matrix."""
    about_answers = {own.argument: own.counts_misses for own in promises}
    about_answers |= {"A written protocol": bool(options.protocol)}
    about_answers |= {"A feature's direction": bool(goal.directions)}
    for name, is_given in about_answers.items():
        if goal.loss and is_given:
            raise InputError(
                f"{name} is about which class is answered, so it cannot go with a score or with"
                " another loss than the usual one. Leave one of them out."
            )
    if goal.loss and not (data.loss or data.labelled):
        raise InputError(
            "This loss needs the true classes, as y. To keep final_model's own probability with no"
            " labels, use CostAwareRegressor (on the command line, --score with no column)."
        )


def _check_able(method: Method, goal: Goal, promises: list[Promise]) -> None:
    """Refuses a method that cannot take the extra answers, stake, promises or mean budget."""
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
    """Runs a short fit, to find the error costs at which the policy spends the mean budget.

    The real fit is then trained for those costs.
    """
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the real fit warns
        return fit_planner(data, terms, replace(options, effort=PILOT_EFFORT * options.effort))
