"""`auto` drops lookahead when it cannot win, and not while it is catching up."""

import pytest

from cwcf.learners.auto.race import Dropped
from cwcf.learners.lookahead.looks import Looks

BLIND, LEADER, ROUNDS = 200, 40, 25


def race(costs, cycles=150):
    """The rounds at which it is looked at, and whether the last look drops it."""
    looks, looked = Looks.during(cycles, BLIND), []
    costs = costs + costs[-1:] * (ROUNDS - len(costs))
    for count in range(1, ROUNDS + 1):
        if looks.is_due(count / ROUNDS):
            looked.append(count)
            try:
                looks.judge(count / ROUNDS, costs[count - 1] - LEADER, costs[:count])
            except Dropped:
                return looked, True
    return looked, False


# It may be 22.8 behind after round 1, 14.0 after 2, 10.6 after 3, 8.6 after 4 and 5 from round 9.
@pytest.mark.parametrize(
    ("costs", "looked", "is_dropped"),
    [
        ([44], [1, 3, 9], False),
        ([75, 45, 38], [1, 2, 3, 9], False),
        ([110, 70, 53, 44], [1, 2, 3, 4, 9], False),
        ([130], [1], True),
        ([75, 70], [1, 2], True),
        ([60, 56, 54], [1, 3], True),
        ([46], [1, 3, 9], True),
    ],
    ids=["close", "late start", "steady gain", "hopeless", "stalls", "slows", "never level"],
)
def test_it_is_dropped_only_when_far_behind_and_gaining_too_slowly(costs, looked, is_dropped):
    assert race(costs) == (looked, is_dropped)


def test_a_short_training_has_only_the_last_look():
    assert race([130], cycles=20) == ([9], True)
