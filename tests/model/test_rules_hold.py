"""Over random price tables, no rule is ever broken, and a live case equals the batch."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import cwcf

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
NAMES = ["flag", "kind", "a", "b", "c", "d"]
COSTS = {False: {True: 150, "refer": 45}, True: {False: 300, "refer": 45}}


def table(rows, seed):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.4
    X = pd.DataFrame((y[:, None] + random.normal(size=(rows, 4))).round(1), columns=NAMES[2:])
    X.insert(0, "kind", np.array(["x", "y", "z"])[random.binomial(2, 0.3 + 0.3 * y)])
    X.insert(0, "flag", 1.0 * (random.random(rows) < 0.3 + 0.3 * y))
    return X, y


@cache
def fitted(method):
    return cwcf.CostAwareClassifier(3, COSTS, method=method, effort=0.15).fit(*table(300, 0)).model_


def random_terms(random):
    def some(share):
        return random.random(6) < share

    # A feature may require only those before it, so there is no cycle.
    options = [
        [""],
        *(
            [f"flag={random.integers(2)}", "kind=y", "a", "b", "c;flag=1"][:at]
            for at in range(1, 6)
        ),
    ]
    grouped = some(0.4)
    prices = pd.DataFrame(
        {
            "feature": NAMES,
            "price": (random.uniform(0, 6, 6) * some(0.75)).round(1),
            "group": np.where(grouped, "lab", None),
            "group_fee": np.where(grouped, 3, None),
            "delayed": some(0.5),
            "requires": [random.choice(each) if random.random() < 0.4 else "" for each in options],
            "mandatory": some(0.15),
        }
    )
    budget = random.uniform(4, 25) if random.random() < 0.6 else None
    limits = {"wait_cost": random.choice([0, 4]), "max_waits": random.choice([None, 0, 1, 1, 2])}
    return limits | {"prices": prices, "budget": budget}


def holds(requirement, row, in_hand):
    for part in filter(None, requirement.split(";")):
        name, _, value = part.partition("=")
        if name not in in_hand or (value and str(row[name]).removesuffix(".0") != value):
            return False
    return True


@pytest.mark.parametrize("method", ["panel", "protocol", "lookahead"])
@pytest.mark.parametrize("seed", range(12))
def test_rules_and_live_cases(method, seed):
    random = np.random.default_rng(seed)
    while True:
        try:
            model = fitted(method).with_terms(**(terms := random_terms(random)))
            break
        except cwcf.InputError as error:
            assert "mandatory" in str(error)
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
