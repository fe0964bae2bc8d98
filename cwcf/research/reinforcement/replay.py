"""Plays episodes in batches, and keeps them in a replay memory.

To save memory, an episode is stored as a row's index and its actions. States are rebuilt from
those.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from cwcf.learners.training.device import NEVER, draw
from cwcf.research.reinforcement.environment import Environment

# Given rows, their masks of asked features and the step, it returns each row's action and the
# probability of choosing it.
Actor = Callable[[Tensor, Tensor, int], tuple[Tensor, Tensor | float]]


class Episodes(NamedTuple):
    rows: Tensor  # (E,)
    lengths: Tensor  # (E,): the number of actions, the answer included
    actions: Tensor  # (E, F + 1)
    chances: Tensor  # (E, F + 1): the probability with which each action was taken
    asked_at: Tensor  # (E, F): the step at which each feature was asked for

    @staticmethod
    def empty(count: int, features: int, device: str) -> "Episodes":
        return Episodes(
            torch.zeros(count, dtype=torch.long, device=device),
            torch.zeros(count, dtype=torch.long, device=device),
            torch.zeros(count, features + 1, dtype=torch.int16, device=device),
            torch.ones(count, features + 1, dtype=torch.float16, device=device),
            torch.full((count, features), NEVER, dtype=torch.int16, device=device),
        )


class Steps(NamedTuple):
    """A batch of transitions: the row, what it had asked for, the action and its probability."""

    rows: Tensor  # (T,)
    asked: Tensor  # (T, F)
    actions: Tensor  # (T,)
    chances: Tensor  # (T,)


@torch.no_grad()
def play(environment: Environment, count: int, act: Actor) -> Episodes:
    """Plays `count` episodes on random training rows, all at once, and returns them.

    `act` gives each row's action and its probability. It must choose an answer after at most F
    purchases.
    """
    episodes = Episodes.empty(count, environment.features, environment.device)
    episodes.rows.copy_(environment.draw_rows(count))
    live = torch.arange(count, device=environment.device)
    for step in range(environment.features + 1):
        asked_at = episodes.asked_at[live]
        asked = asked_at < step
        actions, chances = act(episodes.rows[live], asked, step)
        episodes.actions[live, step] = actions.short()
        if isinstance(chances, Tensor):
            episodes.chances[live, step] = chances.half()
        episodes.asked_at[live] = asked_at.masked_fill_(
            environment.after(asked, actions) & ~asked, step
        )
        episodes.lengths.index_fill_(0, live, step + 1)
        live = live[actions < environment.features]
        if not len(live):
            break
    return episodes


class Replay:
    """The latest `capacity` episodes, from which transitions are drawn."""

    def __init__(self, capacity: int, environment: Environment) -> None:
        self.store = Episodes.empty(capacity, environment.features, environment.device)
        self.added = torch.zeros((), dtype=torch.long, device=environment.device)
        self.cumulative_length = torch.zeros(
            capacity, dtype=torch.float64, device=environment.device
        )

    def tensors(self) -> list[Tensor]:
        return [*self.store, self.added, self.cumulative_length]

    def add(self, episodes: Episodes) -> Tensor:
        """Stores the episodes, over the oldest once the memory is full. Returns their slots."""
        capacity = len(self.store.rows)
        count = min(len(episodes.rows), capacity)
        slots = (self.added + torch.arange(count, device=self.added.device)) % capacity
        for stored, new in zip(self.store, episodes, strict=True):
            stored[slots] = new[:count]
        self.added += count
        self.cumulative_length.copy_(self.store.lengths.cumsum(0))
        return slots

    def draw_episodes(self, count: int) -> Tensor:
        stored = self.added.clamp(max=len(self.store.rows))
        return (torch.rand(count, device=stored.device, dtype=torch.float64) * stored).long()

    def draw_steps(self, count: int) -> tuple[Tensor, Tensor]:
        """The slots and step numbers of `count` transitions, drawn uniformly from all stored."""
        episodes = draw(self.cumulative_length, count)
        share = torch.rand(count, device=episodes.device, dtype=torch.float64)
        return episodes, (share * self.store.lengths[episodes]).long()

    def single_steps(self, count: int) -> Steps:
        return self.steps_at(*self.draw_steps(count))

    def stretches(self, count: int, longest: int) -> tuple[Steps, Tensor]:
        """Draws `count` transitions as runs of consecutive steps of random episodes, for Retrace.

        The runs are laid end to end. An episode of more than `longest` steps is cut into pieces
        that overlap by one step, and one piece is taken at random. Also returns a mask of the steps
        at which a piece ends before its episode does.
        """
        episodes = self.draw_episodes(count)
        lengths = self.store.lengths[episodes]
        pieces = ((lengths - 2) // (longest - 1) + 1).clamp(min=1)
        starts = (longest - 1) * (torch.rand_like(lengths, dtype=torch.float64) * pieces).long()
        sizes = (lengths - starts).clamp(max=longest)
        ends, places = sizes.cumsum(0), torch.arange(count, device=episodes.device)
        which = torch.searchsorted(ends, places, right=True)
        steps = places + (starts + sizes - ends)[which]
        cut = (places + 1 == ends[which]) & (steps + 1 < lengths[which])
        return self.steps_at(episodes[which], steps), cut

    def steps_at(self, episodes: Tensor, steps: Tensor) -> Steps:
        store = self.store
        asked = store.asked_at[episodes] < steps[:, None].short()
        actions, chances = store.actions[episodes, steps], store.chances[episodes, steps]
        return Steps(store.rows[episodes], asked, actions.long(), chances.float())
