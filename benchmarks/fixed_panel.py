"""The evidence's rival "best fixed panel" beside `greedy_subset`, on Pen Digits' test rows."""

import warnings

import numpy as np

import cwcf
from cwcf.core.evaluator import replay
from cwcf.evidence.rivals import PANEL, rival_outcomes
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from shared import SEED, load

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    task, test = load("pendigits")
    terms, past = task.terms, task.train.joined(task.valid)
    estimator = cwcf.CostAwareClassifier(terms.prices, terms.error_costs, method="panel")
    model = estimator.fit(past.x, past.y).model_
    greedy = methods()["greedy_subset"].fit(task, {}, Run(SEED))
    for name, outcome in [
        (PANEL, rival_outcomes(model, past, test.x, None, model.planner)[PANEL]),
        ("greedy_subset", replay(greedy, terms, test.x)),
    ]:
        costs = outcome.total_costs(test.y, terms)
        print(f"{name}: total cost {costs.mean():.1f} ± {costs.std() / np.sqrt(len(costs)):.1f}")
