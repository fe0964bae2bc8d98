"""Error costs that come from a column."""

import json
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import cwcf
from benchmarks.sweep.routes import by_the_manual
from cwcf.cli import main
from cwcf.export.formats import export
from cwcf.serve.requests import Refusal, read_request
from cwcf.serve.steps import Steps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_teachers")]

PRICES = {"screen": 2, "check": 20}


def claims(rows, seed):
    """Half are fraud. The screen is right 80% of the time, and the check always."""
    random = np.random.default_rng(seed)
    fraud = random.random(rows) < 0.5
    X = {
        "amount": np.exp(random.uniform(0, np.log(2000), rows)).round(2),
        "screen": (fraud ^ (random.random(rows) < 0.2)) * 1,
        "check": fraud * 1,
    }
    return pd.DataFrame(X, np.arange(rows) + 100), np.where(fraud, "fraud", "fine")


X, Y = claims(3000, 0)
NEW, NEW_Y = claims(20_000, 1)
# By hand: a guess costs half the amount, the screen 2 and a fifth of it, and the check 20.
OPTIMUM = np.minimum(np.minimum(NEW["amount"] / 2, 2 + NEW["amount"] / 5), 20).mean()


@cache
def fitted(method):
    return cwcf.CostAwareClassifier(PRICES, "amount", method=method, effort=0.3).fit(X, Y)


def total_cost(out):
    return np.mean(out.spent + NEW["amount"] * (out.label != NEW_Y))


@pytest.mark.parametrize("method", ["auto", "panel", "mixture", "cascade", "lookahead"])
def test_it_comes_within_5_percent_of_the_optimum_and_is_saved(method, tmp_path):
    estimator = fitted(method)
    out = estimator.acquire(NEW)
    assert total_cost(out) < 1.05 * OPTIMUM
    assert not out.bought[NEW["amount"] < 3].any() and out.bought[NEW["amount"] > 300, 2].all()
    assert cwcf.cost_scorer(estimator, NEW, NEW_Y) == pytest.approx(-total_cost(out))
    estimator.save(tmp_path / "m.cwcf")
    loaded = cwcf.load(tmp_path / "m.cwcf")
    assert loaded.error_cost == "amount" and (loaded.predict(NEW) == out.label).all()
    assert loaded.model_.fingerprint == estimator.model_.fingerprint
    lazy = loaded.acquire_lazily(NEW.index[:30], lambda name, rows: NEW.loc[rows, name])
    assert lazy.order == out.order[:30]
    for row, label in zip(NEW[:8].to_dict("records"), out.label, strict=False):
        case = loaded.new_case()
        assert case.ask() == "amount"
        while name := case.ask():
            case.reason()
            case.tell(name, row[name])
        assert case.label == label


@pytest.mark.parametrize("method", ["protocol", "cascade"])
@pytest.mark.parametrize("large_in_training", [0, 4])
def test_rare_large_claims_are_checked_even_if_training_had_none(method, large_in_training):
    """Under 20, the screen or a guess is cheapest. At 100,000 the check is, by hand."""
    small = np.random.default_rng(2).uniform(1, 20, 1000)
    past = X[:1000].assign(amount=np.where(np.arange(1000) < large_in_training, 1e5, small))
    estimator = cwcf.CostAwareClassifier(PRICES, "amount", method=method, effort=0.1)
    estimator.fit(past, Y[:1000])
    assert not estimator.acquire(NEW[:1000].assign(amount=small)).bought[:, 2].any()
    for amount in (500, 1e5, 1e9):
        assert (estimator.predict(NEW[:1000].assign(amount=amount)) == NEW_Y[:1000]).all()


def test_a_shortcut_that_is_right_by_luck_is_not_trusted_with_a_fortune():
    """No fraud in training has a very low screen, but a few do. The check is always right."""
    random = np.random.default_rng(100)
    fraud = random.random(600) < 0.25
    past = X[:600].assign(screen=1.5 * fraud + random.normal(size=600), check=1 * fraud)
    estimator = cwcf.CostAwareClassifier(PRICES, "amount", method="protocol", effort=0.1)
    unlikely = pd.DataFrame({"amount": 1e6, "screen": np.linspace(-3, 3, 50), "check": 1})
    assert estimator.fit(past, fraud).predict(unlikely).all()


