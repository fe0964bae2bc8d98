"""Estimating a number, the Brier loss, and keeping a user's own score."""

import csv
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.utils.estimator_checks import check_estimator

import cwcf
from cwcf.cli import main
from cwcf.extend import Loss
from made_up_scores import NOISE, fitted, table

METHODS = ["running_score", "protocol", "cascade"]
pytestmark = [
    pytest.mark.xdist_group("scores"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]


def running(**arguments):
    return cwcf.CostAwareRegressor(method="running_score", **arguments)


def error(estimator, X, y):
    return np.sqrt(np.mean((estimator.predict(X) - y) ** 2))


@pytest.mark.parametrize(
    ("terms", "bought"),
    [
        ({"error_cost": 0.5}, ["a", "b"]),  # c and ward each take away a variance of about 1
        ({"error_cost": 5}, ["a", "b", "c", "ward"]),
        ({"budget": 1}, ["a"]),
        ({"error_cost": 5, "prices": {"a": 1, "b": 30, "c": 1, "idle": 1, "ward": 9}}, ["a", "c"]),
    ],
)
def test_a_feature_is_bought_if_the_variance_that_it_explains_pays_for_it(terms, bought):
    out = running(**terms).fit(*table(800)).acquire(table(200, 101)[0])
    assert {tuple(sorted(order)) for order in out.order} == {tuple(bought)}


def test_the_running_score_is_as_good_as_ridge_regression():
    (X, y), (new, truth) = table(150), table(2000, 101)
    ridge = RidgeCV().fit(pd.get_dummies(X), y)
    ours = error(running(error_cost=1e4).fit(X, y), new, truth)
    assert ours < 1.01 * error(ridge, pd.get_dummies(new), truth) < 1.1 * NOISE


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_cases_at_the_floor_stop_early_and_intervals_cover_them_too(method):
    X, y = table(4000, 101, floor=True)
    out = fitted(method).acquire(X)
    covered, early = (out.low <= y) & (y <= out.high), out.spent < out.spent.max()
    assert out.spent[y == 0].mean() < out.spent[y > 3].mean() - 0.5
    assert 0.86 < covered.mean() < 0.96 and covered[early].mean() > 0.86
    # Always getting a, b, c and ward would cost 4 and more, and nothing about 20.
    assert out.spent.mean() + 4 * np.mean((out.value - y) ** 2) < (
        7 if method == "protocol" else 4.4
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_a_live_case_and_a_table_of_open_cases_agree(method, tmp_path):
    X = table(5, 101)[0].assign(b=[0, 1, np.nan, 3, 4])
    fitted(method).save(tmp_path / "m.cwcf")
    loaded, out = cwcf.load(tmp_path / "m.cwcf"), fitted(method).acquire(X)
    assert loaded.get_params()["error_cost"] == 4 and type(loaded) is cwcf.CostAwareRegressor
    assert not out.bought[2, 1] and len(out.order[2]) > 1  # it went on without b
    steps = loaded.model_.next_steps(
        X.where(out.bought).astype(object).mask(X.isna(), "unavailable")
    )
    for row, values in enumerate(X.to_dict("records")):
        case, expected = loaded.new_case(), [out.value[row], out.low[row], out.high[row]]
        while name := case.ask():
            case.tell(name, values[name])
        assert [case.value, case.low, case.high] == pytest.approx(expected)
        assert [steps.value[row], steps.low[row], steps.high[row]] == pytest.approx(expected)
        assert "interval" in str(case.reason())


def test_a_running_estimate_stays_above_a_floor():
    assert fitted("running_score").predict(table(3000, 101)[0]).min() == pytest.approx(0, abs=1e-3)


def test_an_unavailable_result_widens_the_interval_as_far_as_it_must():
    X, y = table(3000, 101)
    out = fitted("running_score", floor=False).acquire(X.assign(b=np.nan))
    assert np.mean((out.low <= y) & (y <= out.high)) == pytest.approx(0.9, abs=0.035)


def test_a_test_that_half_of_the_records_lack_is_filled_in_by_the_score():
    (X, y), (new, truth) = table(1000), table(2000, 101)
    estimator = running(error_cost=20).fit(X.assign(a=X.a.where(X.index % 2 == 0)), y)
    assert error(estimator, new, truth) < 1.25 * NOISE  # filled by the stratum alone, it is 1.5


def test_max_error_spends_as_little_as_it_can_and_refuses_what_cannot_be_had():
    X, y = table(1200)
    estimator = running(max_error=1.9).fit(X, y)  # a and b leave an error of 1.46, and a of 2.48
    assert estimator.acquire(X).spent.mean() == 2 and estimator.model_.promises[0].bound <= 1.9
    assert clone(estimator).max_error == 1.9 and estimator.error_cost_ is None
    with pytest.raises(cwcf.InputError, match="cannot be promised"):
        running(max_error=0.9 * NOISE).fit(X, y)


def test_a_mean_budget_a_stake_and_the_rules_of_a_price_table_hold():
    X, y = table(1000)
    assert running(mean_budget=2.5).fit(X, y).acquire(X).spent.mean() == pytest.approx(
        2.5, abs=0.15
    )
    amounts = np.tile([0.001, 100], 500)
    spent = (
        running(error_cost="size")
        .fit(X.assign(size=amounts), y)
        .acquire(X.assign(size=amounts))
        .spent
    )
    assert spent[::2].max() == 0 and spent[1::2].min() >= 4
    prices = pd.DataFrame({"feature": list(X), "price": 1, "requires": ["idle", "", "", "", ""]})
    prices["delayed"] = ["no", "yes", "yes", "no", "no"]
    out = running(prices=prices, error_cost=50, wait_cost=1).fit(X, y).acquire(X)
    assert set(out.waits) == {1} and all(own.index("idle") < own.index("a") for own in out.order)


@pytest.mark.slow
def test_a_users_own_probability_is_kept_with_no_labels(tmp_path):
    X, y = table(3000)
    X, new = X.drop(columns="ward"), table(2000, 101)[0].drop(columns="ward")
    risk = LogisticRegression().fit(X, y > 3)
    kept = cwcf.CostAwareRegressor(final_model=risk, max_error=0.03, effort=0.2).fit(X)
    out, theirs = kept.acquire(new), risk.predict_proba(new)[:, 1]
    assert np.sqrt(np.mean((out.value - theirs) ** 2)) < 0.03 and out.spent.mean() < 3
    assert out.value[out.handed_over] == pytest.approx(theirs[out.handed_over])
    kept.save(tmp_path / "m.cwcf")
    assert cwcf.load(tmp_path / "m.cwcf", risk).predict(new) == pytest.approx(out.value)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["low", "high"] * 20, "text such as 'low'"),
        ([7.0] * 40, "constant"),
        ([*range(39), np.inf], "row 39, is infinite"),
        ([*range(39), np.nan], "missing"),
        (pd.date_range("2020", periods=40), "dates"),
    ],
)
def test_a_bad_target_gets_an_error_that_names_the_cause(y, cause):
    with pytest.raises(cwcf.InputError, match=cause):
        running().fit(table(40)[0], y)


