"""The suite that every agent must pass."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from tiny_fits import enough_to_learn
from toys import second_of_three, task_of

pytestmark = pytest.mark.slow

AGENTS = [name for name, method in methods().items() if method.is_agent]
# The best policy buys feature 1 alone, is always right, and so costs 8.
TASK, TEST = task_of(second_of_three, Terms.plain([8, 8, 8], 100, 2), rows=400)
BRIEF = {
    "episodes": 20,
    "steps": 20,
    "window": 4,
    "windows": 2,
    "pretraining_steps": 5,
    "effort": 0.01,
    "rounds": 4,
}


def fit(name, task, sizes, **run):
    method = methods()[name]
    return method.fit(task, {key: sizes[key] for key in sizes.keys() & method.defaults}, Run(**run))


@cache
def fitted(name):
    return fit(name, TASK, enough_to_learn(name))


def same(first, second):
    assert np.array_equal(first.step, second.step) and np.array_equal(first.label, second.label)
    np.testing.assert_allclose(first.proba, second.proba, atol=1e-4)


@pytest.mark.parametrize("name", AGENTS)
class TestAgent:
    def test_finds_the_known_optimum(self, name):
        outcome = replay(fitted(name), TASK.terms, TEST.x)
        best = 24 if name in ("all_features", "svm") else 8
        assert outcome.total_costs(TEST.y, TASK.terms).mean() == pytest.approx(best, abs=2.5)
        np.testing.assert_allclose(outcome.proba.sum(1), 1, atol=1e-6)
        assert outcome.proba[np.arange(len(TEST)), TEST.y].mean() > 0.7

    def test_buys_the_same_alone_as_in_a_batch(self, name):
        batch = replay(fitted(name), TASK.terms, TEST.x[:10])
        for row in range(10):
            alone = replay(fitted(name), TASK.terms, TEST.x[row : row + 1])
            assert (alone.step[0] == batch.step[row]).all() and alone.label[0] == batch.label[row]

    def test_ignores_unbought_values(self, name):
        before = replay(fitted(name), TASK.terms, TEST.x[:200])
        same(
            before,
            replay(fitted(name), TASK.terms, np.where(before.bought, TEST.x[:200], -TEST.x[:200])),
        )

    def test_survives_saving(self, name):
        copy = pickle.loads(pickle.dumps(fitted(name)))
        same(*(replay(policy, TASK.terms, TEST.x[:200]) for policy in (fitted(name), copy)))

    @pytest.mark.brief("teacher", "trees", "networks")
    def test_repeats_itself_and_keeps_a_budget_amid_fees_and_holes(self, name):
        terms = Terms(
            np.array([4.0, 0, 0]),
            TASK.terms.error_costs,
            np.array([[0.0], [1], [1]]),
            np.array([5.0]),
            budget=8,
        )
        random = np.random.default_rng(1)
        train, test = (
            rows.hiding(random.random(rows.x.shape) < 0.2) for rows in (TASK.train, TEST[:200])
        )
        task = replace(TASK, train=train, valid=TASK.valid[:100], terms=terms)
        first, second = (replay(fit(name, task, BRIEF, seed=3), terms, test.x) for _ in range(2))
        same(first, second)
        assert np.array_equal(first.proba, second.proba)
        assert first.spent.max() <= 8 and np.array_equal(first.spent, terms.bill(first.bought))

    @pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
    def test_learns_on_a_gpu(self, name):
        outcome = replay(fit(name, TASK, enough_to_learn(name), device="cuda"), TASK.terms, TEST.x)
        best = 24 if name in ("all_features", "svm") else 8
        assert outcome.total_costs(TEST.y, TASK.terms).mean() < best + 9


class Interrupted(Exception):
    pass


@pytest.mark.parametrize(
    "name", ["dqn", "transformer_dqn", "retrace_pretrained", "lookahead", "all_features", "dime"]
)
@pytest.mark.brief("teacher", "trees", "networks")
def test_resuming_gives_exactly_the_unbroken_result(name, tmp_path):
    def interrupt(share):
        if share >= 0.5:
            raise Interrupted

    checkpoint, later = tmp_path / "checkpoint.npz", []
    with pytest.raises(Interrupted):
        fit(name, TASK, BRIEF, checkpoint=checkpoint, checkpoint_seconds=0, on_progress=interrupt)
    resumed = fit(name, TASK, BRIEF, checkpoint=checkpoint, on_progress=later.append)
    assert later[0] > 0.5
    content = bytearray(checkpoint.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 200] = b"\xff" * 200
    checkpoint.write_bytes(content)
    with pytest.warns(UserWarning, match="damaged"):
        restarted = fit(name, TASK, BRIEF, checkpoint=checkpoint)
    outcomes = [
        replay(each, TASK.terms, TEST.x[:200])
        for each in (fit(name, TASK, BRIEF), resumed, restarted)
    ]
    assert all(np.array_equal(each.proba, outcomes[0].proba) for each in outcomes)