def test_a_saved_band_reads_a_known_category_that_only_another_band_buys(tmp_path):
    past, new = (own.assign(check=np.where(own["check"], "bad", "good")) for own in (X, NEW[:300]))
    estimator = cwcf.CostAwareClassifier(PRICES, "amount", method="lookahead", effort=0.05)
    estimator.fit(past[:400], Y[:400]).save(tmp_path / "m.cwcf")
    out = cwcf.load(tmp_path / "m.cwcf").acquire(new, known=["check"])
    assert (out.label == NEW_Y[:300]).all()


@pytest.mark.parametrize("large_are_fraud", [False, True])
def test_the_stake_is_evidence_only_where_the_rows_show_it(large_are_fraud):
    past = X[:600]
    y = (np.random.default_rng(5).random(600) < 0.2) | (large_are_fraud & (past["amount"] > 200))
    estimator = cwcf.CostAwareClassifier(1, "amount", budget=0, method="protocol", effort=0.05)
    fraud = estimator.fit(past, y).predict_proba(NEW[:500])[:, 1]
    expected = np.where(large_are_fraud & (NEW["amount"][:500] > 200), 1, 0.2)
    assert abs(fraud - expected).mean() < 0.08 and (np.ptp(fraud) > 0.01) == large_are_fraud


def test_a_promise_counts_small_claims_and_leaves_the_large_ones_alone(tmp_path):
    """Calling every small claim fraud keeps the promise. The large ones are still checked."""
    amounts = np.where(np.arange(len(NEW)) % 20, 1, 1000)
    past, new = X[:1500].assign(amount=amounts[:1500]), NEW.assign(amount=amounts)
    terms = {"min_recall": {"fraud": 0.9}, "method": "cascade", "effort": 0.1}
    cwcf.CostAwareClassifier(PRICES, "amount", **terms).fit(past, Y[:1500]).save(tmp_path / "m")
    out = cwcf.load(tmp_path / "m").acquire(new)
    assert set(out.label[amounts == 1]) == {"fraud"} and not out.spent[amounts == 1].any()
    assert (out.label == NEW_Y)[amounts == 1000].all()


def test_the_answer_turns_at_the_amount_where_the_costs_cross(tmp_path):
    """With nothing worth buying, 0.6*amount/2 meets 30/2 at an amount of 50."""
    (tmp_path / "costs.csv").write_text("true,fine,fraud\nfine,0,30\nfraud,0.6*amount,0\n")
    (tmp_path / "prices.csv").write_text("feature,price\nscreen,1e5\ncheck,1e5\n")
    terms = tmp_path / "prices.csv", tmp_path / "costs.csv"
    estimator = cwcf.CostAwareClassifier(*terms, method="protocol", effort=0.3).fit(X, Y)
    assert estimator.error_cost_.to_numpy().tolist() == [[0, 30], ["0.6*amount", 0]]
    labels = estimator.predict(NEW)
    assert set(labels[NEW["amount"] < 35]) == {"fine"}
    assert set(labels[NEW["amount"] > 70]) == {"fraud"}


@pytest.mark.parametrize("method", ["auto", "panel"])
def test_the_exports_give_the_models_answers_and_show_the_amounts(method, tmp_path):
    model = fitted(method).model_
    for name in ("m.json", "m.svg"):
        export(model, tmp_path / name, "Claims")
    exported = json.loads((tmp_path / "m.json").read_text())
    for row, label in zip(NEW[:300].to_dict("records"), model.acquire(NEW).label, strict=False):
        assert by_the_manual(exported, row)[0] == label
    [[name, sign, limit]] = next(step["if"] for step in exported["steps"] if "if" in step)
    assert (name, sign) == ("result of amount", "<=") and 4 <= limit <= 10  # by hand, 6.7


def test_the_evidence_counts_each_row_at_its_own_stake(tmp_path):
    estimator, rows = fitted("auto"), slice(1000)
    evidence = cwcf.evaluate(estimator, NEW[rows], NEW_Y[rows], training=(X[:600], Y[:600]))
    found, out = evidence.to_dict(), estimator.acquire(NEW[rows])
    errors = NEW["amount"][rows] * (out.label != NEW_Y[rows])
    assert found["total_cost"] == pytest.approx(np.mean(out.spent + errors))
    blind = [np.mean(NEW["amount"][rows] * (NEW_Y[rows] == label)) for label in ("fine", "fraud")]
    assert np.isclose(found["rivals"]["buying nothing"]["total_cost"], blind).any()
    assert found["rivals"]["best fixed panel"]["total_cost"] == pytest.approx(20)
    evidence.save_page(tmp_path / "page.html")
    assert ">amount</td>" in (tmp_path / "page.html").read_text("utf-8")
    assert "best fixed panel" in evidence._repr_html_()