def test_other_mistakes_are_named_too():
    X, y = table(60)
    with pytest.raises(cwcf.InputError, match="CostAwareRegressor"):
        cwcf.CostAwareClassifier().fit(X, y)
    with pytest.raises(cwcf.InputError, match="one number"):
        running(error_cost=[[0, 1], [1, 0]]).fit(X, y)
    with pytest.raises(cwcf.InputError, match="cannot estimate a number"):
        cwcf.CostAwareRegressor(method="panel").fit(X, y)


@pytest.mark.slow
def test_scikit_learns_own_checks():
    reason = "copies of a row count as more people than one heavy row does"
    expected = {"check_sample_weight_equivalence_on_dense_data": reason}
    results = check_estimator(
        running(), expected_failed_checks=expected, on_fail=None, on_skip=None
    )
    assert not [
        (own["check_name"], own["exception"]) for own in results if own["status"] == "failed"
    ]
    assert len(results) > 45


def test_the_evidence_is_that_of_a_hand_calculation(tmp_path):
    X, y = table(400, 101, floor=True)
    estimator = fitted("running_score")
    out, evidence = estimator.acquire(X), cwcf.evaluate(estimator, X, y, rivals=False, by="ward")
    found, squares = evidence.to_dict(), (out.value - y) ** 2
    assert found["error"] == pytest.approx(squares.mean() ** 0.5)
    assert found["r2"] == pytest.approx(estimator.score(X, y))
    assert found["coverage"] == pytest.approx(np.mean((out.low <= y) & (y <= out.high)))
    assert found["total_cost"] == pytest.approx(-cwcf.cost_scorer(estimator, X, y))
    assert found["by"]["ward"]["x"]["error"] == pytest.approx(squares[X.ward == "x"].mean() ** 0.5)
    assert all(low <= found[name] <= high for name, (low, high) in found["intervals"].items())
    evidence.save_page(tmp_path / "page.html", source="private/cases.csv")
    assert "private/" not in (tmp_path / "page.html").read_text()
    assert "Estimate against truth" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.slow
