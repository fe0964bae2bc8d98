"""Hard budgets: accuracy when no row may have more than so many features."""

from dataclasses import replace

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.planner import Planner
from cwcf.core.terms import Terms
from cwcf.data.split import Split
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, restarted, training_notes

BUDGETS = (1, 2, 3, 5, 10)
MISTAKE = 1000  # against a price of 1, so that the cap limits buying and the price hardly does


def run_job(job: Job, split: Split, run: Run) -> Result:
    """Returns accuracy and features bought at each budget, on validation and test rows.

    A method that can change its budget after training is fitted once, and any other at each budget.
    """
    method, dataset = methods()[job.method], split.dataset
    prices = np.ones(len(dataset.features))
    plain = job.restrict(Terms.plain(prices, MISTAKE, len(dataset.classes)))

    def fit(budget: int) -> Planner:
        terms = replace(plain, budget=budget)
        return job.fit_planner(split, terms, restarted(run, f"budget{budget}"))

    one_budget = BUDGETS[len(BUDGETS) // 2 if method.fit_at_middle else -1]
    shared = fit(one_budget) if method.any_terms else None
    result: Result = training_notes(run) | {"test": [], "validation": []}
    for budget in BUDGETS:
        terms = replace(plain, budget=budget)
        if shared is None:
            started, policy = run.seconds, fit(budget).plan(terms)
            result["fit_seconds"] += run.seconds - started
        else:
            policy = shared.plan(terms)
        for part, rows in [("validation", split.valid[:20_000]), ("test", split.test)]:
            metrics = replay(policy, terms, rows.x).metrics(rows.y, terms, rows.weight)
            result[part] += figures(
                {key: metrics[key] for key in ("accuracy", "features")}, budget=budget
            )
    return result
