import pickle
import random as python_random
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

import cwcf
from cwcf.core.rows import Rows
from cwcf.fit.inputs import declared_columns, warn_if_holes_tell
from toys import CLINIC_PRICES, clinic

pytestmark = pytest.mark.slow

X, Y = clinic(300, seed=1)
PRICES = dict(zip(CLINIC_PRICES["feature"], CLINIC_PRICES["price"], strict=True))


def finish(case, row):
    while (name := case.ask()) is not None:
        case.tell(name, None if pd.isna(row[name]) else row[name])
    return case


@cache
def within_budget(model):
    return model.with_terms(budget=20)


def test_it_beats_buying_everything_and_nothing(clinic_model):
    rows = clinic(10_000, seed=2)  # on 300, the total cost has a standard error of 3
    assert -cwcf.cost_scorer(clinic_model, *rows) < 0.8 * min(41, 0.4 * 300)
    assert clinic_model.score(*rows) > 0.93


@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.brief("trees", "networks")
def test_properties_under_random_terms(each_model, tmp_path, seed):
    random = np.random.default_rng(seed)
    prices = CLINIC_PRICES.assign(
        price=(random.lognormal(1, 1, 6) * (random.random(6) < 0.8)).round(2)
    )
    budget = random.uniform(0, 30) if seed % 4 else None
    model = each_model.with_terms(prices=prices, error_cost=random.uniform(50, 900), budget=budget)
    rows = X[:60].mask(random.random((60, 6)) < 0.15)
    out = model.acquire(rows)

    assert out.spent.max() <= (np.inf if budget is None else budget)
    np.testing.assert_allclose(
        out.spent, out.bought @ prices["price"] + 8 * out.bought[:, 3:5].any(1)
    )
    assert not (out.bought & rows.isna().to_numpy()).any()

    scrambled = rows.where(out.bought | rows.isna(), X[60:120].fillna(0).set_axis(rows.index))
    model.save(tmp_path / "model.cwcf")
    for other in (model.acquire(scrambled), cwcf.load(tmp_path / "model.cwcf").acquire(rows)):
        assert other.order == out.order and np.array_equal(other.proba, out.proba)

    for row in range(15):
        case = finish(model.new_case(), rows.iloc[row])
        assert (list(case.bought), case.label) == (out.order[row], out.label[row])
        np.testing.assert_allclose([case.spent, *case.proba], [out.spent[row], *out.proba[row]])


def test_free_features_and_panels_are_taken_whole(clinic_models):
    bought = clinic_models("lookahead").acquire(X.dropna()).bought
    assert bought[:, 0].all() and bought[:, 3].any() and np.array_equal(bought[:, 3], bought[:, 4])


def test_lazy_fetching_asks_once_and_only_for_what_it_buys(each_model):
    calls = []

    def fetch(name, rows):
        calls.extend((row, name) for row in rows)
        return X.loc[rows, name]

    lazy = each_model.acquire_lazily(X.index, fetch)
    assert lazy.order == each_model.acquire(X).order
    answered = [call for call in calls if not pd.isna(X.loc[call])]
    assert len(calls) == len(set(calls))
    assert set(answered) == {(row, name) for row, order in enumerate(lazy.order) for name in order}
    with pytest.raises(cwcf.InputError, match="one value for each"):
        each_model.acquire_lazily(X.index, lambda name, rows: [1])


