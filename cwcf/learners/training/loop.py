"""The training loop of every network: rounds, validation, the best weights, checkpoints."""

import math
import time
from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from cwcf.learners.training import checkpoint
from cwcf.learners.training.task import Run


class Learner(Protocol):
    """What the training loop needs of a network's trainer."""

    @property
    def network(self) -> nn.Module:
        """The module whose weights `train` sets back to their best on validation rows."""

    def tensors(self) -> list[Tensor]:
        """Every tensor that training changes, which is what a checkpoint stores."""

    def advance(self, round_: int) -> int:
        """Train for one round; returns the number of updates made."""

    def validate(self) -> float:
        """The cost on validation rows. Lower is better."""


def train(
    learner: Learner,
    rounds: int,
    run: Run,
    patience: float = math.inf,
    tolerance: float | Callable[[], float] = 0,
) -> None:
    """Trains for `rounds`, or until `patience` of them bring no gain. Keeps the best weights.

    It validates after each round, records that in `run.curve`, and saves and resumes
    `run.checkpoint`. Since validation is noisy, later weights whose cost is within `tolerance` of
    the best are preferred to it. `tolerance` may be a function, which is called after each
    validation.
    """
    weights = list(learner.network.parameters())
    kept = [weight.detach().clone() for weight in weights]
    tensors = learner.tensors() + kept
    notes: dict[str, Any] = {"curve": []}
    if run.checkpoint and (stored := checkpoint.restore(run.checkpoint, tensors)):
        notes, run.resumed_seconds = stored, stored["curve"][-1][2]
        print(f"Resumed after round {len(notes['curve'])} of {rounds}.", flush=True)
    curve = run.curve = notes["curve"]
    saved = time.monotonic()

    while len(curve) < rounds and rounds_since_best(run) < patience:
        updates = learner.advance(len(curve)) + (curve[-1][0] if curve else 0)
        cost = learner.validate()
        if not math.isfinite(cost):
            raise FloatingPointError("training diverged: lower the method's `rate`")
        curve.append([updates, cost, run.seconds])
        allowed = tolerance() if callable(tolerance) else tolerance
        if cost <= min(point[1] for point in curve) + allowed:
            _copy(kept, weights)
        if run.checkpoint and time.monotonic() - saved >= run.checkpoint_seconds:
            checkpoint.save(run.checkpoint, tensors, notes)
            saved = time.monotonic()
        run.on_progress(len(curve) / rounds)

    _copy(weights, kept)


def rounds_since_best(run: Run) -> int:
    """How many rounds have passed since the lowest validation cost."""
    costs = [point[1] for point in run.curve]
    return len(costs) - 1 - costs.index(min(costs)) if costs else 0


def span(total: int, rounds: int, round_: int) -> range:
    """Divides `total` steps evenly among `rounds`, and returns those of the round `round_`."""
    return range(total * round_ // rounds, total * (round_ + 1) // rounds)


@torch.no_grad()
def _copy(into: Any, source: Any) -> None:
    for old, new in zip(into, source, strict=True):
        old.copy_(new)
