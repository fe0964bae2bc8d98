"""The one road from rows and terms to a `Model`: for the estimator, the commands and the folds."""

import datetime
import warnings
from collections.abc import Sequence
from dataclasses import replace

from cwcf.core.arrays import Array
from cwcf.core.planner import Planner, Solution
from cwcf.core.sweep import Sweep
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.files.pricing.goal import Goal
from cwcf.fit.agreement import disagreement_terms
from cwcf.fit.options import FitOptions
from cwcf.fit.promises import hold_back, meet_promises
from cwcf.fit.records.blanks import as_readings, completed, read_blanks
from cwcf.fit.stakes import tells_of_the_class, with_stakes_of
from cwcf.fit.training_data import TrainingData
from cwcf.fit.unanswered import note_unanswered_classes
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.bands.planner import BandPlanner
from cwcf.learners.bands.stake_bands import median_of_the_money
from cwcf.learners.cascade import fitting as cascade
from cwcf.learners.methods import Method, methods
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from cwcf.runtime.final.final_file import probed
from cwcf.runtime.final.final_model import FinalModel
from cwcf.runtime.mean_budget import aimed_at, sample_of, terms_that_spend
from cwcf.runtime.model import Model
from cwcf.runtime.promise import Promise

PILOT_EFFORT, BAND_ROWS = 0.15, 5000


def fit_model(
    data: TrainingData, goal: Goal, options: FitOptions, promises: Sequence[Promise] = ()
) -> Model:
    """Fits `options.method` to `data`, for the terms of `goal` and to keep the `promises`."""
    classes, promises = data.classes.tolist(), list(promises)
    options = _for_final_model(options, data, goal, promises)
    _check_able(options.method, goal, promises)
    data, goal = data.as_learned().with_rare_categories_pooled(goal)
    goal = goal.at_mean_stake(data.rows.x, data.rows.weight)
    unmeasured = read_blanks(options.blanks, data.schema, goal.prices.blanks)
    options, learning = replace(options, blanks=as_readings(unmeasured)), data
    if promises:
        rest, held = hold_back(data.rows, promises, classes, options.seed)
        learning = replace(data, rows=rest)
    terms = goal.terms(len(classes))
    if any(promise.agreement for promise in promises):
        terms = disagreement_terms(terms, promises, learning.rows)
    learning = _as_in_use(learning, terms, options)
    sample = sample_of(learning.rows, options.seed)
    if goal.mean_budget is None:
        planner = fit_planner(learning, terms, options)
        solution = None if promises else planner.solve(terms)
    else:
        planner, solution = _fit_to_mean_budget(goal.mean_budget, learning, terms, options, sample)
    if promises:
        solution, promises = meet_promises(
            promises, planner, terms, learning.rows, held, classes, unmeasured
        )
    assert solution
    terms = solution.terms
    fitted_with = options.record("CostAwareClassifier") | {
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
        acting_costs=terms.error_costs,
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
        promised_follows=terms.stake.follows if promises and terms.stake else None,
    )
    if not promises:
        note_unanswered_classes(model, learning.rows)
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
    hidden = terms.is_stake & (not tells_of_the_class(train, terms))
    task = Task(train.hiding(hidden), valid.hiding(hidden), at_one_stake, data.schema.categories)
    planner = _fit(task, options, final)
    # The bands are set on the rows that the candidates were compared on, or else on real ones.
    if (rows := getattr(planner, "holdout", None)) is None:
        rows = SoftRows.of(train.at_most(BAND_ROWS, task.classes), task.terms.loss)
    elif hidden.any():
        rows = with_stakes_of(train, rows, terms)
    return BandPlanner(planner, rows)


def _fit(task: Task, options: FitOptions, final: FinalModel | None) -> Planner:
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
    if options.method.name not in ("auto", "cascade") or options.max_leaves:
        raise InputError(
            "final_model is the last step of a cascade. Leave out the method and max_leaves."
        )
    if any(agreeing) and (not all(agreeing) or goal.extra_answers or goal.mean_budget is not None):
        raise InputError(
            "min_agreement spends as little as its promise allows, so it cannot go with"
            " min_recall, a mean budget, or an answer that is no class. Leave one of them out."
        )
    return replace(options, method=methods()["cascade"])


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
    if goal.stake and any(promise.agreement for promise in promises):
        raise InputError(
            "min_agreement counts every case alike, so it cannot go with an error cost from a"
            " column. Leave one of them out."
        )
    if promises and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot keep a min_recall. Use the default method."
        )
    if goal.mean_budget is not None and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot aim at a mean budget. Use the default method."
        )
    if promises and goal.mean_budget is not None:
        raise InputError(
            "min_recall spends what its promise needs, so it cannot go with a mean budget. Give an"
            " error cost, and a budget if spending must be capped."
        )


def _fit_to_mean_budget(
    mean_budget: float, data: TrainingData, terms: Terms, options: FitOptions, sample: Array
) -> tuple[Planner, Solution]:
    """A short fit finds the error cost that spends the mean budget; the real one is made for it."""
    if not options.method.quick:
        with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the real fit warns
            pilot = fit_planner(data, terms, replace(options, effort=PILOT_EFFORT * options.effort))
        terms = terms_that_spend(mean_budget, Sweep(pilot, terms, sample))
    planner = fit_planner(data, terms, options)
    return planner, aimed_at(mean_budget, Sweep(planner, terms, sample))
