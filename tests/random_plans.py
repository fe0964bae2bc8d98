"""Random plans under random terms, made by hand so that no test has to wait for a fit."""

import numpy as np

from cwcf.core.conditions import Bound, Values, bands_of
from cwcf.core.loss import Stake
from cwcf.core.terms import Terms
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Add, Answer, Branch, Check, Lead, ScoredAnswer, order_of

FEATURES, CLASSES = 6, 3
REQUIRED = [None, 1.0, Values(low=Bound(0.0)), Values(high=Bound(2.0, False)), Values.of([0, 2])]


def some(random, share):
    return tuple(np.flatnonzero(random.random(FEATURES) < share).tolist())


def random_terms(random):
    """Nothing is checked, so even the mandatory tests may pass a limit."""
    groups = random.choice(3, FEATURES, p=[0.3, 0.2, 0.5])
    prices = random.integers(1, 5, FEATURES) * (groups != 0)  # the first group is a bundle
    has_stake = random.random() < 0.2
    pairs = [(own, needed) for own in range(FEATURES) for needed in range(own)]
    terms = Terms(
        prices * 1.0,
        10 * (1 - np.eye(CLASSES)),
        (groups[:, None] == np.arange(2)) * 1.0,
        np.array([3.0, 2.0]),
        budget=random.choice([np.inf, np.inf, 6, 10]),
        delayed=some(random, 0.4),
        max_waits=random.choice([np.inf, np.inf, 0, 1, 2]),
        requires=tuple(
            (*pair, REQUIRED[random.integers(5)]) for pair in pairs if random.random() < 0.15
        ),
        mandatory=some(random, 0.2),
        billed_if_unavailable=some(random, 0.15),
    )
    return terms.with_stake(Stake(0, 1.0, np.zeros((CLASSES, CLASSES)))) if has_stake else terms


def random_tree(random, depth=3):
    answer = Answer(int(random.integers(CLASSES)), tuple(random.dirichlet([1] * CLASSES)), 0.1)
    if not depth or random.random() < 0.15:
        return answer
    feature, cut = int(random.integers(FEATURES)), Bound(1.0, bool(random.integers(2)))
    low, high, absent = (random_tree(random, depth - less) for less in (1, 1, depth // 2 + 1))
    branch = Branch(feature, ((Values(high=cut), low), (Values(low=cut), high)), absent, answer)
    return order_of({feature, *some(random, 0.15)}, branch, delayed_last=random.random() < 0.3)


def random_score(random):
    """Up to four tests in turn, with a chance to stop after each."""
    costs, prior = random.integers(9, size=(CLASSES, CLASSES + 1)) * 1.0, np.array([0.2, 0.3, 0.5])
    step = ScoredAnswer(prior, 10, costs)
    for feature in random.permutation(FEATURES)[:4].tolist():
        leader = int(random.integers(CLASSES))
        leads = tuple(Lead(leader, other, 4) for other in range(CLASSES) if other != leader)
        step = Check(((leads, ScoredAnswer(prior, 8, costs, leader, 0.2, 0.9)),), step)
        *points, absent = map(tuple, random.integers(-9, 9, (3, CLASSES)).tolist())
        bands = tuple(zip(bands_of(np.array([0.5]), 2), points, strict=True))
        step = order_of([feature], Add(feature, bands, step, absent if feature % 2 else None))
    return Add(None, (), step, (0, 2, -1))


def random_network(random):
    """Steps that each lead to any later ones, so that paths meet again."""
    steps = [random_tree(random, 0) for _ in range(3)]
    for feature in random.integers(FEATURES, size=5).tolist():
        low, high, absent = (steps[-at] for at in random.integers(1, 4, 3))
        branch = Branch(feature, ((Values.of([1]), low), (Values(), high)), absent, steps[0])
        steps.append(order_of({feature, *some(random, 0.1)}, branch))
    return steps[-1]


def random_plan(random):
    return Plan([random_score, random_tree, random_network][random.integers(3)](random))


def random_rows(random, count=400):
    """Values 0, 1 and 2, which lie on the thresholds, and holes. A stake is never missing."""
    x = random.integers(3, size=(count, FEATURES)) * 1.0
    x[:, 1:][random.random((count, FEATURES - 1)) < 0.25] = np.nan
    return x
