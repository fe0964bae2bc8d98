import numpy as np
import pytest
import torch

from cwcf.core.terms import Terms
from cwcf.learners.training.scaling import z_scaler
from cwcf.research.reinforcement.environment import Environment
from cwcf.research.reinforcement.replay import Replay, play
from toys import task_of

FEATURES = 9


@pytest.mark.parametrize(
    ("longest", "expected"),
    [(10, {tuple(range(10))}), (5, {(0, 1, 2, 3, 4), (4, 5, 6, 7, 8), (8, 9)})],
)
def test_pieces_of_a_long_episode_teach_each_step_once(longest, expected):
    def make(random, rows):
        return random.normal(size=(rows, FEATURES)), np.arange(rows) % 2

    task, _ = task_of(make, Terms.plain(np.ones(FEATURES), 100, 2), rows=20)
    environment = Environment(task, z_scaler(task.train.x), "cpu")
    torch.manual_seed(0)
    replay = Replay(5, environment)
    # Step k buys feature k, and step 9 answers.
    replay.add(play(environment, 5, lambda rows, asked, step: (torch.full_like(rows, step), 1.0)))
    steps, cut = replay.stretches(300, longest)
    assert torch.equal(steps.asked.sum(1), steps.actions)
    ends = (cut | (steps.actions == FEATURES)).nonzero()[:, 0] + 1
    assert {tuple(each.tolist()) for each in steps.actions.tensor_split(ends)[:-1]} == expected
    assert not cut[steps.actions == FEATURES].any()
