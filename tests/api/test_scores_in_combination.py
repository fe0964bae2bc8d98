"""Scores and the Brier loss on awkward targets, and together with other features."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import cwcf
from cwcf.cli import main
from cwcf.core.planner import Solution
from cwcf.core.squared_error import SquaredError
from cwcf.learners.running_estimate.inputs import rounded
from made_up_scores import NOISE, table

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
NEW, TRUTH = table(2000, 101)
NUMBERS = ["a", "b", "c", "idle"]


def running(**arguments):
    return cwcf.CostAwareRegressor(method="running_score", **arguments)


@pytest.mark.parametrize("floor", [False, True])
@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1e-3), (-1e6, 1), (123456, 1)])
def test_an_offset_and_a_unit_leave_the_error_as_it_is(offset, unit, floor):
    X, y = table(500, floor=floor)
    usual = running(error_cost=5).fit(X, y).predict(NEW)
    moved = running(error_cost=5 / unit**2).fit(X, offset + unit * y).predict(NEW)
    truth = TRUTH.clip(0) if floor else TRUTH
    errors = [np.mean((own - truth) ** 2) ** 0.5 for own in (usual, (moved - offset) / unit)]
    assert errors[1] == pytest.approx(errors[0], rel=0.03)  # only a round floor is kept exactly


def test_a_score_that_some_rows_all_share_is_not_rounded():
    assert rounded(123456.0, beside=0) == 123456


def test_the_commands_show_the_digits_after_a_large_offset(tmp_path, monkeypatch, capsys):
    X, y = table(100)
    estimator = running(error_cost=5e6).fit(X, 1e9 + y / 1000)
    estimator.save(path := tmp_path / "m.cwcf")
    case = {"a": 1, "b": 1, "c": 1, "idle": 1, "ward": "y"}
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n1\n1\ny\n"))
    assert not main(["ask", str(path)])
    said, expected = capsys.readouterr(), estimator.predict([case])[0] - 1e9
    assert float(said.out.split()[1]) - 1e9 == pytest.approx(expected, abs=1e-6)
    assert "The estimate is 1000000000.006" in said.err


def test_estimates_are_not_cut_off_where_the_training_scores_happen_to_end():
    for rows in (100, 300):
        estimates = running(error_cost=5).fit(*table(rows)).predict(NEW)
        assert np.mean((estimates - TRUTH) ** 2) ** 0.5 < 1.1 * NOISE


def test_intervals_from_very_few_rows_are_wide_enough():
    outs = [running(error_cost=50).fit(*table(18, seed)).acquire(NEW) for seed in range(200, 204)]
    assert np.mean([(out.low <= TRUTH) & (out.high >= TRUTH) for out in outs]) > 0.88


def test_max_error_is_kept_however_small_the_error_cost_is(recwarn):
    X, y = table(500)
    assert running(error_cost=1e-8, max_error=2).fit(X, y).acquire(X).spent.mean() == 2
    assert running(error_cost=0.01, max_error=20).fit(X, y).acquire(X).spent.mean() == 0
    assert not [own for own in recwarn if "same answer" in str(own.message)]


def test_the_folds_of_a_model_with_max_error_buy_what_it_buys():
    X, y = table(240)
    estimator = running(max_error=2).fit(X, y)  # a and b leave an error of 1.46, and a of 2.48
    found = cwcf.cross_validate(estimator, X, y, rivals=False).to_dict()
    assert found["spent"] == 2 and found["error"] == pytest.approx(1.46, abs=0.15)


def test_the_curve_takes_a_column_of_scores_and_refuses_too_few():
    model = running(error_cost=5).fit(*table(100)).model_
    assert model.tradeoff(NEW[:50], TRUTH[:50, None]) == model.tradeoff(NEW[:50], TRUTH[:50])
    with pytest.raises(cwcf.InputError, match="50 rows"):
        model.tradeoff(NEW[:50], TRUTH[:5])


@pytest.mark.slow
def test_a_kept_score_needs_no_labels_for_model_selection_and_loads_in_any_unit(tmp_path):
    X, y = table(200)
    X, ours = X[NUMBERS], LinearRegression().fit(X[NUMBERS], 1e8 * y)
    kept = cwcf.CostAwareRegressor(final_model=ours, error_cost=1, effort=0.05)
    assert cross_val_score(kept, X, scoring=cwcf.cost_scorer, cv=2) == pytest.approx([-4, -4])
    assert kept.fit(X).score(X) == 1
    kept.save(path := tmp_path / "m.cwcf")
    ours.coef_ = ours.coef_ * (1 + 1e-9)  # as on another machine
    assert cwcf.load(path, ours).predict(X) == pytest.approx(ours.predict(X))
    ours.coef_ = ours.coef_ * 1.01
    with pytest.raises(cwcf.InputError, match="differently"):
        cwcf.load(path, ours)


def test_a_regressor_of_two_targets_is_not_taken_for_a_classifier():
    X, y = table(50)
    both = LinearRegression().fit(X[NUMBERS], np.c_[y, -y])
    with pytest.raises(cwcf.InputError, match="2 numbers for each row"):
        cwcf.CostAwareRegressor(final_model=both).fit(X[NUMBERS])


@pytest.mark.slow
def test_a_model_of_probabilities_is_judged_by_its_brier_score():
    (X, y), new, truth = table(300), NEW[:300], TRUTH[:300] > 3
    estimator = cwcf.CostAwareClassifier(budget=2, loss="brier", method="cascade", effort=0.05)
    brier = np.mean((estimator.fit(X, y > 3).predict_proba(new)[:, 1] - truth) ** 2)
    assert cwcf.cost_scorer(estimator, new, truth) == pytest.approx(-brier)
    found = cwcf.evaluate(estimator, new, truth, rivals=False, by="ward").to_dict()
    low, high = found["intervals"]["brier"]
    assert found["brier"] == pytest.approx(brier) and low < brier < high
    points = {own["budget"]: own for own in estimator.model_.tradeoff(new, truth)}
    assert points[2]["brier"] == pytest.approx(brier)


@pytest.mark.slow
def test_a_cascade_buys_one_cheap_test_in_place_of_dear_ones_that_repeat_it():
    """Three dear tests each measure `size` more exactly, but by too little to be worth it."""
    random = np.random.default_rng(100)
    size, grade = random.normal(size=(2, 600))
    exact = {name: size + 0.02 * random.normal(size=600) for name in "xyz"}
    X = pd.DataFrame({"size": size + 0.08 * random.normal(size=600), "grade": grade, **exact})
    prices = {"size": 2, "grade": 8, "x": 3, "y": 3, "z": 3}
    estimator = cwcf.CostAwareRegressor(prices, 10, method="cascade", effort=0.1)
    y = 3 * size + 1.2 * grade + 0.3 * random.normal(size=600)
    assert estimator.fit(X, y).acquire(X).spent.mean() <= 10.2


def test_a_small_cascade_says_how_many_cases_stop_early():
    estimator = cwcf.CostAwareRegressor(error_cost=1, method="cascade", effort=0.1)
    stated = re.findall(r"(\d+)% of cases", estimator.fit(*table(240, 200)).describe())
    spent = estimator.acquire(NEW).spent
    early = sum(map(int, stated[:-1])) / 100
    assert early == pytest.approx(np.mean(spent < spent.max()), abs=0.05)


def test_a_limit_on_the_risk_of_an_estimate_is_worded_in_the_units_of_the_score():
    assert SquaredError(np.array([[50.0]])).risk_in_words(50 * 3**2).endswith("error is at most 3")


def test_a_staked_score_calibrates_its_intervals_on_each_row_once():
    X, y = table(300)
    model = running(error_cost="size").fit(X.assign(size=np.tile([0.1, 1, 50], 100)), y).model_
    mass, proba = model.planner.on_unseen_rows(Solution(model.policy, model.acting_terms))
    assert len(mass) == len(proba) == 300


def test_true_and_false_are_a_score_in_a_file_as_in_python(tmp_path):
    X, y = table(100)
    X.assign(ill=y > 0).to_csv(past := tmp_path / "past.csv", index=False)
    flags = ["--score", "ill", "--error-cost", "50", "--method", "running_score", "--folds", "0"]
    assert not main(["fit", str(past), *flags, "-o", str(path := tmp_path / "m.cwcf")])
    expected = running(error_cost=50).fit(X, y > 0).predict(NEW)
    assert cwcf.Model.load(path).acquire(NEW).value == pytest.approx(expected)


def test_the_warnings_of_a_shift_speak_of_scores():
    estimator, high = running(error_cost=5).fit(*table(300)), TRUTH > 3
    found = cwcf.evaluate(estimator, NEW[high], TRUTH[high], rivals=False).to_dict()
    said = " ".join([*found["warnings"], *found["notes"]])
    assert "get an estimate that is above" in said and "The scores have moved" in said
    assert "class" not in said


def test_a_worksheet_says_that_its_intervals_need_every_result():
    X, y = table(300)
    assert "far wider if a test cannot be had" in running(error_cost=50).fit(X, y).describe()


def test_a_promise_that_holes_rule_out_names_the_lacking_test():
    X, y = table(400)
    with pytest.raises(cwcf.InputError, match=r"lack 'a'.*no similar row.*--audit"):
        running(max_error=y.std() / 2, blanks="extrapolated").fit(X.assign(a=X.a[X.b < 0]), y)
    with pytest.raises(cwcf.InputError, match=r"budget\.$"):
        running(max_error=NOISE / 10).fit(X, y)


@pytest.mark.parametrize("method", ["running_score", "cascade"])
def test_intervals_are_calibrated_on_recorded_values_and_not_on_filled_ones(method):
    def rows(count):
        kind, size = random.integers(4, size=count), random.normal(size=count)
        X = pd.DataFrame({"size": size, "kind": np.array(list("wxyz"), object)[kind]})
        return X, size + np.array([0, 3, -2, 1])[kind] + 0.5 * random.normal(size=count)

    random = np.random.default_rng(0)
    (X, y), (new, truth) = rows(1000), rows(3000)
    X.loc[random.random(len(X)) < 0.6, "kind"] = np.nan
    model = cwcf.CostAwareRegressor(0.05, 4, method=method, effort=0.05).fit(X, y).model_
    for own in model, model.with_terms(error_cost=8):
        out = own.acquire(new)
        assert 0.86 < np.mean((out.low <= truth) & (truth <= out.high)) < 0.94


@pytest.mark.slow
def test_cross_validated_intervals_cover_a_final_model_that_the_folds_do_not_resemble():
    covered = []
    for seed in range(100, 120):
        X, y = table(120, seed)
        # At this error cost `c` is worth just its price, so the fits differ on whether to buy it.
        estimator = running(error_cost=1).fit(X, y)
        found = cwcf.cross_validate(estimator, X, y, rivals=False).to_dict()["intervals"]
        real = cwcf.evaluate(estimator, *table(2000, 200), rivals=False).to_dict()
        ends = {name: found[name] for name in ("spent", "error", "r2")}
        covered.append(
            [low - 1e-9 <= real[name] <= high + 1e-9 for name, (low, high) in ends.items()]
        )
    assert np.sum(covered, 0).min() >= 17


def test_the_interval_of_a_total_allows_for_large_stakes_that_the_sample_missed():
    X, y = table(1000)
    stakes = np.where(np.arange(2000) % 200 == 0, 1e4, 0.01)
    estimator = running(error_cost="stake").fit(X.assign(stake=stakes[:1000]), y)
    new, small = NEW.assign(stake=stakes), stakes < 1
    whole = cwcf.evaluate(estimator, new, TRUTH, rivals=False).to_dict()["total_cost"]
    found = cwcf.evaluate(estimator, new[small][:200], TRUTH[small][:200], rivals=False).to_dict()
    assert 10 * found["total_cost"] < whole < found["intervals"]["total_cost"][1]


def test_a_code_for_a_missing_score_gets_a_note():
    X, y = table(200)
    with pytest.warns(cwcf.CwcfWarning, match="The score has -999.*--missing=-999"):
        running().fit(X, np.where(np.arange(200) < 3, -999, y))


@pytest.mark.parametrize(
    ("column", "is_leak"),
    [
        (lambda y: np.exp(-y / 10), True),
        (lambda y: np.array(list("dbace"))[np.digitize(y, [-4, -1, 2, 5])], True),
        (lambda y: y + np.random.default_rng(0).normal(0, 0.3, len(y)), False),
        (lambda y: np.arange(len(y)) % 3 * (np.arange(len(y)) < 3), False),
    ],
)
def test_a_column_that_is_the_score_in_other_words_is_named(column, is_leak, recwarn):
    X, y = table(300)
    running().fit(X.assign(other=column(y)), y)
    assert any("read off 'other'" in str(own.message) for own in recwarn) == is_leak


@pytest.mark.slow
def test_with_no_error_cost_a_model_of_probabilities_meets_its_rivals_by_the_brier_score(tmp_path):
    X, y = table(300)
    estimator = cwcf.CostAwareClassifier(budget=1, loss="brier", method="mixture", effort=0.1)
    evidence = cwcf.evaluate(
        estimator.fit(X, y > 0), NEW[:300], TRUTH[:300] > 0, training=(X, y > 0)
    )
    found = evidence.to_dict()
    everything = found["rivals"]["buying everything"]
    assert everything["brier_difference"] == pytest.approx(found["brier"] - everything["brier"])
    assert everything["verdict"] == "spends less; a worse Brier score"
    evidence.save_page(tmp_path / "page.html")
    assert "brier, model minus rival" in (tmp_path / "page.html").read_text("utf-8")
    assert f"Its Brier score is {found['brier']:.4f}" in " ".join(str(evidence).split())
    assert "brier - rival's" in str(evidence) and "brier_difference" in evidence.comparison


def test_rows_like_those_that_the_weights_stand_for_are_no_shift():
    X, y = table(5000)
    kept = np.random.default_rng(0).random(len(y)) < np.where(y > 3, 1, 0.1)
    estimator = running(budget=1).fit(X[kept], y[kept], sample_weight=np.where(y > 3, 1, 10)[kept])
    assert not estimator.acquire(NEW).warnings
    assert "'a' has shifted" in estimator.acquire(NEW.assign(a=NEW.a + 1.5)).warnings[0]


@pytest.mark.parametrize(("people", "is_learned"), [(2, False), (8, True)])
def test_the_points_of_any_other_category_are_not_the_scores_of_a_few_people(people, is_learned):
    X, y = table(600)
    X.loc[: people - 1, "ward"] = [f"rare {number // 2}" for number in range(people)]
    estimator = running(prices=0.01, error_cost=5).fit(X, y + 8 * (np.arange(600) < people))
    excess = np.mean(estimator.predict(X[:people]) - y[:people])
    assert excess == pytest.approx(8 if is_learned else 2 / 3, abs=1)


@pytest.mark.slow
def test_a_cascades_intervals_allow_for_every_test_that_is_unavailable():
    random = np.random.default_rng(100)
    X = random.normal(size=(4000, 5))
    y = X.sum(1) + 0.5 * random.normal(size=4000)
    model = cwcf.CostAwareRegressor(0.2, 10, method="cascade", effort=0.3).fit(X[:1000], y[:1000])
    out = model.acquire(np.where(np.arange(5) < 4, np.nan, X[1000:]))
    assert np.mean(out.high - out.low) == pytest.approx(2 * 1.645 * 4.25**0.5, rel=0.15)
