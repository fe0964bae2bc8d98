"""Training a cascade: a ladder of panels by backward elimination, with boosted trees on each."""

from dataclasses import replace

import lightgbm
import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosted_trees import LEAF, NUMBER, BoostedTrees
from cwcf.candidates.cascade.boosting import MOST_ROUNDS, Booster
from cwcf.candidates.cascade.policy import Cascade, Ladder, Rung
from cwcf.candidates.cascade.stopping import with_dependants
from cwcf.candidates.race import Race
from cwcf.candidates.settings import AutoSettings
from cwcf.problem.rows import Rows
from cwcf.problem.rules import ruled_out
from cwcf.problem.terms import BUDGET_SLACK, Terms
from cwcf.teacher.binning import Binning
from cwcf.teacher.real_rows import plain_tree_of, prepared, with_holes_filled, with_unseen_rows
from cwcf.teacher.search_data import SearchData
from cwcf.teacher.soft_rows import SoftRows
from cwcf.training.task import Run, Task

DROPPED = 0.2  # the share of a panel's features that goes at each rung; more on a wide table
PERMUTED_FEATURES, PERMUTED_ROWS, PERMUTED_ROUNDS = 40, 1000, 40
LADDER_ROWS = 100_000  # a larger table's other rows reach only the chosen steps


def fit(task: Task, settings: AutoSettings, run: Run) -> Cascade:
    """The method `cascade`, which needs no teacher."""
    split = with_unseen_rows(prepared(task), np.random.default_rng(0))
    return _trained(split, settings.effort, run, len(split.train) < len(task.train))


def fit_before_final_model(task: Task, reads: Array, effort: float, run: Run) -> Cascade:
    """A cascade whose top rung is a user's own model, which `reads` (F,) and has answered."""
    split = with_unseen_rows(prepared(task), np.random.default_rng(0))
    return _trained(split, effort, run, len(split.train) < len(task.train), reads)


def train(data: SearchData, settings: AutoSettings, run: Run, race: Race) -> Cascade:
    return _trained(data.task, settings.effort, run, data.set_aside)


