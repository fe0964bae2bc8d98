"""`auto` trains lookahead only where it may win, and does not drop it while it is catching up."""

from types import SimpleNamespace

import pytest

from cwcf.learners.auto.race import Dropped
from cwcf.learners.lookahead.fitting import _may_win
from cwcf.learners.lookahead.looks import Looks
from cwcf.learners.teacher.soft_rows import Estimate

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


@pytest.mark.parametrize(
    ("spent", "teacher", "with_everything", "error", "is_trained"),
    [
        (20, 5, {"mixture": 30, "cascade": 5}, 2, True),
        (20, 5, {"mixture": 30}, 5, False),
        (20, 5, {"mixture": 6}, 2, False),
        (34, 5, {"mixture": 30}, 2, False),
        (34, None, {"mixture": 30, "cascade": 5}, 2, True),
        (2, None, {"mixture": 50, "cascade": 37}, 2, False),
    ],
    ids=[
        "a missed pattern",
        "too few rows to tell",
        "the tests are just too dear",
        "the leader is as right as the teacher",
        "a large table with much to save",
        "a large table with little to save",
    ],
)
def test_it_is_trained_only_where_much_is_left_to_gain(
    spent, teacher, with_everything, error, is_trained
):
    assert _may_win(others(spent, teacher, with_everything, error)) == is_trained


@pytest.mark.parametrize(
    ("spent", "teacher", "lead", "is_trained"),
    [(5, 30, 50, True), (5, 30, 10, False), (5, 36, 50, False), (30, 5, 50, False)],
    ids=["features matter together", "a sum will do", "the rest is noise", "few mistakes are left"],
)
def test_a_small_gap_is_enough_where_a_running_score_is_far_behind(
    spent, teacher, lead, is_trained
):
    assert _may_win(others(spent, teacher, {"mixture": teacher}, 2, lead)) == is_trained


def others(spent, teacher, with_everything, error, lead=0):
    return SimpleNamespace(
        leader=Estimate(LEADER, spent, None),
        teacher_errors=teacher,
        errors_with_everything=with_everything,
        standard_error=error,
        lead_over=lambda name: lead,
        search=SimpleNamespace(blind_cost=BLIND),
    )
