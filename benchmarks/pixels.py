"""The poster's agent on more and more of MNIST: `python pixels.py SIDE [SETTING=VALUE ...]`.

It may buy the pixels of a SIDE x SIDE grid, at lambda = 0.004. After each window of training, a
line gives its objective on validation rows, and how far its own value of a new row overrates that.
"""

import sys
from dataclasses import replace

import numpy as np
import torch
import yaml

from cwcf.core.evaluator import replay
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.training.device import isolated
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents.retrace import ROUNDS_A_WINDOW, Learner, Settings
from shared import SEED, load

LAMBDA, IMAGE_SIDE, VALIDATION_ROWS = 0.004, 28, 500
SETTINGS = Settings(
    width=128, window=1000, windows=6, batch=1024, stretch=64, fresh=256, replay=10_000, rate=3e-4,
    pretrain=True, pretraining_rate=2e-3, pretraining_steps=2000, target_share=0.01,
    level_start=False, shared_scale=True,
)  # fmt: skip


def on_grid(task: Task, side: int) -> Task:
    """`task` with only the pixels of an even grid."""
    lines = ((np.arange(side) + 0.5) * IMAGE_SIDE / side).astype(int)
    pixels = (IMAGE_SIDE * lines[:, None] + lines).ravel()
    train, valid = (Rows(rows.x[:, pixels], rows.y) for rows in (task.train, task.valid))
    terms = Terms.plain(np.ones(len(pixels)), 1 / LAMBDA, task.classes)
    return Task(train, valid, terms, task.categories[pixels])


def progress(learner: Learner) -> str:
    task, rows = learner.task, learner.task.valid[:VALIDATION_ROWS]
    found = replay(learner.policy, task.terms, rows.x).metrics(rows.y, task.terms, rows.weight)
    objective, nothing = found["accuracy"] - LAMBDA * found["spent"], torch.zeros(1, task.features)
    expected = 1 + learner.network(nothing, nothing.bool()).max().item()  # a right answer earns 0
    return (
        f"objective {objective:.3f}, accuracy {found['accuracy']:.3f},"
        f" {found['spent']:.0f} pixels, overrated by {expected - objective:.2f}"
    )


if __name__ == "__main__":
    side, *changes = sys.argv[1:]
    pairs = (change.split("=") for change in changes)
    settings = replace(SETTINGS, **{key: yaml.safe_load(value) for key, value in pairs})
    task, run = on_grid(load("mnist", poster_split=True)[0], int(side)), Run(SEED)
    with isolated(run):
        learner, updates = Learner(task, settings, run), 0
        for round_ in range(settings.windows * ROUNDS_A_WINDOW):
            updates += learner.advance(round_)
            if (round_ + 1) % ROUNDS_A_WINDOW == 0:
                print(f"{updates} updates, {run.seconds:.0f} s: {progress(learner)}", flush=True)
