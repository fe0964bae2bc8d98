"""What the pipeline asks of one training job."""

from dataclasses import dataclass, replace
from typing import Any

from cwcf.core.evaluator import Outcome, replay
from cwcf.core.planner import Planner
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.data.split import Split
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run, Task
from cwcf.research.records import Settings

Result = dict[str, Any]  # the part of a RunRecord that a study fills in


@dataclass(frozen=True)
class Job:
    """A method with its settings, the lambdas to test it at, and a cap on each row's spending.

    Lambda is the poster's trade-off weight: a mistake costs 1 / lambda.
    """

    method: str
    settings: Settings
    lambdas: list[float]
    budget: float | None

    def restrict(self, terms: Terms) -> Terms:
        """`terms` with this job's budget, and with repeated purchases if its method allows them."""
        repeats = self.settings.get("repeats", False)
        return replace(
            terms, budget=terms.budget if self.budget is None else self.budget, repeats=repeats
        )

    def fit_planner(self, split: Split, terms: Terms, run: Run) -> Planner:
        return methods()[self.method].learn(task_of(split, terms), self.settings, run)


def task_of(split: Split, terms: Terms) -> Task:
    return Task(split.train, split.valid, terms, split.dataset.categories)


def figures(metrics: dict[str, float], **conditions: object) -> list[dict[str, object]]:
    """One row of runs.csv for each metric. The report adds study, dataset, method and seed."""
    return [{"metric": name, "value": value} | conditions for name, value in metrics.items()]


def metrics_on(rows: Rows, policy: Policy, terms: Terms, split: Split) -> dict[str, float]:
    return metrics_of(replay(policy, terms, rows.x), rows, terms, split)


def metrics_of(outcome: Outcome, rows: Rows, terms: Terms, split: Split) -> dict[str, float]:
    """Returns the outcome's metrics, plus the thesis's return unless the dataset has real prices.

    The return is 100 minus the total cost.
    """
    metrics = outcome.metrics(rows.y, terms, rows.weight)
    if split.dataset.own_terms is None:
        metrics["return"] = 100 - metrics["total_cost"]
    return metrics


def restarted(run: Run, name: str) -> Run:
    """Readies `run` for another fit of the same job, with a checkpoint of that name."""
    run.curve = []
    run.checkpoint = run.checkpoint and run.checkpoint.with_stem(name)
    return run


def training_notes(run: Run) -> Result:
    """The fit's time and its validation curve."""
    return {"fit_seconds": run.seconds, "curve": run.curve}
