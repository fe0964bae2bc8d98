"""What a method is given to learn from (`Task`), and how it is run (`Run`). No test rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms

VALIDATION_ROWS = 4000  # enough to rank checkpoints
# A cap on the work of one validation (rows times steps times features), and the rows on which the
# number of steps is first measured.
VALIDATION_CELLS, PILOT_ROWS = 30_000_000, 16


@dataclass(frozen=True)
class Task:
    train: Rows
    valid: Rows
    terms: Terms
    categories: Array  # (F,): a feature's number of levels; 0 for a number
    # (F,): the features whose blanks mean that nobody ordered the test. In use, it could be bought.
    unmeasured: Array | bool = False
    final_panel: Array | None = None  # (F,): what any final model of the user's reads
    race: Any = None  # within `auto`, for a `taught` method: its shared rows, and the rivals so far

    @property
    def features(self) -> int:
        return len(self.terms.prices)

    @property
    def classes(self) -> int:
        return self.terms.loss.classes

    @cached_property
    def prior(self) -> Array:
        """(C,): the classes' shares in training, or a score's encoded mean and variance."""
        return self.terms.loss.prior(self.train)

    @cached_property
    def learnable(self) -> Array:
        """(F,): the features with at least one training value. The others are never bought."""
        return self.train.measured

    @cached_property
    def validation_sample(self) -> Rows:
        """The validation rows that are scored again and again during training."""
        return self.valid.at_most(min(VALIDATION_ROWS, 10**6 // self.features), self.classes)

    def validation_cost(self, policy: Policy) -> float:
        """Returns the policy's mean total cost on a sample of the validation rows."""
        rows, outcome = self.validated(policy)
        return outcome.metrics(rows.truth, self.terms, rows.weight)["total_cost"]

    def validated(self, policy: Policy) -> tuple[Rows, Outcome]:
        """Returns a sample of the validation rows, and what the policy does on them."""
        rows = self.validation_sample
        # Half trained on a wide table, an agent may buy hundreds of features a row. It is then
        # judged on fewer rows, or validation would take longer than training.
        if len(rows) * self.features**2 > VALIDATION_CELLS:
            steps = replay(policy, self.terms, rows.x[:PILOT_ROWS]).step.max(1).mean() + 2
            rows = rows.at_most(
                max(PILOT_ROWS, int(VALIDATION_CELLS / steps / self.features)), self.classes
            )
        return rows, replay(policy, self.terms, rows.x)


@dataclass
class Run:
    """How one fit is run (seed, device, checkpoint, callbacks), and its learning curve so far."""

    seed: int = 0
    device: str = "cpu"
    checkpoint: Path | None = None
    checkpoint_seconds: float = 60
    on_progress: Callable[[float], object] = lambda share: None
    on_stage: Callable[[str], object] = lambda text: None  # told what is being done now
    curve: list[list[float]] = field(default_factory=list)  # updates, validation cost, CPU seconds
    threads: int = 1  # how many a method may use, if that does not change its result
    resumed_seconds: float = 0  # CPU seconds spent before the checkpoint that was resumed
    started: float = field(default_factory=time.process_time)

    @property
    def seconds(self) -> float:
        return self.resumed_seconds + time.process_time() - self.started
