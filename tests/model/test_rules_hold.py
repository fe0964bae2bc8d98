"""Over random price tables, no rule is ever broken, and a live case equals the batch."""

import re

import numpy as np
import pytest

from random_terms import table, under_random_terms

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")]


def holds(requirement, row, in_hand):
    for part in filter(None, requirement.split(";")):
        name, sign, value = re.fullmatch(r"(\w+)([<=>]*)(.*)", part).groups()
        if name not in in_hand or (sign == "=" and str(row[name]).removesuffix(".0") != value):
            return False
        if sign in (">", "<=") and (row[name] > float(value)) != (sign == ">"):
            return False
    return True


@pytest.mark.parametrize("method", ["panel", "protocol", "lookahead"])
@pytest.mark.parametrize("seed", range(12))
def test_rules_and_live_cases(method, seed):
    random = np.random.default_rng(seed)
    model, terms = under_random_terms(method, seed)
    listed = terms["prices"].set_index("feature")
    X = table(40, seed + 1)[0].mask(random.random((40, 6)) < 0.12)
    out = model.acquire(X)
    for at, row in X.iterrows():
        order = out.order[at]
        bill = listed["price"][order].sum() + 3 * listed["group"][order].notna().any()
        assert out.spent[at] == pytest.approx(bill) and bill <= (terms["budget"] or np.inf) + 1e-9
        assert out.waits[at] <= (9 if terms["max_waits"] is None else terms["max_waits"])
        assert (out.waits[at] > 0) == listed["delayed"][order].any() and row[order].notna().all()
        for place, name in enumerate(order):
            assert holds(listed["requires"][name], row, order[:place])
        for name in listed.index[listed["mandatory"] & row.notna()]:
            assert (name in order) == holds(listed["requires"][name], row, order)
        if at < 12:
            case, rounds = model.new_case(), 0
            while names := case.ask_all():
                rounds += listed["delayed"][names].where(row[names].notna(), False).any()
                for name in random.permutation(names).tolist():  # results come in any order
                    case.tell(name, row[name])
                    if at % 2:
                        case = model.new_case(
                            case.known, case.bought, case.unavailable, case.pending
                        )
                    str(case.reason())
            assert (set(case.bought), case.label) == (set(order), out.label[at])
            assert case.waits == out.waits[at] == rounds
            np.testing.assert_allclose([case.spent, *case.proba], [out.spent[at], *out.proba[at]])
