"""The decoder and the normalised losses of the transformer agent, and the rivals GDFS and AACO."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from cwcf.core.evaluator import replay
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents import aaco, decoder_dqn, transformer_dqn
from cwcf.research.methods.thesis import Sizes, TransformerDqnSettings
from cwcf.research.networks.transformer import Encoder

TERMS = Terms.plain([3] * 4, 200, 2)


def rows_of(rule, count, seed):
    x = np.random.default_rng(seed).choice([-1.0, 1.0], (count, 4))
    return Rows(x + np.random.default_rng(seed + 9).normal(0, 0.1, x.shape), rule(x).astype(int))


def task_of(rule):
    return Task(rows_of(rule, 400, 0), rows_of(rule, 100, 1), TERMS, np.zeros(4, int))


def exclusive_or(x):
    return x[:, 1] * x[:, 3] > 0


@torch.no_grad()
def test_a_decoders_prefix_ignores_what_follows_it_and_what_is_absent():
    torch.manual_seed(0)
    encoder, values, order = Encoder(4, Sizes()), torch.rand(1, 4), torch.tensor([[2, 0, 3, 1]])
    whole = encoder.causal(values, order)
    assert torch.allclose(whole[:, :3], encoder.causal(values[:, :2], order[:, :2]), atol=1e-5)
    holed = encoder.causal(values, order, torch.tensor([[True, False, True, True]]))
    without = encoder.causal(values[:, [0, 2, 3]], order[:, [0, 2, 3]])
    assert torch.allclose(holed, without[:, [0, 1, 1, 2, 3]], atol=1e-5)


@torch.no_grad()
def test_the_decoder_recovers_the_order_in_which_it_bought():
    torch.manual_seed(0)
    learner = decoder_dqn.Learner(task_of(exclusive_or), TransformerDqnSettings(), Run())
    learner.play_episodes(0, 20, epsilon=0)
    rows, first = learner.rows[:20], learner.orders[:20, :3].long()
    network = learner.network
    in_order = network.q_values(learner.summarise(network, rows, first))
    from_state = network(learner.environment.x[rows], learner.asked(first))
    assert torch.allclose(in_order, from_state, atol=1e-5)


def test_normalised_losses_come_to_count_as_their_weights_say():
    settings = replace(TransformerDqnSettings(), normalised=True, q_weight=3)
    learner = transformer_dqn.Learner(task_of(exclusive_or), settings, Run())
    totals = [learner.weighed(torch.tensor(2.0), torch.tensor(0.001)) for _ in range(800)]
    assert float(totals[-1]) == pytest.approx(1 + 3, rel=0.01)


@pytest.mark.slow
def test_aaco_finds_features_that_pay_only_together():
    policy = methods()["aaco"].fit(task_of(exclusive_or), {"steps": 400}, Run())
    test = rows_of(exclusive_or, 100, 2)
    outcome = replay(policy, TERMS, test.x)
    assert (outcome.bought == [False, True, False, True]).all() and (outcome.label == test.y).all()


@pytest.mark.slow
def test_gdfs_buys_what_the_first_result_calls_for():
    def rule(x):
        """Four classes. Feature 0 tells most, and says which other feature settles the rest."""
        return np.where(x[:, 0] > 0, 2 + (x[:, 1] > 0), x[:, 2] > 0)

    terms = Terms.plain([3] * 4, 200, 4)
    policy = methods()["gdfs"].fit(replace(task_of(rule), terms=terms), {"steps": 200}, Run())
    test = rows_of(rule, 100, 2)
    outcome = replay(policy, terms, test.x)
    assert (outcome.label == test.y).all() and (outcome.spent == 6).all()


def test_aacos_neighbours_are_the_nearest_on_known_features_and_ties_go_to_earlier_rows():
    train = np.array([[2, 0], [1, 9], [1, -9], [0, 0], [1, 0], [np.nan, 0]])
    policy = aaco.AacoPolicy(None, None, train, None, None, neighbours=2)
    cases = np.array([[1, np.nan], [np.nan, np.nan], [0.1, 0], [np.nan, -8]])
    assert policy._nearest(cases, 2).tolist() == [[1, 2], [0, 1], [3, 4], [0, 2]]
    assert policy._nearest(cases[:1], 9).tolist() == [[0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize("method", ["gdfs", "aaco"])
def test_a_rival_asks_for_a_test_that_is_often_unavailable_and_then_free(method):
    """The first feature settles the class for 25, if it can be had. The second is noise."""
    random, terms = np.random.default_rng(0), Terms.plain([25, 25], 100, 2)
    y = random.integers(2, size=1500)
    x = np.c_[np.where(random.random(1500) < 0.25, y, np.nan), random.normal(size=1500)]
    train, valid, test = (Rows(x, y)[start : start + 500] for start in (0, 500, 1000))
    policy = methods()[method].fit(
        Task(train, valid, terms, np.zeros(2, int)), {"steps": 200}, Run()
    )
    outcome = replay(policy, terms, test.x)
    assert (outcome.spent == 25 * ~np.isnan(test.x[:, 0])).all()


def test_gdfs_states_the_classes_shares_when_it_buys_nothing():
    terms = Terms.plain([1000] * 4, 200, 2)
    task = replace(task_of(lambda x: x[:, :2].min(1) > 0), terms=terms)
    outcome = replay(methods()["gdfs"].fit(task, {"steps": 20}, Run()), terms, task.valid.x)
    assert not outcome.bought.any()
    assert outcome.proba[:, 1] == pytest.approx(task.train.y.mean(), abs=0.005)
