"""The DQN's shortcuts against the plain way of computing the same thing."""

import copy

import pytest
import torch

from cwcf.core.terms import Terms
from cwcf.learners.training.device import isolated
from cwcf.learners.training.optimiser import Optimiser
from cwcf.learners.training.task import Run
from cwcf.research.agents import dqn
from cwcf.research.networks.bare_q_network import BareQNetwork
from cwcf.research.networks.feed_forward import QNetwork
from cwcf.research.reinforcement import frozen_values
from toys import second_of_three, task_of

TASK, _ = task_of(second_of_three, Terms.plain([8, 8, 8], 100, 2), rows=100)


@pytest.mark.parametrize("hidden", [(12,), (7, 12), (5, 7, 12)])
def test_written_out_steps_equal_autograds_while_dead_units_are_skipped(hidden):
    torch.manual_seed(0)
    plain = QNetwork(4, hidden, 6, dueling=True)
    with torch.no_grad():
        plain.layers[-3].bias.copy_(torch.tensor([-99.0, 2, 2] * 4))  # every third never fires
    own = copy.deepcopy(plain)
    bare, optimisers = BareQNetwork(own), [Optimiser(plain), Optimiser(own)]
    states, live = torch.randn(50, 4), optimisers[1]
    for each in optimisers:
        each.rate.fill_(0.01)
    for step in range(6):
        if step == 3:  # by now Adam has moments, which must move with their units
            bare.skip_dead_units(states, [optimisers[1].means, optimisers[1].squares])
            live = optimisers[1].cut_to(bare.gradients)
            assert len(bare.gradients[-3]) == 8
        wanted, counted = torch.randn(50, 6), torch.rand(50, 6) < 0.5
        optimisers[0].step(((plain(states) - wanted) * counted).square().mean())
        bare.squared_error_gradients(states, wanted, counted)
        live.descend(bare.gradients)
    for found in (own(states), bare.q_values(states)):
        torch.testing.assert_close(found, plain(states), atol=1e-5, rtol=0)
    assert torch.equal(bare.advantages(states).argmax(1), plain(states).argmax(1))


def trained(settings, **run):
    return dqn.fit(TASK, settings, Run(**run)).network


def test_kept_target_values_change_nothing(monkeypatch):
    # Within one round the target is refreshed, and the replay overwritten, several times.
    settings = dqn.Settings(episodes=60, replay=8, target_refreshes=3, rounds=1, hidden=(16, 16))
    weights = []
    for most, keeps in [(frozen_values.MOST_NUMBERS, True), (0, False)]:
        monkeypatch.setattr(frozen_values, "MOST_NUMBERS", most)
        with isolated(Run()):
            assert dqn.Learner(TASK, settings, Run()).frozen_values.keeps == keeps
        weights.append(list(trained(settings).parameters()))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


def test_a_wide_network_resumes_to_exactly_the_unbroken_result(tmp_path):
    def interrupt(share):
        if share >= 0.5:
            raise KeyboardInterrupt

    settings = dqn.Settings(
        episodes=40, target_refreshes=3, rounds=4, hidden=(8, dqn.WORTH_SKIPPING)
    )
    checkpoint, moments = tmp_path / "checkpoint.npz", []
    with pytest.raises(KeyboardInterrupt):
        trained(settings, checkpoint=checkpoint, checkpoint_seconds=0, on_progress=interrupt)
    for path in (checkpoint, None):
        with isolated(run := Run(checkpoint=path)):
            dqn.train(learner := dqn.Learner(TASK, settings, run), 4, run)
        moments.append(learner.optimiser.squares)
    assert len(learner.online.gradients[-3]) < dqn.WORTH_SKIPPING
    assert all(map(torch.equal, *moments))
