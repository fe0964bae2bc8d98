"""Chapters 3 and 5: one agent at the dataset's own terms, or else the thesis's."""

from cwcf.data.split import Split
from cwcf.problem.capabilities import Selects
from cwcf.problem.evaluator import replay
from cwcf.studies import behaviour
from cwcf.studies.job import Job, Result, figures, training_notes
from cwcf.studies.policy_map import policy_map, second_purchases
from cwcf.training.task import Run


def run_job(job: Job, split: Split, run: Run, synthetic: bool) -> Result:
    """Fits, then gives the validation and test figures, and what was bought for the test rows."""
    dataset, test = split.dataset, split.test
    terms = job.restrict(dataset.terms)
    policy = job.fit_agent(split, terms, run)
    result = training_notes(run)
    valid = replay(policy, terms, split.valid.x).metrics(split.valid.y, terms)
    outcome = replay(policy, terms, test.x)
    metrics = outcome.metrics(test.y, terms)
    if dataset.own_terms is None:
        metrics["return"] = 100 - metrics["total_cost"]
    levels = [dataset.levels.get(name) for name in dataset.features]
    raw = dataset.x[split.test_numbers]
    result |= {
        "test": figures(metrics, budget=job.budget),
        "validation": figures(valid),
        "purchases": behaviour.purchases(outcome, dataset.features),
        "histogram": behaviour.histogram(outcome),
        "cases": behaviour.worked_cases(
            outcome, raw, test.y, dataset.features, levels, dataset.classes
        ),
    }
    if isinstance(policy, Selects):
        result["chosen"] = policy.selected()[0]
    if synthetic:
        result["second_purchases"] = second_purchases(outcome, split)
        if hasattr(policy, "q_values"):
            result["map"] = policy_map(policy, split, terms)
    return result
