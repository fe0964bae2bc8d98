"""The simple alternatives (rivals) that a classifier is compared with.

They are the best fixed set of features, a set that the user names, buying everything, and buying
nothing.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay
from cwcf.core.panels import FixedSet
from cwcf.core.planner import Planner
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.rules import with_prerequisites
from cwcf.evidence.comparisons import COMPARED
from cwcf.evidence.smooth_panel import smooth_panel
from cwcf.fit.fit_model import fit_planner
from cwcf.fit.options import FitOptions
from cwcf.fit.records.blanks import completed
from cwcf.fit.training_data import TrainingData
from cwcf.learners.auto.selection import Selection
from cwcf.learners.missing.filling import expected
from cwcf.learners.panel.pupil import PanelPupil
from cwcf.learners.teacher.source import source_for
from cwcf.learners.teacher.teacher import Teacher
from cwcf.learners.training.task import Task
from cwcf.runtime.model import Model

OWN, PANEL = "this model", "best fixed panel"
EVERYTHING, NOTHING = "buying everything", "buying nothing"
FINAL = "your model on every row"
MOST_ENSEMBLE_ROWS, MOST_EXAMPLES = 30_000, 4000
FEWEST_JUDGED = 150  # with fewer rows, the gains of forward selection are chance
LEARN_AND_JUDGE = 0.75, 0.25  # the shares of the rows, where a rival chooses between its own forms


def rival_outcomes(
    model: Model, train: Rows, x: Array, compared: Array | None, holder: Planner | None
) -> dict[str, Outcome]:
    """Fits each rival to `train`, and returns their outcomes on the rows `x`, by name.

    `compared` (F,) marks the user's own set of features, if there is one. All rivals act on the
    stated error costs. They keep the prerequisites and mandatory tests, but no monotonic
    constraint. The best fixed panel also keeps the budget and the cap on waits, and leaves out the
    tests that the fit did.

    `holder` is the model's planner, or None. If it is that of `auto`, the panel is searched on the
    rows that it holds already, which saves time.
    """
    terms, seed = replace(model.terms, directions=()), model.fitted_with["random_state"] or 0
    recorded = train
    train = completed(train, model.unmeasured, terms, model.schema.categories)
    # A fixed panel is chosen for the mean stake. Its answers then take each row's own.
    fixed = replace(terms, loss=terms.loss.at_usual_stake())
    task = Task(train, train[:0], fixed, model.schema.categories)
    # The panel's scorecard needs an error matrix, so under another loss we fit it to a plain one.
    # The real loss still judges it, and may prefer the smooth panel.
    plain = (fixed.with_error_cost(fixed.mistake) if model.goal.loss else fixed).with_stake(None)
    if isinstance(holder, Selection):
        pupil = PanelPupil(replace(holder.lesson, max_leaves=0))
        panel: Policy = pupil.plan(plain if model.goal.loss else terms)
    else:
        data = TrainingData.of(model, recorded)
        options = replace(FitOptions.of(model, "panel"), max_leaves=None)
        panel = fit_planner(data, plain, options).plan(plain)
    allowed = replace(task, train=train.hiding(model.barred))
    best = replay(_or_smooth_panel(panel, allowed, seed), terms, x)
    outcomes = {
        PANEL: replace(best, label=terms.answer(best.proba, best.stakes)) if terms.stake else best
    }
    unlimited, prior = terms.unlimited(), train.prior(task.classes)
    for name, features in [(COMPARED, compared), (EVERYTHING, task.learnable)]:
        if features is not None:
            outcomes[name] = replay(_with_classifier(features, task, seed), unlimited, x)
    blind = FixedSet(np.zeros(task.features, bool), lambda rows: np.tile(prior, (len(rows), 1)))
    return outcomes | {NOTHING: replay(blind, terms, x)}


def holds_population(planner: Planner | None) -> bool:
    return isinstance(planner, Selection)


def _or_smooth_panel(panel: Policy, task: Task, seed: int) -> Policy:
    """Returns the scorecard `panel`, or a panel with a nonlinear classifier if that costs less.

    A scorecard only adds points, and alone would be too weak a rival where features interact. The
    second panel is chosen and judged with nearest neighbours, and then answers by an ensemble.
    `panel` has seen the rows that decide between the two, so the comparison favours it.
    """
    learn, judge = (
        task.train[part] for part in task.train.split(LEARN_AND_JUDGE, np.random.default_rng(seed))
    )
    if min(len(learn), len(judge)) < FEWEST_JUDGED:
        return panel
    features, cost = smooth_panel(learn, judge, task.terms, task.categories)
    outcome = replay(panel, task.terms, judge.x)
    if cost >= outcome.metrics(judge.y, task.terms, judge.weight)["total_cost"]:
        return panel
    return _with_classifier(features, task, seed)


def _with_classifier(features: Array, task: Task, seed: int) -> FixedSet:
    """Returns a policy that buys `features` (F,) and classifies with an ensemble fitted to them.

    It is the same kind of ensemble that `auto` uses as its teacher. The mandatory tests,
    prerequisites and the rest of any bundle are added to the features.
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
