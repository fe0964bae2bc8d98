"""Which delayed features lookahead orders together. Its networks plan one purchase at a time."""

from dataclasses import replace

import numpy as np

from cwcf.policies.lookahead import LookaheadPolicy
from cwcf.problem.evaluator import replay
from cwcf.problem.terms import Terms
from cwcf.search.trial import Trial

ROWS, MOST_COMPANIONS = 2000, 12


def with_best_companions(policy: LookaheadPolicy, trial: Trial, terms: Terms) -> LookaheadPolicy:
    """Tries ordering the 0, 1, 2, ... delayed features that it would most often buy, as one."""
    policy = replace(policy, companions=None)
    if not terms.waits_matter:
        return policy
    trial, unhurried = trial.first(ROWS), replace(terms, max_waits=np.inf, wait_cost=0)
    usage = trial.mass.sum(1) @ replay(policy, unhurried, trial.x).bought
    ranked = sorted((each for each in terms.delayed if usage[each]), key=lambda each: -usage[each])
    counts = range(min(len(ranked), MOST_COMPANIONS) + 1)
    options = [replace(policy, companions=ranked[:count]) for count in counts]
    return min(options, key=lambda each: trial.estimate(each, terms).total_cost)
