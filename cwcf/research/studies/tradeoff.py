"""The poster's study of accuracy against spending, in which a mistake costs 1 / lambda.

A job covers one lambda, or all of them if the method can change its costs after training.
"""

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.data.rows import Dataset
from cwcf.data.split import Split
from cwcf.evidence.pages import behaviour
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, training_notes


def terms_at(dataset: Dataset, lambda_: float) -> Terms:
    """Returns the terms at which a mistake costs 1 / lambda.

    The unit is that of the poster's prices or, if the dataset has real prices, their mean.
    """
    features = len(dataset.features)
    if own := dataset.own_terms:
        mistake = (own.full_price / features or 1) / lambda_
        return own.scaled(mistake / own.mistake)
    prices = np.ones(features) if dataset.poster_prices is None else dataset.poster_prices
    return Terms.plain(prices, 1 / lambda_, len(dataset.classes))


def run_job(job: Job, split: Split, run: Run) -> Result:
    """Fits once, then gives the validation and test figures at each of the job's lambdas."""
    method, lowest = methods()[job.method], min(job.lambdas)
    fitted_at = (lowest * max(job.lambdas)) ** 0.5 if method.fit_at_middle else lowest
    terms = job.restrict(terms_at(split.dataset, fitted_at))
    planner = job.fit_planner(split, terms, run)
    result: Result = training_notes(run) | {
        "full_price": terms.full_price,
        "mistake": terms.mistake,
    }
    result |= {"test": [], "validation": [], "histograms": []}
    for lambda_ in job.lambdas:
        terms = job.restrict(terms_at(split.dataset, lambda_))
        solution = planner.solve(terms)
        policy = solution.policy
        if solution.method:
            result.setdefault("chosen", []).append([lambda_, solution.method])
        conditions = {
            "lambda": lambda_,
            "budget": job.budget,
            "variant": getattr(policy, "variant", None),
        }
        for part, rows in [("validation", split.valid[:20_000]), ("test", split.test)]:
            outcome = replay(policy, terms, rows.x)
            result[part] += figures(outcome.metrics(rows.y, terms, rows.weight), **conditions)
        result["histograms"].append([lambda_, behaviour.histogram(outcome)])
    return result
