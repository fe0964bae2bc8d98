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
from cwcf.fit.final_step import options_for_final_model, with_final_model_probed
from cwcf.fit.holding_back import hold_back
from cwcf.fit.options import FitOptions
from cwcf.fit.outside_methods import check_probabilities
from cwcf.fit.records.blanks import UNMEASURED, at_its_shortest, completed, read_blanks, readings_of
from cwcf.fit.records.coverage import coverage
from cwcf.fit.stakes import check_stakes, learned_for_stakes
from cwcf.fit.strictness import own_terms
from cwcf.fit.training_data import TrainingData
from cwcf.fit.unanswered import note_unanswered_classes
from cwcf.learners.methods import Method
from cwcf.learners.training.task import Task
from cwcf.learners.written import fitting as written
from cwcf.plans.wording import Wording
from cwcf.runtime.agreement import Agreement
from cwcf.runtime.drift.drift_monitor import DriftMonitor, blank_shares
from cwcf.runtime.intervals import with_intervals
from cwcf.runtime.mean_budget import MeanBudget, sample_of, solved
from cwcf.runtime.model import Model
from cwcf.runtime.monotonicity import check_written_protocol
from cwcf.runtime.promise import Promise

PILOT_EFFORT = 0.15  # share of the effort, for the short fit that finds a mean budget's error costs


def fit_model(
    data: TrainingData, goal: Goal, options: FitOptions, promises: Sequence[Any] = ()
) -> Model:
    """Fits the method of `options` to `data`, and returns the finished `Model`.

    `goal` holds the prices, error costs and limits. `promises` are bounds, such as a least recall,
    that are tested on rows held back from the fit.
    """
    classes, promises = data.classes.tolist(), list(promises)
    check_stakes(data, goal.stake)
    options = options_for_final_model(options, data, goal, promises)
    _check_loss(data, goal, options, promises)
    _check_able(options.method, goal, promises)
    labelled = data.with_answered_rows()
    named = written_checks.named_categories(options.protocol, data, goal)
    data, goal = labelled.as_imitated().with_rare_categories_pooled(goal, named)
    goal = goal.at_mean_stake(data.rows.x, data.rows.weight)
    goal, options = _within_the_records(data, goal, options, promises)
    unmeasured, learning = read_blanks(options.blanks, data.schema), data
    terms = goal.terms(len(classes))
    check_can_be_kept(terms, data.schema.features)  # the records may have added prerequisites
    if promises:
        # An imitated model's answers are the labels to learn, but a recall is of the true ones.
        of_truth = not all(isinstance(promise, Agreement) for promise in promises)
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
    solution = with_intervals(solution, planner, options.blanks, tested_on if promises else None)
    fitted_with = options.record(data.target.ESTIMATOR) | {
        "blanks": options.blanks,
        "barred": list(options.barred),
        "stated": list(data.stated),
    }
    recorded = data.recorded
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
            DriftMonitor.of(recorded.x, data.schema, recorded.persons, recorded.weights),
            blank_shares=blank_shares(recorded, terms),
            class_shares=data.rows.prior(len(classes)),
        ),
        fitted_with=fitted_with,
        promises=promises,
        training_rows=len(data.recorded),
        fitted_on=datetime.date.today().isoformat(),
        final_model=data.final_model,
    )
    check_probabilities(model, in_use)
    if not promises and goal.loss is None:
        note_unanswered_classes(model, in_use)
    check_written_protocol(model)
    for feature in np.flatnonzero(gated(terms) & (options.protocol is None)).tolist():
        note(
            f"The model does not read {data.schema.features[feature]!r}. Whether it can be had"
            " depends on a feature with a direction, which its result could then reverse."
        )
    return with_final_model_probed(model)


def fit_planner(data: TrainingData, terms: Terms, options: FitOptions) -> Planner:
    """Trains the method on `data`, and returns a planner, which makes a policy for given terms.

    This is the training step of `fit_model`. A fold of cross-validation starts here, since its
    prices and costs are settled already. If error costs are proportional to a column (the stake),
    the method is trained at one typical stake, and wrapped in a planner that serves ranges of
    stakes.
    """
    task = _task(data.as_learned() if options.method.name == "cascade" else data, terms, options)

    def learn(task: Task) -> Planner:
        if options.protocol and options.wording:
            text, leaves = options.protocol.text, options.max_leaves or 0
            return written.fit(text, options.wording, task, options.effort, leaves)
        with options.run() as run:
            return options.method.learn(task, options.settings, run)

    read = written_checks.features_of(options.protocol, options.wording, terms.loss.classes)
    return learned_for_stakes(learn, task, read)


def _within_the_records(
    data: TrainingData, goal: Goal, options: FitOptions, promises: list[Any]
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
    found = coverage(data.rows, cautious, stated, wording, promises)
    found.tell(wording, stated.prices)
    options = replace(options, blanks=at_its_shortest(readings), barred=found.unused)
    return replace(goal, recorded_for=found.requires), options


def _task(data: TrainingData, terms: Terms, options: FitOptions) -> Task:
    """Returns the `Task` for the method, with the tests that nobody ordered imputed if need be.

    `auto` and its candidates get the records as they are, so that they are never evaluated on
    imputed values. Any other method would take a blank for an unavailable test, so it gets imputed
    rows. So do a written protocol, and a cascade that ends in a user's own model.
    """
    unmeasured, categories = read_blanks(options.blanks, data.schema), data.schema.categories
    ours = options.method.in_auto or options.method.name == "auto"
    takes_holes = ours and not (options.protocol or data.final_model)
    barred = np.isin(np.arange(len(unmeasured)), options.barred)

    def prepared(rows: Rows) -> Rows:
        rows = rows.hiding(barred) if barred.any() else rows
        return rows if takes_holes else completed(rows, unmeasured, terms, categories)

    valid = None if data.validation is None else prepared(data.validation)
    data = replace(data, rows=prepared(data.rows), validation=valid)
    parts = data.split(options.seed, options.method.needs_validation)
    return Task(*parts, terms, categories, unmeasured & takes_holes, final_panel=data.final_panel)


def _check_loss(data: TrainingData, goal: Goal, options: FitOptions, promises: list[Any]) -> None:
    """Raises if a special loss, such as Brier or squared error, meets options that need classes.

    A promised recall, a written protocol and a monotonic constraint all concern which class is
    answered, so they need the usual error matrix. It also raises if the Brier loss has no labels.
    """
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
            f"The method {method.name!r} cannot give an answer that is not a class, such as"
            f" {goal.extra_answers[0]!r}. Use the default method."
        )
    of_a_planner = {
        "take an error cost from a column": goal.stake,
        **{f"keep a {promise.argument}": promise for promise in promises},
        "aim at a mean budget": goal.mean_budget,
    }
    for what, given in of_a_planner.items():
        if given is not None and not method.any_terms:
            raise InputError(f"The method {method.name!r} cannot {what}. Use the default method.")


def _pilot(data: TrainingData, terms: Terms, options: FitOptions) -> Planner:
    """Runs a short fit, to find the error costs at which the policy spends the mean budget.

    The real fit is then trained for those costs.
    """
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the real fit warns
        return fit_planner(data, terms, replace(options, effort=PILOT_EFFORT * options.effort))