def test_a_round_is_fetched_in_one_call(each_model):
    calls = []

    def fetch(names, rows):
        calls.append(names)
        return X.loc[rows, names]

    lazy = each_model.acquire_lazily(X.index, fetch, by_round=True)
    assert lazy.order == each_model.acquire(X).order
    assert {("iron" in names, "sugar" in names) for names in calls} <= {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize("by_round", [False, True])
def test_a_fetch_that_fails_for_one_row_need_not_lose_the_batch(each_model, by_round):
    def fetch(names, rows):
        if 3 in rows:
            raise TimeoutError
        return X.loc[rows, names]

    with pytest.raises(TimeoutError):
        each_model.acquire_lazily(range(9), fetch, by_round)
    with pytest.warns(cwcf.CwcfWarning, match="could not be fetched"):
        lazy = each_model.acquire_lazily(range(9), fetch, by_round, on_error="unavailable")
    expected = each_model.acquire(X[:9]).order
    assert lazy.order == [*expected[:3], [], *expected[4:]]
    assert {row for row, _, _ in lazy.failures} == {3}


def test_a_case_is_taken_up_again_at_any_point(each_model):
    for _, row in X[:10].iterrows():
        case = each_model.new_case(known={"pain": row["pain"]})
        unbroken = finish(each_model.new_case(known={"pain": row["pain"]}), row)
        while (name := case.ask()) is not None:
            case.tell(name, row[name])
            case = each_model.new_case(case.known, case.bought, case.unavailable)
        assert (case.bought, case.spent, case.label) == (
            unbroken.bought,
            unbroken.spent,
            unbroken.label,
        )
        assert "pain" not in case.bought


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("scna", 1, "Did you mean 'scan'"),
        ("iron", "lots", "takes a number"),
        ("iron", np.inf, "takes a number"),
        ("iron", [1, 2], "one value"),
        ("pain", "hihg", "Did you mean 'high'"),
        ("age", 50, "told already"),
        ("scan", 1, "budget"),
    ],
)
def test_a_wrong_tell_changes_nothing(each_model, name, value, message):
    case = within_budget(each_model).new_case(known={"age": 61})
    before = repr(case), case.ask(), case.spent, case.proba.tolist()
    with pytest.raises(cwcf.InputError, match=message):
        case.tell(name, value)
    assert (repr(case), case.ask(), case.spent, case.proba.tolist()) == before


def test_the_reason_agrees_with_the_case(each_model):
    case = each_model.new_case(known={"age": 52})
    reason = case.reason()
    name, worth, price = reason.purchases[0]
    assert name == case.ask() and worth > price > 0
    assert reason.likeliest[0] == (case.label, case.proba.max())


def test_with_terms_keeps_clears_and_leaves_the_original(each_model):
    before = each_model.acquire(X).spent
    capped = each_model.with_terms(budget=5)
    assert capped.with_terms(error_cost=400).acquire(X).spent.max() <= 5 < before.max()
    assert np.array_equal(capped.with_terms(budget=None).acquire(X).spent, before)
    assert np.array_equal(each_model.acquire(X).spent, before)
    assert each_model.with_terms(error_cost=None).error_cost_ == pytest.approx(41 / 6 * 200 / 3)
    lavish = each_model.with_terms(error_cost=None, budget=41).acquire(X).spent.mean()
    # The cascade makes no mistake on the few rows that it plans on, so it sees nothing to gain.
    assert lavish > before.mean() or (each_model.method_, lavish) == ("cascade", before.mean())


def test_lookahead_says_when_terms_are_beyond_its_training(clinic_models):
    with pytest.warns(cwcf.CwcfWarning, match="beyond the range"):
        clinic_models("lookahead").with_terms(error_cost=1e6)


@pytest.mark.brief("teacher", "trees")
def test_a_mean_budget_is_met_at_fit_and_after(clinic_model):
    assert clinic_model.with_terms(mean_budget=20).acquire(X).spent.mean() == pytest.approx(
        20, rel=0.15
    )
    model = cwcf.CostAwareClassifier(PRICES, mean_budget=12, effort=0.1).fit(*clinic(600))
    assert model.acquire(X).spent.mean() == pytest.approx(12, rel=0.2)


@pytest.mark.brief("trees")
def test_tradeoff_rises_and_passes_through_the_model(clinic_model):
    curve = clinic_model.tradeoff(X, Y).set_index("error_cost")
    assert list(curve) == ["spent", "accuracy", "total_cost"]
    assert curve["spent"].iloc[-1] > 2 * curve["spent"].iloc[0]
    assert curve.loc[300, "total_cost"] == pytest.approx(-cwcf.cost_scorer(clinic_model, X, Y))


def test_the_candidates_are_a_table(clinic_model):
    table = clinic_model.candidates_
    names = ["panel", "protocol", "running_score", "mixture", "cascade", "lookahead"]
    assert table.index.tolist() == table["method"].tolist() == names
    assert table.index[table["chosen"]].tolist() == [clinic_model.method_]


def test_columns_go_by_name(clinic_model):
    shuffled = X[X.columns[::-1]].rename(columns=str.title).assign(extra=1)
    assert np.array_equal(clinic_model.predict_proba(shuffled), clinic_model.predict_proba(X))
    with pytest.raises(cwcf.InputError, match="no column 'scan'"):
        clinic_model.predict(X.drop(columns="scan"))


