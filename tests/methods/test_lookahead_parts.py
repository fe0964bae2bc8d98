"""Lookahead's returns and centred inputs, against hand calculations."""

import numpy as np
import pytest
import torch

from cwcf.agents.lookahead.centring import CentredExpansion
from cwcf.agents.lookahead.lambda_returns import Move, lambda_returns
from cwcf.networks.masked_network import Expansion, MaskedNetwork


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
