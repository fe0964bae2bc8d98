"""A cascade that cannot get a test, or whose limits forbid one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import cwcf

WEAK = [f"weak {number}" for number in range(6)]
SHIFTS = {"strong": 5, "twin": 4.5} | dict.fromkeys(WEAK, 1)
PRICES = {"strong": 8, "twin": 14} | dict.fromkeys(WEAK, 1.2)
ERROR_COST = 400


def patients(rows, seed):
    """Half are ill. Each test is standard normal, and higher by its shift in the ill."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    x = np.outer(y, list(SHIFTS.values())) + random.normal(size=(rows, len(SHIFTS)))
    return pd.DataFrame(x, columns=list(SHIFTS)), y


def panel_cost(names):
    """The exact total cost of buying `names` for everyone, and answering as well as can be."""
    distance = np.linalg.norm([SHIFTS[name] for name in names])
    return sum(PRICES[name] for name in names) + ERROR_COST * norm.sf(distance / 2)


def fitted(prices=PRICES, **arguments):
    arguments |= {"method": "cascade", "random_state": 100, "effort": 0.2}
    return cwcf.CostAwareClassifier(prices, ERROR_COST, **arguments).fit(*patients(2500, 100))


def cost(model, X):
    out = model.acquire(X)
    return out.spent.mean() + ERROR_COST * (out.label != Y).mean()


def miscalibration(proba):
    bins = np.digitize(proba[:, 1], np.linspace(0.1, 0.9, 5))
    return abs(np.bincount(bins, proba[:, 1] - Y)).sum() / len(Y)


NEW, Y = patients(4000, 101)
DELAYED = pd.DataFrame(
    {"feature": list(PRICES), "price": PRICES.values(), "delayed": ["yes"] * 2 + ["no"] * 6}
)
pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


@pytest.fixture(scope="module")
def cascade():
    return fitted(DELAYED)


def test_it_goes_on_with_the_next_best_test(cascade):
    assert cascade.acquire(NEW).bought[:, 0].mean() > 0.5
    assert cost(cascade, NEW.assign(strong=np.nan)) < 1.1 * panel_cost(["twin"])
    assert "If strong is unavailable, go on as needed with" in cascade.describe()


def test_a_fallback_keeps_the_cheap_tests_that_a_dear_one_makes_needless():
    X, y = patients(2500, 100)
    prices = {"strong": 1, "twin": 90} | dict.fromkeys(WEAK, 1.2)
    X["twin"], new = X["twin"] + 4 * y, NEW.assign(strong=np.nan, twin=NEW["twin"] + 4 * Y)
    model = cwcf.CostAwareClassifier(
        prices, ERROR_COST, method="cascade", effort=0.2, random_state=100
    )
    assert cost(model.fit(X, y), new) < 1.1 * panel_cost(WEAK)  # the twin alone costs 90


@pytest.mark.parametrize("lacking", [["strong"], ["twin"], WEAK[:1], ["strong", "twin"]])
def test_probabilities_are_true_without_a_test(cascade, lacking):
    proba = cascade.predict_proba(NEW.assign(**dict.fromkeys(lacking, np.nan)))
    assert miscalibration(proba) < (0.03 if len(lacking) == 1 else 0.1)


def test_before_any_test_it_states_the_classes_shares(cascade):
    assert cascade.new_case().proba[1] == pytest.approx(patients(2500, 100)[1].mean(), abs=0.005)


def test_a_file_and_a_live_case_act_as_the_batch_does(cascade, tmp_path):
    rows = NEW[:200].mask(np.random.default_rng(0).random((200, len(SHIFTS))) < 0.3)
    out = cascade.acquire(rows)
    cascade.save(tmp_path / "m.cwcf")
    saved = cwcf.load(tmp_path / "m.cwcf").acquire(rows)
    assert np.allclose(saved.proba, out.proba) and (saved.bought == out.bought).all()
    for place, row in enumerate(rows[:15].to_dict("records")):
        case = cascade.new_case()
        while name := case.ask():
            case.tell(name, row[name])
        assert case.proba == pytest.approx(out.proba[place])


def test_a_cascade_of_an_earlier_release_is_not_sure_without_its_test(cascade):
    policy = cascade.model_.acting_policy
    steps = [replace(step, unseen_proba=None) for step in policy.steps]
    old = replace(policy, steps=steps, ladder=None, prior=None, fallbacks=[])
    outcome = replace(cascade.model_, policy=old).replay(NEW[:400].assign(strong=np.nan).to_numpy())
    assert outcome.proba.max(1).mean() < (outcome.label == Y[:400]).mean() + 0.05


@pytest.mark.parametrize("limit", [{"max_waits": 0}, {"budget": 7.5}])
@pytest.mark.parametrize("route", ["fit", "new terms", "final model"])
def test_limits_that_forbid_the_strong_tests_leave_all_the_weak_ones(cascade, limit, route):
    if route == "new terms":
        model = cascade.with_terms(**limit)
    else:
        own = LogisticRegression().fit(*patients(500, 102)) if route == "final model" else None
        model = fitted(DELAYED, final_model=own, **limit)
    assert cost(model, NEW) < 1.15 * panel_cost(WEAK)


def test_money_that_a_second_strong_test_would_take_goes_to_weak_ones():
    X, y = patients(2500, 100)
    blur = 2 * np.random.default_rng(0).normal(size=(2, len(X)))
    X = X.assign(strong=X["strong"] + blur[0], twin=X["twin"] + blur[1])
    prices = PRICES | {"strong": 10, "twin": 10} | dict.fromkeys(WEAK, 1.5)
    model = cwcf.CostAwareClassifier(prices, budget=19, method="cascade", effort=0.2).fit(X, y)
    assert model.acquire(NEW).bought.any(0).sum() >= 5


def test_a_test_whose_prerequisite_is_over_the_budget_is_left_out():
    prices = DELAYED.assign(price=[1, 14] + [1.2] * 6, requires=["twin"] + [""] * 7)
    assert cost(fitted(prices, budget=7.5), NEW) < 1.15 * panel_cost(WEAK)
