"""Inputs that break the libraries underneath, through both estimators."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import cwcf

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")]
MAKERS = {
    **{
        name: partial(cwcf.CostAwareClassifier, method=name, effort=0.2)
        for name in ("panel", "protocol", "mixture", "lookahead")
    },
    **{
        name: partial(cwcf.MissingValueClassifier, name, effort=0.25)
        for name in ("mlp_masked", "xgboost_masked", "mice_mlp_static", "transformer_batch")
    },
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def awkward_table(rows=240):
    random = np.random.default_rng(0)
    y = random.choice([0, 2], rows)
    table = pd.DataFrame(
        {
            "Feature 1": 3.0 * y + random.normal(size=rows),
            "age<40": pd.array(np.where(random.random(rows) < 0.2, None, y > 0), "boolean"),
            "größe": pd.array(
                np.where(random.random(rows) < 0.2, pd.NA, random.integers(9, size=rows)), "Int64"
            ),
            0: np.where(random.random(rows) < 0.2, None, np.array(["low", "mid", "high"])[y]),
            "never measured": np.nan,
        }
    )
    return table, y


def test_odd_names_types_holes_and_labels(make):
    table, y = awkward_table()
    y[-1] = 7
    model = make()
    if hasattr(model, "blanks"):  # the same holes come back in use
        model.set_params(blanks="unavailable")
    with pytest.warns(cwcf.CwcfWarning, match=r"\[7\] have under 5 rows"):
        model.fit(table, y)
    table.loc[5] = None
    table["never measured"] = table["Feature 1"]
    proba = model.predict_proba(table)
    assert model.classes_.tolist() == [0, 2, 7] and proba.shape == (240, 3)
    assert model.score(table, y) > 0.9
    assert proba[5] == pytest.approx([np.mean(y == label) for label in (0, 2, 7)], abs=0.02)
    if hasattr(model, "acquire"):
        free = model.with_terms(prices=0).acquire(table)
        bought, filled = set().union(*free.order), {"Feature 1", "age<40", "größe", 0}
        assert "Feature 1" in bought and bought <= filled
        if model.method_ == "lookahead":  # only it takes whatever is free
            assert bought == filled


@pytest.mark.brief("teacher", "trees", "networks")
def test_more_columns_than_rows(make):
    x = np.random.default_rng(0).normal(size=(4, 6))
    assert set(make().fit(x, list("abab")).predict(x)) <= {"a", "b"}


def test_infinity_and_stray_words_are_errors_with_their_place(make):
    table, y = awkward_table()
    for value in (np.inf, "high"):
        broken = table.astype({"Feature 1": object})
        broken.loc[17, "Feature 1"] = value
        with pytest.raises(cwcf.InputError, match="row 17, column 'Feature 1'"):
            make().fit(broken, y)


@pytest.mark.parametrize("name", ["panel", "protocol", "mixture", "lookahead", "mlp_masked"])
def test_one_wild_value_does_not_hide_a_feature(name):
    table, y = awkward_table()
    x = table[["Feature 1"]].to_numpy().copy()
    x[:3, 0] = 1e6, -1e9, 1e12
    assert MAKERS[name]().fit(x, y).score(x, y) > 0.95


@pytest.mark.parametrize(
    "estimator",
    [
        cwcf.CostAwareClassifier(effort=0.1),
        cwcf.MissingValueClassifier(effort=0.1, method="mlp_masked"),
    ],
)
@pytest.mark.brief("teacher", "trees", "networks")
def test_scikit_learns_own_checks(estimator):
    reason = "a weight and as many copies of a row give other random draws, and so another network"
    expected = {"check_sample_weight_equivalence_on_dense_data": reason}
    results = check_estimator(
        estimator, expected_failed_checks=expected, on_fail=None, on_skip=None
    )
    assert not [
        (each["check_name"], each["exception"]) for each in results if each["status"] == "failed"
    ]
    assert len(results) > 50


@pytest.mark.brief("teacher", "trees", "networks")
def test_model_selection():
    table, y = awkward_table()
    x = table[["Feature 1"]]
    pipeline = make_pipeline(StandardScaler(), cwcf.CostAwareClassifier(error_cost=100, effort=1))
    assert cross_val_score(pipeline, x, y, cv=2).min() > 0.9
    grid = {"costawareclassifier__budget": [0, 1]}
    search = GridSearchCV(pipeline, grid, scoring=cwcf.cost_scorer, cv=2).fit(x, y)
    assert search.best_params_ == {"costawareclassifier__budget": 1}
    assert search.best_score_ > -10


@pytest.mark.brief("teacher", "trees", "networks")
def test_sample_weights_shift_the_answer():
    x, y = np.zeros((100, 1)), np.arange(100) < 30
    for model in (cwcf.CostAwareClassifier(effort=1), cwcf.MissingValueClassifier(effort=0.2)):
        assert model.fit(x, y, sample_weight=np.where(y, 10, 1)).predict(x).all()


def test_remarks_wrong_labels_and_a_folder_are_named(tmp_path):
    table, y = awkward_table()
    table["remarks"] = [f"called back on day {row}" if row < 9 else None for row in range(len(y))]
    with pytest.warns(cwcf.CwcfWarning, match="'remarks', looks like free text"):
        model = cwcf.MissingValueClassifier(effort=0.05).fit(table, y)
    with pytest.raises(cwcf.InputError, match="knows no class '(ill|well)'"):
        model.score(table, np.where(y, "ill", "well"))
    assert model.score(table, y.astype(str)) == model.score(table, y)
    answers = model.predict(table)
    answers[:60] = 5
    assert model.score(table, answers) == 0.75
    with pytest.raises(cwcf.InputError, match="is a folder"):
        model.save(tmp_path)


def test_a_declared_category_that_is_empty_at_fit_is_never_bought():
    table, y = awkward_table()
    table = table[["Feature 1"]].assign(note=None)
    model = cwcf.CostAwareClassifier([1, 0], 100, categorical=["note"], effort=0.1).fit(table, y)
    out = model.acquire(table.assign(note="filled now"))
    assert not out.bought[:, 1].any() and (out.label == y).mean() > 0.95
