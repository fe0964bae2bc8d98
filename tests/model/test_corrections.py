"""A correction is a step under the same rules as any other."""

import numpy as np
import pytest

import cwcf
import ward
from corrections import OPENINGS, Walk
from ward import FEVER, ILL, IRON, MILD, PAIN, SCAN, SMOKER, SUGAR

pytestmark = [
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]
MAN = {FEVER: 39, SMOKER: 1}


def walked(values, **limits):
    """A case that has gone as far as `values` take it."""
    case = ward.limited(**limits).new_case()
    while (name := case.ask()) in values:
        case.tell(name, values[name])
    return case


@pytest.mark.parametrize(
    ("limits", "passed"),
    [
        ({"max_waits": None}, "the budget of 15. Its bill comes to 18.1."),
        ({"budget": None}, "the cap of 1 wait. Its waits come to 2."),
    ],
)
def test_a_result_that_has_come_is_taken_past_a_limit_and_a_new_order_is_not(limits, passed):
    case = walked(MAN | {IRON: None, SCAN: 1}, **limits)
    assert not case.passed_limits
    with pytest.raises(cwcf.InputError, match=f"would pass {passed.split('.')[0]}"):
        case.mark_pending(IRON)
    case.remove(IRON)  # nor is it asked for again
    assert (case.ask_all(), case.spent, case.waits) == ([], 13.1, 1)
    case = walked(MAN | {IRON: None, SCAN: 1}, **limits)
    with pytest.warns(cwcf.CwcfWarning, match="has passed"):
        case.correct(IRON, 2)
    assert (case.label, case.spent, case.waits) == (ILL, 18.1, 2)
    assert case.passed_limits == [f"This case has passed {passed}"]


@pytest.mark.parametrize("cap", [None, 1])
@pytest.mark.parametrize("name", [FEVER, SMOKER, PAIN, IRON, SUGAR])
def test_to_remove_a_result_and_give_it_again_changes_nothing(name, cap):
    values = {FEVER: 39, SMOKER: 0, PAIN: "it's", IRON: 2, SUGAR: 1}
    case = walked(values, max_waits=cap)
    before = case.to_dict()
    case.remove(name)
    case = ward.limited(max_waits=cap).open_case(case.to_dict())
    assert (case.ask_all(), case.waits, case.why_it_stops) == ([name], 1, None)
    case.tell(name, values[name])
    assert (case.to_dict(), case.label, case.waits) == (before, ILL, 1)


def test_a_wait_stands_when_its_result_is_taken_back():
    case = walked(MAN | {IRON: 2})
    case.correct(IRON, None)
    for own in (case, ward.limited().open_case(case.to_dict())):
        assert (own.ask_all(), own.waits, own.spent, own.stopped_by) == ([], 1, 1.1, ["waits"])


@pytest.mark.parametrize("sex", [0, None, "removed"])
@pytest.mark.parametrize("has_come", [False, True])
def test_a_test_is_set_aside_while_its_prerequisite_is_not_met(sex, has_come):
    case = walked(MAN | {IRON: None} | ({SCAN: 3} if has_come else {}))
    case.remove(SMOKER) if sex == "removed" else case.correct(SMOKER, sex)
    assert case.set_aside == [SCAN] and SCAN not in case.ask_all()
    assert case.spent == pytest.approx(0.1 + (sex == 0) + 12 * has_come)
    assert "scan is" not in str(case.reason())
    row = case.bought | dict.fromkeys(case.unavailable, "unavailable")
    steps = ward.limited().next_steps([row | dict.fromkeys(case.pending, "pending")])
    assert steps.done.tolist() == [sex is None] and steps.label.tolist() == [case.label]
    (case.tell if sex == "removed" else case.correct)(SMOKER, 1)
    assert not case.set_aside and case.ask_all() == [SCAN] * (not has_come)
    assert not has_come or case.label == MILD


@pytest.mark.parametrize(
    ("values", "limits", "stopped_by", "said"),
    [
        ({FEVER: 37}, {"budget": None}, [], "No further test pays"),
        ({FEVER: 37}, {"max_waits": 0}, [], "No further test within the limits pays"),
        (
            MAN | {IRON: 0.5},
            {},
            ["waits"],
            f"1 wait allows no further test. Otherwise {SUGAR} would",
        ),
        (
            MAN | {IRON: None},
            {"budget": 8},
            ["budget"],
            f"8 allows no further test. Otherwise {SCAN}",
        ),
        ({FEVER: None}, {"budget": 0.05}, ["budget"], "0.05 allows no further test"),
    ],
)
def test_a_case_says_why_it_stops(values, limits, stopped_by, said):
    case = walked(values, **limits)
    assert case.stopped_by == stopped_by and said in case.why_it_stops


def test_a_written_protocol_makes_no_claim_about_what_pays():
    assert ward.written().new_case({"fever": 37}).why_it_stops.startswith("The protocol calls")


def test_a_case_past_its_budget_is_still_asked_what_is_free():
    model = ward.under(
        ward.with_tree(ward.by_hand(), (ward.SEEN, 19783, MILD, ILL, MILD)), budget=5
    )
    case = model.new_case(bought={SCAN: 1})
    assert case.passed_limits and case.ask_all() == [ward.SEEN]


def test_a_case_with_nothing_left_says_so():
    case = ward.by_hand().new_case(unavailable=ward.by_hand().features)
    assert (case.why_it_stops, case.label) == ("No test is left to get.", MILD)


@pytest.mark.parametrize("model", [lambda: ward.running_score(3), ward.written])
def test_other_kinds_of_model_keep_their_limits_too(model):
    for seed in range(4):
        walk = Walk(ward.under(model(), budget=12.05, max_waits=1), [])
        random = np.random.default_rng(seed)
        for _ in range(10):
            walk.take(*walk.draw(random))


@pytest.mark.slow
@pytest.mark.parametrize("limits", [{}, {"budget": 14, "max_waits": 2}])
def test_no_random_correction_breaks_a_limit(limits):
    refused = passed = 0
    for seed in range(16):
        random, walk = np.random.default_rng(seed), Walk(ward.limited(**limits), OPENINGS[seed % 4])
        for _ in range(12):
            refused += bool(walk.take(*walk.draw(random)))
            passed += bool(walk.case().passed_limits)
    assert refused and passed
