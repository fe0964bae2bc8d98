"""A feature that is held to one direction, tried on a table whose truth goes against it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.isotonic import isotonic_regression

import cwcf
from cwcf.learners.running_score.directions import isotonic

pytestmark = [
    pytest.mark.brief("teacher"),
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning"),
    pytest.mark.usefixtures("shared_teachers"),
]
PRICES = pd.DataFrame(
    {"feature": ["debt", "income", "bureau", "visit", "amount"], "price": [0.5, 1, 4, 5, 0]}
)
SIGNS = {"debt": 1, "income": -1}
REFER = {"approve": {"refuse": 100, "refer": 22}, "refuse": {"approve": 100, "refer": 22}}
RANKS = {"approve": 0, "refer": 1, "refuse": 2}


def loans(rows, seed):
    """Debt is bad, but for a dip. The bureau tells at low debts, and a visit at high ones."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 4)).round(1), columns=PRICES["feature"][:4].tolist())
    risk = 2 * X["debt"] - 4 * X["debt"].between(0.6, 1.1) - X["income"]
    risk += 2 * X["bureau"].where(X["debt"] < 0, X["visit"]) + random.logistic(size=rows) / 2
    return X.assign(amount=np.exp(random.normal(4, 1.2, rows)).round()), np.where(
        risk > 0, "refuse", "approve"
    )


PAST = loans(500, 0)


def estimator(method="auto", **given):
    given = {"prices": PRICES, "error_cost": 100, "monotonic_cst": SIGNS} | given
    return cwcf.CostAwareClassifier(method=method, effort=0.03, **given)


@cache
def fitted(method):
    return estimator(method).fit(*PAST)


def reversals(model, signs=SIGNS):
    """By search: how many of 1,500 cases, some with unavailable tests, break each direction."""
    X = loans(1500, 1)[0]
    X = X.mask((np.random.default_rng(0).random(X.shape) < 0.15) & (X.columns != "amount"))
    count = 0
    for name, sign in signs.items():
        values = np.geomspace(1, 1e5, 16) if name == "amount" else np.linspace(-3, 3, 16)
        answers = model.acquire(pd.concat([X.assign(**{name: value}) for value in values])).label
        ranks = pd.Series(answers).map(RANKS).to_numpy().reshape(len(values), -1)
        count += (sign * np.diff(ranks, axis=0) < 0).any(0).sum()
    return count


def test_the_search_finds_the_reversals_of_a_free_protocol():
    free = estimator("protocol", monotonic_cst=None, max_leaves=12).fit(*PAST).model_
    assert reversals(free) > 20


@pytest.mark.parametrize("method", ["protocol", "running_score"])
@pytest.mark.parametrize(
    "terms",
    [
        {},
        {"error_cost": REFER, "budget": 6},
        {"mean_budget": 2.5},
        {"prices": PRICES.assign(delayed=[0, 0, 1, 1, 0]), "max_waits": 1, "wait_cost": 2},
        {"prices": PRICES.assign(requires=["", "", "income", "debt>0", ""])},
    ],
    ids=lambda terms: "+".join(terms),
)
def test_the_direction_holds_under_any_terms_and_the_model_is_still_of_use(method, terms):
    model = fitted(method).with_terms(**terms)
    assert reversals(model) == 0
    X, y = loans(1500, 2)
    assert (model.acquire(X).label == np.where(y == "refuse", "approve", "refuse")).mean() < 0.33


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("running_score", {"error_cost": "amount"}),
        ("protocol", {"error_cost": "amount", "monotonic_cst": {"amount": 1, "debt": 1}}),
        ("running_score", {"min_recall": {"refuse": 0.8}}),
    ],
)
def test_it_holds_with_stakes_and_promises(method, given):
    model = estimator(method, **given).fit(*PAST)
    assert reversals(model, model.monotonic_cst) == 0 and model.score(*PAST) > 0.65


def test_the_price_table_says_the_same_and_a_saved_model_keeps_it(tmp_path):
    words = ["Higher is refuse", "higher is approve", None, None, None]
    model = estimator(prices=PRICES.assign(direction=words), monotonic_cst=None).fit(*PAST)
    assert model.model_.goal.directions == fitted("protocol").model_.goal.directions
    assert "cannot guarantee" in model.candidates_["note"]["cascade"]
    model.save(tmp_path / "model.cwcf")
    loaded = cwcf.load(tmp_path / "model.cwcf")
    assert clone(loaded).monotonic_cst == SIGNS
    assert reversals(loaded.with_terms(prices=PRICES.assign(price=2), training=PAST)) == 0
    with pytest.raises(cwcf.InputError, match="new direction"):
        model.with_terms(
            prices=PRICES.assign(direction=[None, None, "lower is refuse", None, None])
        )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"monotonic_cst": {"dept": 1}}, "Did you mean 'debt'"),
        ({"monotonic_cst": {"debt": 2}}, "Give 1 if"),
        ({"monotonic_cst": [1, 0]}, "each of the 5"),
        ({"prices": PRICES.assign(direction="up")}, "row 0.*higher is CLASS"),
        ({"prices": PRICES.assign(direction="higher is refused")}, "Did you mean 'refuse'"),
        ({"prices": PRICES.assign(direction="lower is refuse")}, "opposite"),
        ({"categorical": ["debt"]}, "no order"),
        ({"method": "panel"}, "cannot guarantee"),
        ({"final_model": DummyClassifier().fit(*PAST)}, "cannot guarantee"),
        (
            {
                "prices": PRICES.assign(
                    requires=["", "", "debt>0", "", ""], mandatory=[0, 0, 1, 0, 0]
                ),
                "budget": 9,
            },
            "mandatory only for some values",
        ),
    ],
)
def test_what_cannot_be_kept_is_refused(given, message):
    with pytest.raises(cwcf.InputError, match=message):
        estimator(**given).fit(*PAST)


def test_a_written_protocol_is_checked_exactly():
    def step(condition, then, otherwise, unavailable="approve"):
        return {"if": condition, "then": then, "else": otherwise, "unavailable": unavailable}

    strict, lenient = (step(f"bureau > {cut}", "refuse", "approve") for cut in (0, 0.01))
    estimator(protocol=step("debt > 1", strict, lenient)).fit(*PAST)
    with pytest.raises(cwcf.InputError, match=r"debt where bureau is 0\.01: it answers refuse if"):
        estimator(protocol=step("debt > 1", lenient, strict)).fit(*PAST)
    careful = lenient | {"unavailable": "refuse"}
    with pytest.raises(cwcf.InputError, match="bureau is unavailable"):
        estimator(protocol=step("debt > 1", strict, careful)).fit(*PAST)


def test_three_classes_are_refused():
    with pytest.raises(cwcf.InputError, match="two classes"):
        estimator().fit(PAST[0], np.arange(500) % 3)


def test_the_isotonic_fit_is_scikit_learns():
    values, weights = np.random.default_rng(0).random((2, 30))
    assert isotonic(values, weights) == pytest.approx(
        isotonic_regression(values, sample_weight=weights)
    )