def test_the_commands_take_a_score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = table(90)
    X.assign(total=y).to_csv("past.csv", index=False)
    flags = "--error-cost 5 --method running_score --json -o m.cwcf"
    assert not main(f"fit past.csv --score total {flags}".split())
    assert json.loads(capsys.readouterr().out)["error"] < 1.3 * NOISE
    for command in ("predict", "next"):
        assert not main([command, "m.cwcf", "past.csv", "-o", "out.csv"])
        rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
        values = [float(row["value"]) for row in rows]
        assert values == pytest.approx(cwcf.load("m.cwcf").predict(X))
        assert all(float(row["low"]) < float(row["high"]) for row in rows)
    assert main(f"fit past.csv --score ward {flags}".split())
    assert main(f"fit past.csv --target total {flags}".split())
    said = capsys.readouterr().err
    assert "use CostAwareClassifier" in said and "use --score" in said


def three_risks(rows, seed):
    """The risk is 0.05, 0.2 or 0.35 by `a`, so the likelier class is always the same."""
    random = np.random.default_rng(seed)
    a = random.integers(3, size=rows)
    return pd.DataFrame({"a": a, "idle": random.random(rows)}), random.random(
        rows
    ) < 0.05 + 0.15 * a


@dataclass(frozen=True, eq=False)
class LogLoss(Loss):
    """A loss as another package would write it."""

    STORED_AS = "log_loss"
    count: int = 2

    @property
    def classes(self):
        return self.count

    def decide(self, proba, stakes=None):
        return proba.argmax(-1)

    def costs(self, proba, label, stakes=None):
        return -self.amount_at(stakes) * np.log(proba + 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("loss", [None, "brier", LogLoss])
def test_a_loss_on_probabilities_pays_for_a_test_that_changes_no_answer(loss, tmp_path):
    X, y = three_risks(3000, 100)
    estimator = cwcf.CostAwareClassifier(1, 200, method="cascade", effort=0.1, loss=loss).fit(X, y)
    estimator.save(tmp_path / "m.cwcf")
    loaded = cwcf.load(tmp_path / "m.cwcf")
    out = loaded.acquire(X)
    assert loaded.loss == loss and out.spent.mean() == (loss is not None)
    if loss:
        assert out.proba[:, 1] == pytest.approx(0.05 + 0.15 * X.a.to_numpy(), abs=0.05)


def test_ten_copies_of_each_person_buy_no_more_noise_than_one_row_each():
    random = np.random.default_rng(102)
    X, person = random.normal(size=(100, 30)), np.arange(100).repeat(10)
    y, copies = X[:, :3].sum(1) + random.normal(size=100), X[person]
    copies += 0.02 * random.normal(size=copies.shape)
    model = cwcf.CostAwareRegressor(0.1, 10, method="running_score")
    bought = model.fit(copies, y[person], groups=person).acquire(X).bought
    assert np.flatnonzero(bought.any(0)).tolist() == [0, 1, 2]
