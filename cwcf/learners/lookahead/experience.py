"""The states that the agent itself visits, on synthetic rows and under varied terms."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from cwcf.learners.lookahead.lambda_returns import Move
from cwcf.learners.lookahead.networks import Networks
from cwcf.learners.lookahead.price_sampler import TermsBatch
from cwcf.learners.training.device import NEVER, any_of, draw

SyntheticRows = tuple[
    Tensor, Tensor, Tensor
]  # values, which of them are present, class probabilities
GIVEN = -1  # in place of a step: known for free from the start
# A user may have values in hand. So one episode in this many starts with some known for free: up to
# about so many, and at most half.
STARTS_WITH_VALUES, MOST_GIVEN = 20, 5
# For speed, play ends once only one episode in this many is left, or after this many states for
# each episode that the buffer can hold. Forecasts cover the rest.
STRAGGLERS, MOST_STATES = 200, 6


class Visits(NamedTuple):
    episodes: Tensor
    z: Tensor
    y: Tensor
    present: Tensor
    known: Tensor
    bought: Tensor
    own_prototypes: Tensor
    saved: Tensor  # (B, 1): the favourite purchase's lambda-return, or NaN


class Experience:
    """A buffer of played episodes. It is refilled in place, as CUDA graphs read its tensors."""

    def __init__(self, capacity: int, usual: TermsBatch) -> None:
        features, device = usual.prices.shape[1], usual.prices.device
        self.z = torch.zeros(capacity, features, device=device)
        self.y = torch.zeros(capacity, len(usual.costs), device=device)
        self.present = torch.zeros_like(self.z, dtype=torch.bool)
        self.known_from = torch.zeros_like(self.z, dtype=torch.int16)
        self.saved = torch.zeros(capacity, features + 1, device=device)
        self.lengths = torch.zeros(capacity, dtype=torch.long, device=device)
        self.own_prototypes = torch.zeros_like(self.lengths)
        self.cumulative = torch.zeros_like(self.lengths, dtype=torch.float64)
        self.terms = replace(
            usual, **{name: part.repeat(capacity, 1) for name, part in usual.by_row().items()}
        )

    @torch.no_grad()
    def refill(
        self, networks: Networks, rows: SyntheticRows, terms: TermsBatch, epsilon: float
    ) -> list[Move]:
        """Plays one epsilon-greedy episode on each row, stores them, and returns their moves."""
        z, present, y = rows
        count = len(y)
        self.z[:count], self.present[:count], self.y[:count] = rows
        for name, part in terms.by_row().items():
            self.terms.by_row()[name][:count] = part
        luck = torch.rand_like(z[:, :1]) - (1 - 1 / STARTS_WITH_VALUES)
        share = luck * STARTS_WITH_VALUES * min(0.5, MOST_GIVEN / z.shape[1])
        given = present & (torch.rand_like(z) < share)
        self.known_from[:count] = torch.where(given, GIVEN, NEVER)
        self.lengths.zero_()
        live, expanded = torch.arange(count, device=z.device), networks.expand(z)
        self.own_prototypes[:count] = networks.own_prototypes(expanded, present, y.argmax(1))
        played, moves = 0, []
        for step in range(z.shape[1] + 1):
            own_terms, known_from, there = terms[live], self.known_from[live], present[live]
            free = (
                there & (known_from > step) & (own_terms.quote(self._bought(known_from, step)) == 0)
            )
            known_from.masked_fill_(free, step)
            known, bought = known_from <= step, self._bought(known_from, step)
            legal = own_terms.for_sale(there, known, bought)
            plan = networks(
                expanded[live], known, bought, legal, own_terms, self.own_prototypes[live]
            )
            gain, favourite = plan.best(legal)
            wanders, lingers = torch.rand(2, len(live), 1, device=z.device) < epsilon
            feature = torch.where(wanders, any_of(legal)[:, None], favourite)
            goes = ((gain > 0) | lingers) & legal.any(1, keepdim=True)
            price = plan.quotes.gather(1, favourite)
            moves.append(Move(live, plan.risk, gain, price, goes & (feature == favourite)))
            chosen = torch.zeros_like(legal).scatter_(1, feature, goes)
            self.known_from[live] = known_from.masked_fill_(chosen, step + 1)
            self.lengths.index_fill_(0, live, step + 1)
            live = live[goes[:, 0]]
            played += len(live)
            if len(live) <= count // STRAGGLERS or played > MOST_STATES * len(self.y):
                break
        self.cumulative.copy_(self.lengths.cumsum(0))
        return moves

    def draw(self, count: int) -> Visits:
        episodes = draw(self.cumulative, count)
        share = torch.rand(count, device=episodes.device, dtype=torch.float64)
        steps = (share * self.lengths[episodes]).short()[:, None]
        z, y, present, known_from = (
            part.index_select(0, episodes)
            for part in (self.z, self.y, self.present, self.known_from)
        )
        known, bought = known_from <= steps, self._bought(known_from, steps)
        saved = self.saved[episodes[:, None], steps.long()]
        return Visits(episodes, z, y, present, known, bought, self.own_prototypes[episodes], saved)

    def last_masks(self, count: int) -> Tensor:
        """Returns a (count, F) mask of the features known at the end of `count` random episodes."""
        return self.known_from[draw(self.cumulative, count)] != NEVER

    @staticmethod
    def _bought(known_from: Tensor, step: Tensor | int) -> Tensor:
        return (known_from <= step) & (known_from != GIVEN)
