"""The steps before a user's own model, on loans of which few default."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cwcf

PRICES = {"age": 0, "income": 0, "debt": 1, "history": 2, "bureau": 4}
WEIGHTS, MISS, FALSE_ALARM = np.array([-0.3, -0.9, 0.6, 0.6, 1.1]), 1000, 100
ERROR_COSTS = np.array([[0, FALSE_ALARM], [MISS, 0]])
pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


class Scorecard:
    """It knows the true chance of a default, and declines a loan above `threshold`."""

    classes_ = np.array([0, 1])

    def __init__(self, threshold):
        self.threshold = threshold

    def predict_proba(self, X):
        chance = expit(np.asarray(X) @ WEIGHTS - 3.7)
        return np.column_stack([1 - chance, chance])

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > self.threshold) * 1


def loans(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 5)), columns=list(PRICES))
    return X, (random.random(rows) < Scorecard(0).predict_proba(X)[:, 1]) * 1


NEW = loans(8000, 200)[0]
TRUE = Scorecard(0).predict_proba(NEW)


@pytest.mark.parametrize("seed", [100, 101])
def test_it_reads_what_is_free_and_is_no_dearer_than_the_model_alone(seed):
    own = Scorecard(FALSE_ALARM / (FALSE_ALARM + MISS))
    model = cwcf.CostAwareClassifier(
        PRICES, ERROR_COSTS, final_model=own, effort=0.2, random_state=0
    )
    out, expected = model.fit(*loans(5000, seed)).acquire(NEW), TRUE @ ERROR_COSTS
    assert out.bought[:, :2].all()
    cost = out.spent + expected[np.arange(len(NEW)), out.label]
    assert cost.mean() <= sum(PRICES.values()) + expected.min(1).mean()


def test_rows_that_stop_early_state_the_models_expected_probability(tmp_path):
    own = Scorecard(0.5)
    model = cwcf.CostAwareClassifier(
        PRICES, final_model=own, min_agreement=0.98, effort=0.2, random_state=0
    )
    out = model.fit(loans(5000, 100)[0]).acquire(NEW)
    early, stated = ~out.handed_over, out.proba[:, 1]
    assert early.mean() > 0.5 and (out.label == own.predict(NEW)).mean() >= 0.98
    for part in np.array_split(np.flatnonzero(early)[stated[early].argsort()], 3):
        assert stated[part].mean() == pytest.approx(TRUE[part, 1].mean(), rel=0.2)
    assert model.new_case().proba[1] == pytest.approx(TRUE[:, 1].mean(), rel=0.1)
    model.save(tmp_path / "m.cwcf")
    assert np.allclose(
        cwcf.load(tmp_path / "m.cwcf", final_model=own).predict_proba(NEW), out.proba
    )
