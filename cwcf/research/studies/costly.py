"""The study of the thesis's chapters 3 and 5: one agent at one set of prices and error costs.

They are the dataset's real ones if it has any, and otherwise the thesis's.
"""

from typing import TYPE_CHECKING, cast

from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.data.split import Split
from cwcf.evidence.pages import behaviour
from cwcf.learners.training.subsets import SubsetPolicy
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, metrics_on, training_notes
from cwcf.research.studies.policy_map import policy_map, second_purchases

if TYPE_CHECKING:
    from cwcf.research.reinforcement.q_policy import QPolicy


def run_job(job: Job, split: Split, run: Run, synthetic: bool) -> Result:
    """Fits, then gives the validation and test figures, and what was bought for the test rows."""
    dataset, test = split.dataset, split.test
    terms = job.restrict(dataset.terms)
    solution = job.fit_planner(split, terms, run).solve(terms)
    policy, result = solution.policy, training_notes(run)

    def scored(policy: Policy) -> Result:
        valid = replay(policy, terms, split.valid.x).metrics(
            split.valid.y, terms, split.valid.weight
        )
        tested = metrics_on(test, policy, terms, split)
        return {"test": figures(tested, budget=job.budget), "validation": figures(valid)}

    outcome = replay(policy, terms, test.x)
    levels = [dataset.levels.get(name) for name in dataset.features]
    raw = dataset.x[split.test_numbers]
    result |= scored(policy) | {
        "purchases": behaviour.purchases(outcome, dataset.features),
        "histogram": behaviour.histogram(outcome),
        "cases": behaviour.worked_cases(
            outcome, raw, test.y, dataset.features, levels, dataset.classes
        ),
    }
    if solution.method:
        result["chosen"] = solution.method
    if job.method in ("rfe_mlp", "rfe_mlp_unit"):  # the report chooses one size for all seeds
        assert isinstance(policy, SubsetPolicy)
        result["by_size"] = {
            str(len(subset.features)): scored(SubsetPolicy([subset])) for subset in policy.subsets
        }
    if synthetic:
        result["second_purchases"] = second_purchases(outcome, split)
        if hasattr(policy, "q_values"):
            result["map"] = policy_map(cast("QPolicy", policy), split, terms)
    return result
