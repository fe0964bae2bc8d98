"""The cascade and the context, on tasks whose optimum is known."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.cascade.boosting import Booster
from cwcf.learners.cascade.ladder import Ladder
from cwcf.learners.cascade.linear import Linear, coding_of
from cwcf.learners.cascade.panels import stand_ins
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.cascade.stopping import ScheduleSearch
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.context import SourcesByContext, context_of
from cwcf.learners.teacher.plain_tree import PlainTree
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.source import source_for
from cwcf.learners.training.task import Task
from toys import clinic


def boosted(x, y, categories, from_linear=False, groups=None, rounds=15):
    rows, classes = Rows(x, y), y.max() + 1
    binning = Binning.of(x, rows, PlainTree.fit(x, y, categories, classes))
    booster, panel = (
        Booster(binning, categories, np.linspace(1, 2, classes), 0),
        np.ones(x.shape[1], bool),
    )
    rows, linear = booster.binned(replace(rows, group=groups)), None
    if from_linear:
        codings = {at: coding_of(at, rows, binning, own > 0) for at, own in enumerate(categories)}
        linear = Linear.fit(codings, rows, classes)
    model = booster.train(panel, rows, None, rounds, linear)
    return model.trees, model.proba(rows.x)


@pytest.mark.parametrize("from_linear", [False, True])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_arrays_give_lightgbms_own_probabilities(classes, from_linear):
    random = np.random.default_rng(0)
    x = np.column_stack(
        [random.lognormal(size=3000), *random.integers([[2], [70], [3]], size=(3, 3000))]
    )
    y = (x[:, 1] + x[:, 2] + (x[:, 0] > 1.3) + (random.random(3000) < 0.1)).astype(int) % classes
    trees, expected = boosted(x, y, np.array([0, 2, 70, 3]), from_linear)
    np.testing.assert_allclose(trees.predict_proba(x), expected, atol=1e-9)


@pytest.mark.parametrize("levels", [0, 3])
def test_probabilities_are_averaged_over_the_values_of_a_missing_feature(levels):
    y = np.repeat([0, 1, 2], [700, 250, 50])
    trees, _ = boosted(y[:, None] * 1.0, y, np.array([levels]))
    proba = trees.predict_proba(np.array([[0], [1], [2], [np.nan]]))
    assert proba[3] == pytest.approx([0.7, 0.25, 0.05] @ proba[:3], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_limit_is_the_best_by_brute_force(seed):
    random = np.random.default_rng(seed)
    chance = random.random(60)
    y = (random.random(60) < chance).astype(int)
    rows, terms = (
        SoftRows.of(Rows(np.zeros((60, 2)), y), ErrorMatrix.uniform(1, 2)),
        Terms.plain([1, 20], 100, 2),
    )
    probas = [np.column_stack([1 - chance, chance]), np.eye(2)[y]]
    planner = ScheduleSearch([np.array([True, False]), np.array([True, True])], probas, rows, terms)
    limits = [-1, *np.minimum(chance, 1 - chance)]
    least = min(planner.plan([0, 1], [limit, np.inf]).by_row.sum() for limit in limits)
    assert planner.plan([0, 1]).by_row.sum() == pytest.approx(least)


def test_stand_ins_are_the_cheapest_features_for_half_of_a_dear_step():
    terms, usable = Terms.plain([1, 40, 12, 7, 2], 100, 2), np.ones(5, bool)
    lower, dear, cheap = (np.isin(range(5), own) for own in ([0], [0, 1], [0, 4]))
    assert np.flatnonzero(stand_ins(lower, dear, usable, terms)).tolist() == [3, 4]
    assert not stand_ins(cheap, cheap | lower, usable, terms).any()


def test_a_cheap_screen_is_kept_though_a_dear_test_makes_it_needless():
    """The screen settles four rows in five: the best policy costs 1 + 0.2 * 30."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    x = np.column_stack([np.where(random.random(6000) < 0.8, y, 0.5), y])
    model = cwcf.CostAwareClassifier([1, 30], 1000, method="cascade").fit(x[:3000], y[:3000])
    assert -cwcf.cost_scorer(model, x[3000:], y[3000:]) == pytest.approx(7, abs=0.6)


def test_the_estimate_of_a_ladder_is_not_flattered_by_its_own_plan():
    """Every rung guesses, so the truth is 50 for any plan."""
    terms, own, crossed = Terms.plain(np.full(8, 1e-3), 100, 2), [], []
    for random in map(np.random.default_rng, range(10)):
        rows = SoftRows.of(
            Rows(np.zeros((200, 8)), random.integers(2, size=200)), ErrorMatrix.uniform(1, 2)
        )
        guesses = random.dirichlet([1, 1], (9, 200))
        rungs = [Rung(np.arange(8) < count, None, guesses[count]) for count in range(9)]
        ladder = Ladder(rungs, rows)
        own.append(ladder.planner(terms, smoothed=False).best().by_row.sum())
        crossed.append(ladder.estimate(terms).total_cost)
    assert np.mean(own) < 45 and np.mean(crossed) == pytest.approx(50, abs=3)


