"""What each purchase of a played episode went on to save: a lambda-return.

Targets that look one step ahead correct themselves one step at a time. Where an episode is long,
and a price is tiny beside the risk, early optimism would outlive the training.
"""

from typing import NamedTuple

import torch
from torch import Tensor

LAMBDA = 0.9  # the weight of what followed, against the value network's forecast of it


class Move(NamedTuple):
    """One step of the episodes that were still going."""

    episodes: Tensor  # (n,)
    risk: Tensor  # (n, 1), like the rest
    gain: Tensor  # forecast for the favourite purchase, net of its price
    price: Tensor
    as_planned: Tensor  # the favourite was bought


def lambda_returns(moves: list[Move], saved: Tensor, trust: float, onward: bool) -> None:
    """Fills `saved` (episodes, steps) with each purchase's lambda-return, from the `moves`.

    The return is the purchase's fall in risk times `trust`, plus, if `onward`, the gain from the
    purchases after it. It is NaN where the episode stopped, explored another purchase, or was cut
    short.
    """
    risk_after, gain_after = saved.new_full((2, len(saved), 1), torch.nan)
    for step, move in reversed(list(enumerate(moves))):
        rows = move.episodes
        worth = trust * (move.risk - risk_after[rows]) + onward * gain_after[rows]
        worth = worth.where(move.as_planned, torch.nan)
        saved[rows, step] = worth[:, 0]
        gain = move.gain.where(worth.isnan(), move.gain.lerp(worth - move.price, LAMBDA))
        risk_after[rows], gain_after[rows] = move.risk, gain * (move.gain > 0)
