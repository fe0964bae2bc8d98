"""How much of each training step is arithmetic."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from cwcf.core.rows import Rows
from cwcf.learners.training.device import isolated
from cwcf.learners.training.supervised import Batches, Supervised
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents import dqn, retrace, transformer_dqn
from cwcf.research.networks import transformer_classifier as classifier
from shared import PRESETS, ROOT, compare, load


class Products(TorchDispatchMode):
    """Notes every matrix product of some work, to repeat them with nothing around them."""

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__()
        self.factors: list[tuple[torch.Tensor, ...]] = []
        self.alike: dict[Any, tuple[torch.Tensor, ...]] = {}
        with self:
            work()

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function.overloadpacket in (torch.ops.aten.mm, torch.ops.aten.addmm):
            # Products of one shape share their operands, which then stay in the cache.
            key = tuple((matrix.shape, matrix.stride()) for matrix in args[-2:])
            self.factors.append(
                self.alike.setdefault(key, tuple(matrix.detach() for matrix in args[-2:]))
            )
        return function(*args, **(kwargs or {}))

    def __call__(self) -> None:
        for left, right in self.factors:
            torch.mm(left, right)


def against_products(title: str, learner: Any, count: int, *together: int) -> None:
    def updates() -> None:
        for _ in range(count):
            learner.update(*together)

    learner.advance(0)
    compare(f"{title}, over its bare matrix products", updates, Products(updates))


def batched_seeds(task: Task, seeds: int = 5, updates: int = 96) -> None:
    """Only the passes and Adam's step of a stacked model: no episodes, batches or targets."""
    settings = dqn.Settings(episodes=1000, hidden=(400, 300), update="single")
    learners = [dqn.Learner(task, settings, Run()) for _ in range(seeds)]
    for learner in learners:
        learner.advance(0)
    weights, _ = torch.func.stack_module_state([learner.network.values for learner in learners])
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    forward = torch.vmap(partial(torch.func.functional_call, learners[0].network.values))
    states = torch.rand(seeds, settings.batch, task.features)

    def stacked() -> None:
        for _ in range(updates):
            optimiser.zero_grad()
            forward(weights, states).square().mean().backward()
            optimiser.step()

    def apart() -> None:
        for learner in learners * (updates // 12):
            learner.update(12)

    compare(f"The bare update of {seeds} stacked seeds, over their whole updates", stacked, apart)


def whole_transformer_step(task: Task) -> None:
    learner = transformer_dqn.Learner(task, transformer_dqn.Settings(steps=250, rounds=1), Run())
    network, rows = learner.network, learner.rows[:64]
    orders = learner.orders[:64].long()

    def bare() -> None:
        for step in range(250):
            summary = learner.summarise(network, rows, orders[:, : step % (task.features + 1)])
            loss = network.answer_head(summary).sum() + network.measurement_head(summary).sum()
            torch.autograd.grad(loss, learner.optimiser.weights, allow_unused=True)

    compare(
        "A whole transformer_dqn step, over forward and backward",
        partial(learner.advance, 0),
        bare,
        3,
    )


def trimming() -> None:
    rows = Rows(torch.rand(6400, 50).numpy(), torch.randint(2, (6400,)).numpy())
    network = classifier.Network(classifier.Encoder(50, classifier.TransformerSettings()), 2)

    def epoch(holes: str) -> Callable[[], Any]:
        training = classifier.Training(network, Batches(rows.x, rows, 64, "cpu"), holes)
        learner = Supervised(
            network, training.batch, lambda: 0, 2000, 1e-3, prepare=training.prepare
        )
        return partial(learner.advance, 0)  # 100 batches of 64

    compare(
        "An epoch with masking, over one with trimming, 50 features",
        epoch("epoch"),
        epoch("batch"),
        3,
    )


def restart_as_a_job() -> None:
    """With the allocator set as in the pipeline; it reads its variables only at the start."""
    sys.path.append(str(ROOT / "workflow_scripts"))
    from planning.machine import KEEP_FREED_MEMORY

    if not KEEP_FREED_MEMORY.keys() <= os.environ.keys():
        os.execve(sys.executable, sys.orig_argv, KEEP_FREED_MEMORY | os.environ)


if __name__ == "__main__":
    restart_as_a_job()
    pendigits, _ = load("pendigits")
    poster = PRESETS["full"]["settings"]["retrace*"] | {"batch": 5000, "window": 20}
    with isolated(Run()):
        settings = dqn.Settings(episodes=1000, hidden=(400, 300))
        against_products(
            "An all-action update at the thesis's size",
            dqn.Learner(pendigits, settings, Run()),
            8,
            12,
        )
        against_products(
            "A Retrace update of 5,000 transitions",
            retrace.Learner(pendigits, retrace.Settings(**poster), Run()),
            10,
        )
        batched_seeds(pendigits)
        whole_transformer_step(pendigits)
        trimming()