def screening(rows, seed):
    """The screen settles three rows in four, and the scan the rest: the best policy costs 1 + 5."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((rows, 3)), columns=["screen", "scan", "noise"])
    return X, np.where(X["screen"] > 0.75, X["scan"] > 0.5, X["screen"] > 0.4)


@pytest.fixture(scope="module")
def cascade():
    return cwcf.CostAwareClassifier([1, 20, 3], 200, method="cascade").fit(*screening(4000, 0))


def test_it_stops_where_going_on_does_not_pay(cascade):
    assert -cwcf.cost_scorer(cascade, *screening(4000, 1)) < 6 + 1
    lines = cascade.describe().splitlines()
    assert [line for line in lines if "Get" in line] == [
        "    Get screen (price 1)",
        "    Get scan (price 20)",
    ]
    assert cascade.model_.acting_policy.shares == pytest.approx([0.75, 0.25], abs=0.05)


def test_it_takes_new_terms_and_a_promise(cascade):
    X, y = screening(4000, 1)
    assert cascade.with_terms(budget=5).acquire(X).spent.max() == 1
    assert cascade.with_terms(error_cost=20).acquire(X).spent.max() == 1
    promised = cwcf.CostAwareClassifier([1, 20, 3], 10, method="cascade", min_recall={True: 0.95})
    assert promised.fit(*screening(2000, 0)).predict(X)[y].mean() >= 0.95


@pytest.mark.slow
def test_auto_takes_it_where_many_small_effects_add_up():
    random = np.random.default_rng(0)
    x = random.random((24_000, 8))
    y = np.sin(12 * x).sum(1) > 0
    model = cwcf.CostAwareClassifier(0.1, 200, effort=0.3).fit(x[:21_000], y[:21_000])
    assert model.method_ == "cascade" and model.score(x[21_000:], y[21_000:]) > 0.92


@pytest.mark.slow
def test_the_number_of_cores_changes_nothing(capsys):
    X, y = clinic(1500)
    one, two = (
        cwcf.CostAwareClassifier(
            1, 300, method="cascade", effort=0.2, n_jobs=jobs, verbose=jobs - 1
        ).fit(X, y)
        for jobs in (1, 2)
    )
    assert np.array_equal(one.predict_proba(X), two.predict_proba(X))
    assert "Fitting" in capsys.readouterr().err
    first, second = (
        cwcf.cross_validate(one, X, y, folds=2, rivals=False, n_jobs=jobs).to_dict()
        for jobs in (1, 2)
    )
    assert first == second


@pytest.mark.slow
def test_a_cascade_that_is_fitted_on_a_spare_core_is_the_same():
    X, y = screening(3000, 0)
    one, two = (
        cwcf.CostAwareClassifier([1, 20, 3], 200, effort=0.05, n_jobs=jobs).fit(X, y)
        for jobs in (1, 2)
    )
    assert one.candidates_.set_index("method")["total_cost"]["cascade"] < 8
    pd.testing.assert_frame_equal(one.candidates_, two.candidates_)
    assert np.array_equal(one.predict_proba(X), two.predict_proba(X))


def machines(rows, seed, kinds=5):
    """The kind says which sensor has the class, and nothing of the class itself."""
    random = np.random.default_rng(seed)
    kind, y = random.integers(kinds, size=rows), random.integers(2, size=rows)
    x = random.normal(size=(rows, kinds))
    x[np.arange(rows), kind] = 2 * y - 1 + 0.2 * random.normal(size=rows)
    return np.column_stack([x, kind]), y


def test_a_context_is_found_and_only_where_there_is_one():
    x, y = machines(1000, 0)
    task = Task(Rows(x, y), Rows(x[:0], y[:0]), Terms.plain(np.ones(6), 100, 2), np.r_[[0] * 5, 5])
    assert context_of(task) == 5
    for shift in itertools.product([0, 1], repeat=2):  # a class that the kind, or a sensor, tells
        labels = (
            shift[0] * x[:, 5] + shift[1] * x[:, 0] + np.random.default_rng(1).normal(size=1000) > 1
        ) * 1
        assert context_of(replace(task, train=Rows(x, labels))) is None


@pytest.mark.parametrize("kind_matters", [True, False])
def test_teachers_by_kind_are_kept_only_if_they_predict_better(kind_matters):
    (x, y), random = machines(240, 0, kinds=4), np.random.default_rng(1)
    if not kind_matters:
        x[:, :4] = random.normal(y[:, None], size=(240, 4))
    task = Task(Rows(x, y), Rows(x[:0], y[:0]), Terms.plain(np.ones(5), 100, 2), np.r_[[0] * 4, 4])
    by_kind = SourcesByContext.fit(task, 4, 0, random, [])
    assert by_kind.beats(source_for(task, 0, random), task) == kind_matters


def test_a_few_odd_rows_do_not_make_a_context():
    """Two rows of a rare kind and of different classes also have the only rare flags."""
    x, y = np.zeros((600, 4)), np.arange(600) % 2
    x[:, 0], x[0, 1], x[1, 2] = np.arange(600) // 2 % 3, 1, 1
    x[:2, 0], x[:, 3] = 3, np.random.default_rng(0).normal(y)
    task = Task(Rows(x, y), Rows(x[:0], y[:0]), Terms.plain(np.ones(4), 100, 2), np.r_[4, 0, 0, 0])
    assert context_of(task) is None


def test_the_kind_is_asked_first_and_then_its_own_sensor():
    model = cwcf.CostAwareClassifier(
        [5] * 5 + [1], 100, categorical=[5], method="protocol", effort=0.2
    )
    assert -cwcf.cost_scorer(model.fit(*machines(600, 0)), *machines(3000, 1)) < 1 + 5 + 1