def _trained(
    task: Task, effort: float, run: Run, may_learn_unseen: bool, final_panel: Array | None = None
) -> Cascade:
    terms, random = task.terms, np.random.default_rng(0)
    learn, stop = (with_holes_filled(rows, task, random) for rows in (task.train, task.valid))
    binning = Binning.of(
        learn.x[random.permutation(len(learn))[:10_000]], task.train, plain_tree_of(learn, task)
    )
    prior = (task.train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
    # Classes that are rare or dear to miss weigh more, so that the trees are best where it counts.
    tilt = np.sqrt((terms.regrets.max(1) / terms.regrets.max() + 1e-3) / (prior + 1 / len(learn)))
    booster = Booster(binning, task.categories, tilt / (tilt @ prior), run.seed, run.threads)
    learn, stop = booster.binned(learn), booster.binned(stop)
    unseen = task.valid.hiding(ruled_out(task.valid.x, terms))
    rounds = max(10, round(MOST_ROUNDS * min(effort, 4)))

    rungs, models = list[Rung](), dict[int, lightgbm.Booster]()
    panel, some = task.learnable.copy(), learn.at_most(LADDER_ROWS, task.classes)
    if final_panel is not None:
        panel &= final_panel
    while panel.any():
        model = booster.train(panel, some, stop, rounds)
        if not rungs:  # the top rung settles which kind of tree suits the table
            other = replace(booster, randomised=True).train(panel, some, stop, rounds)
            if _loss(other) < _loss(model):
                booster, model = replace(booster, randomised=True), other
        models[len(rungs)] = model
        trees = booster.as_arrays([model], panel)
        proba, holed = booster.proba(model, stop.x[:, panel]), np.isnan(unseen.x[:, panel]).any(1)
        if holed.any():
            proba[holed] = trees.predict_proba(unseen.x[holed])
        rungs.append(Rung(panel, trees, proba.astype(np.float32)))
        panel = _smaller(panel, _importance(booster, model, panel, stop), terms)
        run.on_progress(1 - panel.sum() / task.features)
    rungs.append(Rung(panel, _constant(prior), np.tile(prior, (len(stop), 1))))
    if final_panel is not None:
        rungs[0] = Rung(final_panel, rungs[0].model, np.eye(task.classes)[unseen.final], True)
        models.pop(0, None)
    imitates = final_panel is not None and bool((task.train.y == task.train.final).all())
    ladder = Ladder(rungs[::-1], SoftRows.of(unseen, task.classes), imitates)

    # The chosen steps get a second model, of all rows, and answer by the mean of the two.
    everything = learn.joined(stop) if may_learn_unseen else learn
    for at in ladder.planner(terms).best().steps:
        if first := models.get(len(rungs) - 1 - at):
            rung, longer = ladder.rungs[at], round(1.1 * first.current_iteration())
            second = replace(booster, seed=run.seed + 1).train(rung.panel, everything, None, longer)
            both = [first, second] if len(some) == len(learn) else [second]
            ladder.rungs[at] = replace(rung, model=booster.as_arrays(both, rung.panel))
    return ladder.cascade(terms)


def _loss(model: lightgbm.Booster) -> float:
    (loss,) = model.best_score["valid_0"].values()
    return loss


def _importance(booster: Booster, model: lightgbm.Booster, panel: Array, rows: Rows) -> Array:
    """(F,): how much the loss on `rows` rises when a feature is shuffled; of many, their gain."""
    importance, rows = np.zeros(len(panel)), rows.at_most(PERMUTED_ROWS, len(booster.tilt))
    importance[panel] = gains = model.feature_importance("gain")
    if panel.sum() > PERMUTED_FEATURES:
        return importance
    x, shuffled = rows.x[:, panel], np.random.default_rng(0).permutation(rows.x[:, panel])

    def proba(bins: Array) -> Array:
        return booster.proba(model, bins, min(PERMUTED_ROUNDS, model.current_iteration()))

    targets = (
        (np.eye(len(booster.tilt))[rows.y] + proba(x)) / 2 * booster.tilt * rows.weights[:, None]
    )

    def loss(bins: Array) -> float:  # labels alone would be too noisy on so few rows
        return -(targets * np.log(proba(bins) + 1e-3)).sum() / len(rows)

    rises = [loss(np.where(np.arange(len(gains)) == at, shuffled, x)) for at in range(len(gains))]
    # The gain breaks ties among features whose rise is lost in the noise of so few rows.
    importance[panel] = (np.array(rises) - loss(x)).clip(0) + 0.02 * gains / (gains.sum() or 1)
    return importance


def _smaller(panel: Array, importance: Array, terms: Terms) -> Array:
    """Drops the features that tell least for the money that they would free.

    A group's fee, and the wait, are shared among the features that need them. The ladder does not
    step over the largest panel that the budget allows.
    """
    members = terms.members * panel[:, None]
    prices = terms.prices + members @ (terms.fees / members.sum(0).clip(1))
    prices = prices + terms.wait_cost * terms.is_delayed / max(1, (panel & terms.is_delayed).sum())
    value = importance / (prices + 1e-3 * (prices.mean() or 1))
    value[list(terms.mandatory)] = np.inf
    for own, needed, _ in terms.requires:
        value[needed] = max(value[needed], value[own] * panel[own])

    def affordable(features: Array) -> bool:
        return bool(terms.bill(with_dependants(features, terms)) <= terms.budget * BUDGET_SLACK)

    smaller, count = panel.copy(), panel.sum()
    share = DROPPED if count <= PERMUTED_FEATURES / 2 else 1.5 * DROPPED
    for feature in np.flatnonzero(panel)[np.argsort(value[panel], stable=True)][
        : max(1, round(share * count))
    ]:
        smaller[feature] = False
        if affordable(smaller) and not affordable(panel):
            break
    return smaller


def _constant(prior: Array) -> BoostedTrees:
    """One tree of one leaf."""
    zero = np.zeros(1, int)
    return BoostedTrees(
        zero,
        zero,
        zero + LEAF,
        zero,
        0.0 * zero,
        0.0 * zero,
        zero + NUMBER,
        np.zeros((0, 1), bool),
        np.log(prior),
    )