@pytest.mark.brief("teacher", "trees")
def test_fitting_leaves_no_trace(capsys):
    def state():
        numpy_state = np.random.get_state()  # noqa: NPY002
        return pickle.dumps(
            [
                python_random.getstate(),
                numpy_state,
                torch.get_rng_state().tolist(),
                torch.get_num_threads(),
                warnings.filters,
                1e-310 / 2,
            ]
        )

    cwcf.CostAwareClassifier(effort=0.01).fit(X, Y)  # imports may add warning filters
    torch.set_num_threads(2)
    before = state()
    cwcf.CostAwareClassifier(effort=0.01).fit(X, Y)
    assert state() == before
    torch.set_num_threads(1)
    assert capsys.readouterr() == ("", "")


@pytest.mark.brief("teacher", "trees")
def test_holes_that_predict_the_label_get_a_warning():
    with pytest.warns(cwcf.CwcfWarning, match="'scan' is missing predicts the label"):
        cwcf.CostAwareClassifier(effort=0.01).fit(X.assign(scan=X["scan"].where(Y == "ill")), Y)


@pytest.mark.filterwarnings("error")
def test_holes_that_a_recorded_column_explains_get_no_warning():
    random = np.random.default_rng(0)
    y = random.integers(2, size=2000)
    x = y[:, None] + random.normal(size=(2000, 2))
    x[random.random(2000) < 0.4 + 0.15 * x[:, 0], 1] = np.nan
    assert np.isnan(x[y == 1, 1]).mean() > np.isnan(x[y == 0, 1]).mean() + 0.12
    warn_if_holes_tell(Rows(x, y), ["hint", "scan"], 2)


def test_other_methods_work_and_say_what_they_cannot_do(tmp_path):
    model = cwcf.CostAwareClassifier(CLINIC_PRICES, 300, method="budget_prune").fit(*clinic(600))
    assert model.score(X, Y) > 0.9
    assert finish(model.new_case(), X.iloc[0]).spent == model.acquire(X).spent[0]
    for action in (
        model.with_terms,
        lambda: model.tradeoff(X, Y),
        lambda: model.save(tmp_path / "m"),
    ):
        with pytest.raises(cwcf.InputError, match="'budget_prune' cannot"):
            action()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prices": PRICES | {"age": -1}}, "price of 'age' is -1"),
        ({"prices": [1, 2]}, "2 values for 6 features"),
        ({"error_cost": 0}, "above 0"),
        ({"budget": -1}, "budget is -1"),
        ({"method": "lookahed"}, "Did you mean 'lookahead'"),
        ({"max_leaves": 2.5}, "max_leaves is 2.5"),
        ({"max_leaves": 4, "method": "lookahead"}, "no leaves"),
        ({"effort": 0}, "effort is 0"),
        ({"categorical": ["agee"]}, "Did you mean 'age'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(cwcf.InputError, match=message):
        cwcf.CostAwareClassifier(**arguments).fit(X, Y)


@pytest.mark.parametrize("given", [[False, True, False], np.arange(3) == 1, [1], 1, "b", {"b"}])
def test_categorical_columns_go_by_mask_position_or_name(given):
    assert declared_columns(given, ["a", "b", "c"]) == ["b"]


def test_fetch_may_return_one_column_of_a_table(clinic_model):
    lazy = clinic_model.acquire_lazily(range(20), lambda name, rows: X.loc[rows, [name]])
    assert lazy.order == clinic_model.acquire(X[:20]).order


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.predict("cases.csv"), "pandas.read_csv"),
        (lambda model: model.predict(X.iloc[0].to_dict()), "a list of dicts"),
        (lambda model: model.predict(X.iloc[0]), "X: Expected 2D array"),
        (lambda model: model.new_case(known=["age"]), "as {feature: value}"),
        (lambda model: model.new_case(unavailable=3), "no feature 3"),
        (lambda model: model.acquire_lazily(3, print), "a list of rows"),
        (lambda model: model.acquire_lazily([0], lambda name, rows: [[1, 2]]), "one value for"),
        (lambda model: model.with_terms(prices=[1] * 5 + [[1]]), "The price of 'scan'"),
        (lambda model: model.with_terms(error_cost=[[0, 1], [1]]), "a row and a column"),
        (lambda model: model.with_terms(error_cost={"ill": 5, "well": 1}), "{answer: cost}"),
        (lambda model: type(model)().fit(X, "outcome"), "the labels themselves"),
        (lambda model: type(model)().fit(X, X["scan"]), "y: Unknown label type"),
        (lambda model: type(model)(categorical=[True]).fit(X, Y), "a mask of 1 values"),
    ],
)
def test_slips_raise_input_errors(clinic_model, call, message):
    with pytest.raises(cwcf.InputError, match=message):
        call(clinic_model)
