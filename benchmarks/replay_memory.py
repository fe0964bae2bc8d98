"""The peak memory of the poster's agent on all of MNIST, at the poster's width and replay size."""

import resource
import sys

from cwcf.learners.training.device import isolated
from cwcf.learners.training.task import Run
from cwcf.research.agents import retrace
from cwcf.research.reinforcement.replay import play
from shared import PRESETS, load

if __name__ == "__main__":
    task, _ = load("mnist", poster_split=True)
    full = PRESETS["full"]
    settings = (
        full["settings"]["retrace*"]
        | full["by_dataset"]["mnist cifar cifar2"]["settings"]["retrace*"]
    )
    settings["batch"] = int(sys.argv[1]) if sys.argv[1:] else settings["batch"]
    with isolated(Run()):
        learner = retrace.Learner(task, retrace.Settings(**settings), Run())
        episodes = play(learner.environment, 100, learner.act)
        for _ in range(settings["replay"] // 100):
            learner.replay.add(episodes)
        learner.update()
    stored = sum(tensor.nbytes for tensor in learner.replay.tensors()) / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"A full replay takes {stored:.0f} MB; the peak, at a batch of {settings['batch']:,}, is"
        f" {peak:.2f} GB"
    )
