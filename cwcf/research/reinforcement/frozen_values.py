"""A cache of the DQN's target-network Q-values, for the states that follow stored transitions."""

from collections.abc import Callable

import torch
from torch import Tensor

MOST_NUMBERS = 2**25


class FrozenValues:
    """A cache of the target network's Q-values, by stored step and next feature.

    It pays because a step is drawn some six times between two refreshes of that network.
    Nothing is kept on a GPU, which would stall on the look-up, or for a wide table.
    """

    def __init__(
        self,
        q_values: Callable[[Tensor], Tensor],
        episodes: int,
        features: int,
        actions: int,
        device: str,
    ) -> None:
        self.q_values = q_values
        self.shape = (
            episodes,
            features + 1,
            features,
        )  # an episode, its step, the feature bought next
        count = episodes * (features + 1) * features
        self.keeps = device == "cpu" and count * actions <= MOST_NUMBERS
        if self.keeps:
            self.values, self.is_held = (
                torch.empty(count, actions),
                torch.zeros(count, dtype=torch.bool),
            )

    def forget(self, episodes: Tensor | slice = slice(None)) -> None:
        if self.keeps:
            self.is_held.view(self.shape)[episodes] = False

    def of(self, states: Tensor, episodes: Tensor, steps: Tensor, features: Tensor) -> Tensor:
        """Returns the target network's Q-values of `states`, from the cache where it has them.

        Each state is what follows from buying its entry of `features` at a stored step. That
        feature, the step and its episode make the cache key.
        """
        if not self.keeps:
            return self.q_values(states)
        places = (episodes * self.shape[1] + steps) * self.shape[2] + features
        new = (~self.is_held[places]).nonzero()[:, 0]
        self.values.index_copy_(0, places[new], self.q_values(states.index_select(0, new)))
        self.is_held[places[new]] = True
        return self.values.index_select(0, places)