def test_the_interval_follows_stakes_far_above_those_of_the_fit():
    rows = NEW[:500].assign(amount=1e6, check=1 - NEW["check"][:500])  # every answer is wrong
    found = cwcf.evaluate(fitted("auto"), rows, NEW_Y[:500], rivals=False).to_dict()
    low, high = found["intervals"]["total_cost"]
    assert 1e6 * 0.99 < low <= found["total_cost"] <= high


@pytest.mark.parametrize(("bad", "said"), [(np.nan, "blank"), (-5, "negative")])
def test_a_bad_stake_names_its_row(bad, said):
    rows, model = X.copy(), fitted("auto").model_
    rows.loc[107, "amount"] = bad
    for call in (
        partial(cwcf.CostAwareClassifier(1, "amount").fit, y=Y),
        model.acquire,
        model.next_steps,
    ):
        with pytest.raises(cwcf.InputError, match=f"row 107: 'amount' is {said}"):
            call(rows)
    with pytest.raises(cwcf.InputError, match=f"row 7: 'amount' is {said}"):
        model.acquire_lazily(rows.index, lambda name, some: rows.loc[some, name])
    with pytest.raises(cwcf.InputError, match=said):
        model.new_case().tell("amount", bad)
    body = {"known": {"amount": bad}} if bad < 0 else {"unavailable": ["amount"]}
    with pytest.raises(Refusal, match=said):
        Steps(model).after(read_request(json.dumps(body).encode(), model))


def test_new_terms():
    estimator = fitted("cascade")
    assert estimator.with_terms(budget=5).acquire(NEW).spent.max() == 2
    spent = estimator.with_terms(error_cost="0.1*amount").acquire(NEW).spent
    assert not spent[NEW["amount"] < 30].any() and spent[NEW["amount"] > 200].all()
    with pytest.raises(cwcf.InputError, match="needs the rows"):
        estimator.with_terms(error_cost=100)
    assert "If amount is" in estimator.model_._repr_html_()


def test_large_cases_get_the_answer_of_a_final_model():
    class Checker:
        def predict(self, X):
            return np.where(X["check"], "fraud", "fine")

    estimator = cwcf.CostAwareClassifier(PRICES, "amount", final_model=Checker(), effort=0.3)
    out, large = estimator.fit(X, Y).acquire(NEW), NEW["amount"] > 300
    assert (out.label == Checker().predict(NEW))[large].all() and total_cost(out) < 1.05 * OPTIMUM


def test_a_row_that_lacks_the_test_behind_an_early_stop_gets_the_final_model():
    class Checker:
        def predict(self, X):
            return np.where(X["check"].fillna(X["screen"]), "fraud", "fine")

    terms = {"final_model": Checker(), "min_agreement": 0.9, "effort": 0.1}
    past, new = X[["check", "screen"]], NEW[["check", "screen"]][:500]
    estimator = cwcf.CostAwareClassifier({"check": 1, "screen": 20}, **terms).fit(past)
    assert not estimator.acquire(new).handed_over.any()
    lacking = new.assign(check=np.nan)
    assert (estimator.predict(lacking) == Checker().predict(lacking)).all()


def test_nothing_is_run_as_code():
    with pytest.raises(cwcf.InputError):
        cwcf.CostAwareClassifier(1, [[0, "amount**2"], [1, 0]]).fit(X, Y)
    with pytest.raises(cwcf.InputError, match="one column"):
        cwcf.CostAwareClassifier(1, [[0, "amount"], ["check", 0]]).fit(X, Y)


def test_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X[:800].assign(outcome=Y[:800]).to_csv("past.csv", index=False)
    (tmp_path / "prices.csv").write_text("feature,price\nscreen,2\ncheck,20\n")
    flags = "--prices prices.csv --error-cost 0.6*amount --method protocol --effort 0.1 --folds 2"
    assert main(f"fit past.csv --target outcome {flags} --no-rivals -o m.cwcf".split()) == 0
    assert "If amount is" in capsys.readouterr().out
    assert cwcf.load("m.cwcf").error_cost == "0.6*amount"
