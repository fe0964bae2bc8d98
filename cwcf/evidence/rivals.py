"""The rivals of a classifier: the best fixed panel, the user's panel, everything, nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay
from cwcf.core.planner import Planner
from cwcf.core.policy import Answer, Policy, State
from cwcf.core.rows import UNASKED, Rows
from cwcf.core.rules import with_prerequisites
from cwcf.core.terms import Terms
from cwcf.evidence.comparisons import COMPARED
from cwcf.evidence.smooth_panel import smooth_panel
from cwcf.fit.fit_model import fit_planner
from cwcf.fit.options import FitOptions
from cwcf.fit.records.blanks import completed, unmeasured_features
from cwcf.fit.records.reference import has_unasked
from cwcf.fit.training_data import TrainingData
from cwcf.learners.auto.selection import Selection
from cwcf.learners.missing.filling import expected
from cwcf.learners.teacher.source import source_for
from cwcf.learners.teacher.teacher import Teacher
from cwcf.learners.training.task import Task
from cwcf.runtime.model import Model

OWN, PANEL = "this model", "best fixed panel"
EVERYTHING, NOTHING = "buying everything", "buying nothing"
FINAL = "your model on every row"
MOST_ENSEMBLE_ROWS, MOST_EXAMPLES = 30_000, 4000
FEWEST_JUDGED = 150  # with fewer rows, the gains of forward selection are chance


@dataclass(frozen=True)
class FixedSet:
    """A policy that buys the same features for every row, delayed ones together, and answers."""

    features: Array  # (F,) bool
    predict_proba: Callable[[Array], Array]

    def choose(self, state: State, terms: Terms) -> Array:
        return state.next_of(self.features, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self.predict_proba(state.values)
        return Answer(terms.answer(proba, terms.stakes(state.values)), proba)


def rival_outcomes(
    model: Model, train: Rows, x: Array, compared: Array | None, holder: Planner | None
) -> dict[str, Outcome]:
    """Fits each rival to `train`, and returns their outcomes on the rows `x`, by name.

    `compared` (F,) marks the user's own panel, if there is one. All rivals act on the stated error
    costs. They keep the prerequisites and mandatory tests, but no monotonic constraint. The best
    panel also keeps the budget and the cap on waits.

    `holder` is the model's planner. If it is that of `auto`, the panel is searched on its
    population, which saves fitting the teacher again.
    """
    terms, seed = replace(model.terms, directions=()), model.fitted_with["random_state"] or 0
    recorded = train
    train = completed(train, unmeasured_features(model), terms, model.schema.categories)
    # A fixed panel is chosen for the mean stake. Its answers then take each row's own.
    fixed = terms.at(terms.stake.usual) if terms.stake else terms
    task = Task(train, train[:0], fixed, model.schema.categories)
    # The panel's scorecard needs an error matrix, so under another loss we fit it to a plain one.
    # The real loss still judges it, and may prefer the smooth panel.
    plain = (fixed.with_error_cost(fixed.mistake) if model.goal.loss else fixed).with_stake(None)
    if isinstance(holder, Selection):
        panel = (
            replace(holder, max_leaves=0).search(plain if model.goal.loss else terms).best("panel")
        )
    else:
        data = TrainingData.of(model, recorded)
        options = replace(FitOptions.of(model, "panel"), max_leaves=None)
        panel = fit_planner(data, plain, options).plan(plain)
    best = replay(_or_smooth_panel(panel, task, seed), terms, x)
    outcomes = {
        PANEL: replace(best, label=terms.answer(best.proba, best.stakes)) if terms.stake else best
    }
    unlimited, prior = replace(terms, budget=np.inf, max_waits=np.inf), train.prior(task.classes)
    for name, features in [(COMPARED, compared), (EVERYTHING, task.learnable)]:
        if features is not None:
            outcomes[name] = replay(_with_classifier(features, task, seed), unlimited, x)
    blind = FixedSet(np.zeros(task.features, bool), lambda rows: np.tile(prior, (len(rows), 1)))
    return outcomes | {NOTHING: replay(blind, terms, x)}


def final_model_alone(model: Model, rows: Rows) -> dict[str, Outcome]:
    """Returns the rival that runs the user's own model on every row, or {} without one."""
    if model.final_model is None or rows.final is None or rows.final_proba is None:
        return {}
    terms = replace(model.terms, budget=np.inf, max_waits=np.inf)
    reads = with_prerequisites(model.final_model.reads(len(model.features)), terms)
    buying = FixedSet(reads, lambda x: np.ones((len(x), len(model.classes))))
    said = rows.as_answered().truth
    # A row that it was not asked about counts only if no other row can stand in for it. It then
    # gets this model's answer.
    label = (
        np.where(rows.final == UNASKED, model.replay(rows.x).label, said)
        if has_unasked(rows)
        else said
    )
    return {FINAL: replace(replay(buying, terms, rows.x), label=label, proba=rows.final_proba)}


def holds_population(planner: Planner | None) -> bool:
    return isinstance(planner, Selection)


def _or_smooth_panel(panel: Policy, task: Task, seed: int) -> Policy:
    """Returns the scorecard `panel`, or a panel with a nonlinear classifier if that costs less.

    A scorecard only adds points, and alone would be too weak a rival where features interact. The
    second panel is chosen and judged with nearest neighbours, and then answers by the teacher
    ensemble. `panel` has seen the rows that decide between the two, so the comparison favours it.
    """
    learn, judge = (
        task.train[part] for part in task.train.split((0.75, 0.25), np.random.default_rng(seed))
    )
    if min(len(learn), len(judge)) < FEWEST_JUDGED:
        return panel
    features, cost = smooth_panel(learn, judge, task.terms, task.categories)
    outcome = replay(panel, task.terms, judge.x)
    if cost >= outcome.metrics(judge.y, task.terms, judge.weight)["total_cost"]:
        return panel
    return _with_classifier(features, task, seed)


def _with_classifier(features: Array, task: Task, seed: int) -> FixedSet:
    """Returns a policy that buys `features` and classifies with the teacher ensemble.

    It adds the mandatory tests, prerequisites and the rest of any bundle.
    """
    terms = task.terms
    features = features | np.isin(np.arange(task.features), terms.mandatory)
    features = terms.with_bundles(with_prerequisites(features, terms))
    rows = task.train.at_most(MOST_ENSEMBLE_ROWS, task.classes)
    narrow = replace(rows, x=rows.x[:, features])
    with threadpool_limits(1):
        task = replace(
            task,
            train=narrow,
            terms=replace(terms, requires=(), delayed=()),
            categories=task.categories[features],
        )
        source = source_for(task, seed, np.random.default_rng(seed))
    encoding = source.encoding
    examples = encoding.inputs(source.sampler.z[:: 1 + len(rows) // MOST_EXAMPLES])

    def predict_proba(x: Array) -> Array:
        teacher, own = source.teacher, x[:, features]
        assert isinstance(teacher, Teacher)
        if teacher.ensemble is None:
            return teacher.tree.predict_proba(own)
        inputs = encoding.inputs(encoding.scaler(own))
        if (holes := np.isnan(own)[:, encoding.owners]).any():  # the ensemble needs whole rows
            inputs = expected(np.where(holes, np.nan, inputs), examples)
        mass = teacher.ensemble.predict_proba(inputs) / teacher.boost
        return mass / mass.sum(1, keepdims=True)

    return FixedSet(features, predict_proba)
