"""Lookahead's returns and centred inputs, against hand calculations."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from cwcf.core.ledger import Ledger
from cwcf.core.terms import Terms
from cwcf.learners.lookahead.centring import CentredExpansion
from cwcf.learners.lookahead.checkpoints import Tolerance
from cwcf.learners.lookahead.lambda_returns import Move, lambda_returns
from cwcf.learners.lookahead.recipe import Learner, recipe_for
from cwcf.learners.lookahead.settings import LookaheadSettings
from cwcf.learners.networks.trainable import Expansion, MaskedNetwork
from cwcf.learners.training.task import Run
from toys import signs, task_of


def move(episodes, risk, gain, as_planned):
    risk, gain, as_planned = (torch.tensor(each)[:, None] for each in (risk, gain, as_planned))
    return Move(torch.tensor(episodes), risk, gain, torch.full_like(risk, 0.1), as_planned)


def saved_by(trust=1.0, onward=True):
    """Episode 0 buys twice as planned; 1 strays at its second step; 2 stops at once."""
    moves = [
        move([0, 1, 2], [1.0, 1.0, 1.0], [0.5, 0.5, -0.1], [True, True, False]),
        move([0, 1], [0.8, 0.6], [0.3, 0.2], [True, False]),
        move([0, 1], [0.1, 0.5], [-0.05, -0.05], [False, False]),
    ]
    lambda_returns(moves, saved := torch.zeros(3, 3), trust, onward)
    return saved.numpy()


def test_a_lambda_return_blends_what_followed_with_its_forecast():
    first = 0.2 + 0.1 * 0.3 + 0.9 * (0.7 - 0.1)
    expected = [[first, 0.7, np.nan], [0.4 + 0.2, np.nan, np.nan], [np.nan, 0, 0]]
    np.testing.assert_allclose(saved_by(), expected, atol=1e-6)


def test_a_myopic_and_doubting_agent_counts_a_share_of_one_fall_in_risk():
    assert saved_by(trust=0.5, onward=False)[0, :2] == pytest.approx([0.1, 0.35])


def test_centres_fold_into_the_weights_without_changing_an_output():
    torch.manual_seed(0)
    categories = [0, 3, 0]
    expand = CentredExpansion(categories, 4)
    network = MaskedNetwork(3, expand.size, 8, 2, 2)
    z, known = torch.rand(50, 3) * 3, torch.rand(50, 3) < 0.6
    expand.centre_on(z, known)
    assert (expand(z) * known[..., None])[..., 1:].sum(0).abs().max() < 1e-4
    before = network(expand(z), known)
    expand.fold_into(network)
    torch.testing.assert_close(network(Expansion(categories, 4)(z), known), before)


@pytest.mark.parametrize("features", [6, 120])
def test_numpy_computes_the_worths_that_torch_was_trained_to_give(features):
    random = np.random.default_rng(0)
    members = (np.arange(features) < 3)[:, None] * 1.0
    terms = Terms.plain(random.uniform(1, 5, features), 200, 2, budget=40)
    terms = replace(terms, members=members, fees=np.array([4.0]))
    task, test = task_of(lambda random, rows: second_of(random, rows, features), terms, rows=300)
    learner = Learner(task, recipe_for(task, LookaheadSettings(0.01)), None, Run())
    learner.advance(0)
    policy, known = learner.policy(), random.random((50, features)) < 2 / features
    state = replace(Ledger(terms, np.where(known, test.x[:50], np.nan)).state, bought=known)
    legal = state.for_sale(terms)
    z = torch.tensor(policy.scaler(state.values), dtype=torch.float32).nan_to_num()
    masks = map(torch.tensor, (known, known, legal))
    with torch.no_grad():
        plan = learner.network(learner.network.expand(z), *masks, learner.usual[[0] * 50])
    expected = plan.worth.numpy() * terms.at_stake(policy.prior)
    assert expected[legal].std() > 1
    assert policy.worth(state, terms)[legal] == pytest.approx(expected[legal], abs=0.01)


def second_of(random, rows, features):
    x, bits = signs(random, rows, features)
    return x, bits[:, 1]


def test_a_later_checkpoint_is_forgiven_other_answers_but_not_idle_spending():
    errors, weights = np.tile([0.0, 0, 0, 100], 100), np.ones(400)
    tolerance = Tolerance(blind_cost=100, rows=400)
    tolerance.note(25, errors, weights)
    tolerance.note(26, errors + 1, weights)
    assert tolerance() == pytest.approx(0)
    tolerance.note(26, np.roll(errors, 1) + 1, weights)
    assert tolerance() == pytest.approx(0.4 * 100 / 20)
