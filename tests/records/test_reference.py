"""A user's own model on records that lack tests: it is asked only about rows that have them."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.cli import main
from cwcf.core.rows import Rows
from cwcf.files.pricing.price_list import PriceList
from cwcf.fit.records.reference import Needs, asked_rows_weighting

pytestmark = pytest.mark.filterwarnings("ignore:final_model was not asked")
PRICES = {"cheap": 1, "dear": 20}
FINAL = "your model on every row"


class Strict:
    """Takes no NaN, and cannot be pickled."""

    def __init__(self):
        self.lock = threading.Lock()

    def predict(self, X):
        assert not X.isna().any(axis=None)
        return np.where(2 * X["cheap"] + X["dear"] > 1, "ill", "well")


class Lenient:
    """Calls a case ill if it lacks the dear test."""

    def predict(self, X):
        return np.where(X["dear"].isna(), "ill", Strict().predict(X.fillna(0)))


def cases(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 2)), columns=list(PRICES))
    return X, np.where(X @ [2, 1] + random.normal(0, 0.7, rows) > 1, "ill", "well")


def estimator(own=None, prices=PRICES, **terms):
    return cwcf.CostAwareClassifier(prices, final_model=own or Strict(), effort=0.1, **terms)


X, Y = cases(6000, 100)
SAID = Strict().predict(X)


@pytest.fixture(scope="module")
def cheap():
    return estimator(min_agreement=0.93).fit(cases(1500, 101)[0])


def log_of(model, audit, seed=0):
    return X.where(model.acquire(X, audit=audit, random_state=seed).bought)


@pytest.mark.parametrize("y", [Y, None])
def test_an_audit_log_gives_the_true_agreement(cheap, y):
    truth, right = cheap.acquire(X), SAID if y is None else y
    evidence = cwcf.evaluate(cheap, log_of(cheap, 0.1), y, rivals=False)
    found, agreement = evidence.to_dict(), (truth.label == SAID).mean()
    low, high = found["intervals"]["agreement"]
    assert high < 0.995 and high - low < 0.05 and not found["warnings"]
    # A 95% interval misses now and then, so it is judged on ten audits.
    logs = (log_of(cheap, 0.1, seed) for seed in range(10))
    audited = (cwcf.evaluate(cheap, log, y, rivals=False).to_dict() for log in logs)
    intervals = [each["intervals"]["agreement"] for each in audited]
    assert sum(low < agreement < high for low, high in intervals) >= 9
    assert found["promises"][0]["recall"] == found["agreement"]
    assert found["spent"] == pytest.approx(truth.spent.mean())
    low, high = found["rivals"][FINAL]["intervals"]["accuracy"]
    assert low < (right == SAID).mean() <= high and found["rivals"][FINAL][
        "spent"
    ] == pytest.approx(21)
    if y is not None:  # the model's own figures need no reference, and rest on every row
        assert found["accuracy"] == pytest.approx((truth.label == y).mean())


def test_a_log_with_no_audit_gives_no_agreement(cheap):
    found = cwcf.evaluate(cheap, log := log_of(cheap, 0), Y, rivals=False).to_dict()
    assert found["supported"] and not found["rivals"][FINAL]["supported"]
    assert found["agreement"] is found["promises"][0]["recall"] is None
    for use in (lambda: cwcf.evaluate(cheap, log), lambda: estimator(min_agreement=0.9).fit(log)):
        with pytest.raises(cwcf.InputError, match="--audit"):
            use()


def test_the_scorer_reads_a_log(cheap):
    truth = cheap.acquire(X)
    for y, right in (Y, Y), (None, SAID):
        cost = truth.spent.mean() + 100 * (truth.label != right).mean()
        found = -cwcf.cost_scorer.at(100)(cheap, log_of(cheap, 0.2), y)
        assert found == pytest.approx(cost, abs=1.5)


def test_rows_with_every_test_stand_for_the_rest():
    x = X.to_numpy().copy()
    x[(x[:, 0] < 0) & (np.arange(len(x)) % 5 > 0), 1] = np.nan
    terms = PriceList(np.ones(2), np.zeros((2, 0)), np.zeros(0)).terms(1 - np.eye(2))
    rows = Rows(x, np.zeros(len(x), int))
    weights = asked_rows_weighting(rows, Needs(np.ones(2, bool), terms)).weights
    assert not weights[np.isnan(x[:, 1])].any()
    assert np.median(weights[weights > 0][x[weights > 0, 0] < 0]) == pytest.approx(5, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("terms", [{"min_agreement": 0.95}, {"error_cost": 100}])
def test_a_fit_to_the_log(cheap, terms):
    log, y = log_of(cheap, 0.1), Y if "error_cost" in terms else None
    with pytest.warns(cwcf.CwcfWarning, match="not asked about"):
        again = estimator(**terms).fit(log[:5000], y if y is None else y[:5000])
    if y is None:
        assert (again.predict(X) == SAID).mean() >= 0.95
    else:
        assert -cwcf.cost_scorer(again, X, Y) < 21 + 100 * np.mean(SAID != Y)
    assert again.acquire(X).spent.mean() < 14
    exact = np.where(cheap.acquire(X).handed_over, 1, 10) * log.notna().all(axis=1)
    ill = np.average((SAID if y is None else y)[:5000] == "ill", weights=exact[:5000])
    assert again.model_.monitor.class_shares[0] == pytest.approx(ill, abs=0.03)
    jobs = 1 if y is None else 2  # the folds do not need the classifier, which cannot be pickled
    found = cwcf.cross_validate(again, log, y, rivals=False, n_jobs=jobs).to_dict()
    low, high = found["intervals"]["agreement"]
    assert low < (again.predict(X) == SAID).mean() < high < low + 0.12
    low, high = found["intervals"]["spent"]  # one fold is enough for so many rows, and spends more
    assert low < again.acquire(X).spent.mean() < high
    assert again.model_.frozen_copy().with_terms(budget=30, training=(log, y)).hands_over


@pytest.mark.parametrize("blanks", ["unmeasured", "unavailable"])
def test_a_promise_by_class_on_rows_with_blanks(blanks):
    rows = X.assign(dear=X["dear"].mask(np.arange(len(X)) % 4 == 0))
    promise = {"ill": 0.95, "well": 0.95}
    model = estimator(Lenient(), min_agreement=promise, blanks=blanks).fit(rows[:2000])
    new = (X if blanks == "unmeasured" else rows)[2000:]  # as they are in use
    said, labels = Lenient().predict(new), model.predict(new)
    assert all((labels == said)[said == label].mean() >= 0.95 for label in promise)


@pytest.mark.slow
def test_a_blank_that_the_price_table_explains_is_asked_about(tmp_path, monkeypatch, capsys):
    rows = X[:400].assign(adult=(X["cheap"] > -0.5) * 1)
    rows["dear"] = rows["dear"].where(rows["adult"] == 1)
    prices = pd.DataFrame({"feature": [*PRICES, "adult"], "price": [1, 20, 1]})
    for column in {"requires": ["", "adult=1", ""]}, {"blanks": ["", "unavailable", ""]}:
        model = estimator(Lenient(), prices.assign(**column), min_agreement=0.9).fit(rows)
        assert model.model_.promises[0].rows == 200
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "scoring", SimpleNamespace(model=Lenient()))
    monkeypatch.setattr(sys, "path", list(sys.path))
    rows.to_csv("past.csv", index=False)
    prices.assign(requires=["", "adult=1", ""]).to_csv("prices.csv", index=False)
    fit = "fit past.csv --final-model scoring:model --min-agreement 0.9 --effort 0.1 --folds 0 -o m"
    assert main(fit.split()) == 2 and "Too few like rows" in capsys.readouterr().err
    for flags in "--prices prices.csv", "--blanks unavailable":
        assert main(f"{fit} {flags}".split()) == 0 and "not asked" not in capsys.readouterr().err
