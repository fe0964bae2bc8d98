"""The exact check of a direction, against a replay of every possible case."""

from dataclasses import replace

import numpy as np

from cwcf.core.directions import answer_ranks
from cwcf.core.evaluator import replay
from cwcf.plans.plan import Plan
from cwcf.plans.reversals import first_reversal
from random_plans import FEATURES, random_network, random_terms, random_tree

SHAPE = (4,) * FEATURES
EVERY_CASE = np.array([0, 1, 2, np.nan])[np.indices(SHAPE).reshape(FEATURES, -1).T]


def test_it_finds_a_reversal_exactly_where_there_is_one():
    random, verdicts = np.random.default_rng(0), []
    for number in range(40):
        plan = Plan((random_tree, random_network)[number % 2](random))
        feature, sign = int(random.integers(FEATURES)), int(random.choice([-1, 1]))
        terms = replace(random_terms(random), directions=((feature, sign),))
        ranks = sign * answer_ranks(terms)
        grid = ranks[replay(plan, terms, EVERY_CASE).label].reshape(SHAPE)
        grid = grid[:3] if terms.stake else grid  # a stake is never missing
        verdicts.append((np.diff(grid.take([0, 1, 2], feature), axis=feature) < 0).any())
        found = first_reversal(plan, terms, [3] * FEATURES)
        assert (found is not None) == verdicts[-1]
        if found:
            low, high = ranks[replay(plan, terms, found.cases).label]
            assert high < low and found.cases[0, feature] < found.cases[1, feature]
    assert any(verdicts) and not all(verdicts)
