"""What lookahead's networks leave open is settled on trial rows, for the terms at hand."""

from dataclasses import replace

import numpy as np

from cwcf.candidates.lookahead.policy import LookaheadPolicy
from cwcf.problem.evaluator import replay
from cwcf.problem.terms import Terms
from cwcf.teacher.soft_rows import Trial

ROWS, MOST_COMPANIONS = 2000, 12
MARGINS = (0.01, 0.02, 0.04, 0.08)


def tuned(policy: LookaheadPolicy, trial: Trial, terms: Terms) -> LookaheadPolicy:
    policy, trial = replace(policy, companions=None, margin=0.0), trial.first(ROWS)
    if terms.waits_matter:
        policy = _with_best_companions(policy, trial, terms)
    return policy if policy.prototypes else _with_best_margin(policy, trial, terms)


def _with_best_companions(policy: LookaheadPolicy, trial: Trial, terms: Terms) -> LookaheadPolicy:
    """Tries ordering the 0, 1, 2, ... delayed features that it would most often buy, as one."""
    unhurried = replace(terms, max_waits=np.inf, wait_cost=0)
    usage = trial.mass.sum(1) @ replay(policy, unhurried, trial.x).bought
    ranked = sorted((each for each in terms.delayed if usage[each]), key=lambda each: -usage[each])
    counts = range(min(len(ranked), MOST_COMPANIONS) + 1)
    options = [replace(policy, companions=ranked[:count]) for count in counts]
    return min(options, key=lambda each: trial.estimate(each, terms).total_cost)


def _with_best_margin(policy: LookaheadPolicy, trial: Trial, terms: Terms) -> LookaheadPolicy:
    """Where prices are small, the networks' own error makes useless features look worth them."""
    best = trial.estimate(policy, terms)
    for margin in MARGINS:
        stricter = replace(policy, margin=margin)
        estimate = trial.estimate(stricter, terms)
        savings = best.by_row - estimate.by_row
        if savings.sum() <= savings.std() * len(savings) ** 0.5:  # its standard error
            break
        policy, best = stricter, estimate
    return policy
