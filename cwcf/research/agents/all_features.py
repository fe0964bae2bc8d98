"""Buy everything and ask a neural network: the reference line of both papers."""

from cwcf.learners.training.subsets import SubsetPolicy, everything
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.reference import AllFeaturesSettings as Settings
from cwcf.research.networks.subset_mlp import mlp_on


def fit(task: Task, settings: Settings, run: Run) -> SubsetPolicy:
    """Trains one MLP on all features or, under a budget, on the cheapest that fit within it."""
    subset = mlp_on(everything(task), task, settings.hidden, settings.steps, run)
    run.curve.clear()  # its losses are not total costs
    return SubsetPolicy([subset])
