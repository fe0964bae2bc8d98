"""Buy everything and ask a neural network: the reference line of both papers."""

from dataclasses import dataclass

from cwcf.classical.subsets import SubsetPolicy, everything
from cwcf.networks.subset_mlp import mlp_on
from cwcf.training.task import Run, Task

METHODS: dict[str, dict[str, object]] = {"all_features": {}}
ANY_TERMS = True


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...] = (128, 96)
    steps: int = 2000


def fit(task: Task, settings: Settings, run: Run) -> SubsetPolicy:
    subset = mlp_on(everything(task), task, settings.hidden, settings.steps, run)
    run.curve.clear()  # its losses are not total costs
    return SubsetPolicy([subset])
