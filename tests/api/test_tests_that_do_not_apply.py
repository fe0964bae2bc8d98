"""A test that a prerequisite rules out is not one whose result is unavailable."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import cwcf

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
CONDITIONS = ["sex=f", "age<=50"]


def patients(rows, seed, condition="sex=f"):
    """Returns rows, who of them the scan applies to, and its result, which is 0 for the others."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"hint": random.normal(size=rows), "sex": random.choice(["f", "m"], rows)})
    X["age"] = random.integers(21, 81, rows)
    applies = (X.sex == "f" if condition == "sex=f" else X.age <= 50).to_numpy()
    result = applies & (random.random(rows) < 0.5)
    return X.assign(scan=np.where(applies, result, np.nan)), applies, result


def prices(condition):
    table = {"feature": ["hint", "sex", "age", "scan"], "price": [1, 0.1, 0.1, 1]}
    return pd.DataFrame(table | {"requires": ["", "", "", condition]})


def scored(rows, seed, condition):
    X, applies, result = patients(rows, seed, condition)
    noise = 0.5 * np.random.default_rng(seed + 1).normal(size=rows)
    return X, applies, (X.hint + 8 * result + noise).to_numpy()


@cache
def estimator(condition):
    X, _, y = scored(1000, 100, condition)
    return cwcf.CostAwareRegressor(prices(condition), 5, method="running_score").fit(X, y)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_score_is_as_sure_where_a_test_does_not_apply_and_unsure_where_it_fails(condition):
    X, applies, y = scored(4000, 200, condition)
    exempt = estimator(condition).acquire(X[~applies])
    assert np.mean(exempt.high - exempt.low) == pytest.approx(2 * 1.645 * 0.5, rel=0.15)
    assert np.mean(exempt.value - y[~applies]) == pytest.approx(0, abs=0.1)
    for rows, truth, variance in [
        (X[applies].assign(scan=np.nan), y[applies], 16.25),
        (X.assign(sex=None, age=np.nan), y, 12.25),
    ]:
        out = estimator(condition).acquire(rows)
        assert np.mean(out.value - truth) == pytest.approx(0, abs=0.4)
        assert np.mean((out.value - truth) ** 2) == pytest.approx(variance, rel=0.1)
        assert np.mean((out.low <= truth) & (truth <= out.high)) > 0.75


@pytest.mark.slow
def test_a_cascades_intervals_are_narrow_where_a_test_does_not_apply_and_wide_where_it_fails():
    (X, _, y), (new, applies, truth) = scored(1000, 100, "sex=f"), scored(4000, 200, "sex=f")
    model = cwcf.CostAwareRegressor(prices("sex=f"), 5, method="cascade", effort=0.3).fit(X, y)
    out = model.acquire(new.assign(scan=np.nan))
    assert np.mean((out.high - out.low)[~applies]) == pytest.approx(2 * 1.645 * 0.5, rel=0.25)
    assert ((out.low <= truth) & (truth <= out.high))[applies].mean() > 0.85


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_saved_score_knows_to_whom_a_test_applies(condition, tmp_path):
    X = scored(200, 200, condition)[0]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    estimator(condition).save(tmp_path / "m.cwcf")
    saved, own = cwcf.load(tmp_path / "m.cwcf").acquire(X), estimator(condition).acquire(X)
    assert np.allclose([saved.value, saved.high], [own.value, own.high])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["panel", "mixture"])
def test_the_probabilities_are_true_of_those_ruled_out_and_without_the_prerequisite(method):
    def labelled(rows, seed):
        X, applies, result = patients(rows, seed)
        noise = np.random.default_rng(seed + 1).logistic(size=rows)
        return X, applies, (noise < X.hint + 5 * result - 2.5).to_numpy()

    (X, _, y), (new, applies, truth) = labelled(1000, 100), labelled(4000, 200)
    model = cwcf.CostAwareClassifier(prices("sex=f"), 200, method=method, effort=0.1).fit(X, y)
    for rows, among in [
        (new[~applies], ~applies),
        (new[applies].assign(scan=np.nan), applies),
        (new.assign(sex=None), slice(None)),
    ]:
        assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(
            truth[among].mean(), abs=0.07
        )


def test_the_rows_that_are_ruled_out_do_not_excuse_a_failing_test():
    X = scored(1000, 200, "sex=f")[0]
    assert not estimator("sex=f").acquire(X).warnings
    failing = X.assign(scan=X.scan.mask(np.arange(len(X)) % 2 == 0))
    warnings = " ".join(estimator("sex=f").acquire(failing).warnings)
    assert "'scan' is unavailable in" in warnings and "against 0% blank" in warnings
