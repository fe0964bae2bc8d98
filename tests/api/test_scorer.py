"""`cost_scorer` gives the same weighted score with and without metadata routing."""

from functools import partial

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cwcf

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
X = np.random.default_rng(0).normal(size=(120, 1))
Y = np.arange(120) % 4 == 0
WEIGHTS = np.where(Y, 1, 3.0)  # the rare class is a quarter of the rows, and a tenth of the weight
SPLIT = [(np.arange(60), np.arange(60, 120))]


def blind():
    return cwcf.CostAwareClassifier(1000, 100, method="panel", effort=0.02)


def searched(estimator, scoring, key="score"):
    search = GridSearchCV(
        estimator, {}, scoring=scoring, cv=SPLIT, refit=False, error_score="raise"
    )
    return search.fit(X, Y, sample_weight=WEIGHTS).cv_results_[f"mean_test_{key}"][0]


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_scores_by_the_weights(routing):
    with config_context(enable_metadata_routing=routing):
        estimator = blind().set_fit_request(sample_weight=True) if routing else blind()
        assert searched(estimator, cwcf.cost_scorer) == pytest.approx(-10)
        several = {"own": cwcf.cost_scorer, "dear": cwcf.cost_scorer.at(500)}
        assert searched(estimator, several, "dear") == pytest.approx(-50)


def test_cross_validate_routes_the_weights_past_a_pipeline():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), blind().set_fit_request(sample_weight=True))
        given = {"scoring": cwcf.cost_scorer, "cv": SPLIT, "params": {"sample_weight": WEIGHTS}}
        assert cross_validate(pipeline, X, Y, **given)["test_score"] == pytest.approx([-10])


def test_a_partial_gets_the_weights_or_is_refused():
    scorer = partial(cwcf.cost_scorer, error_cost=500)
    assert searched(blind(), scorer) == pytest.approx(-50)
    with config_context(enable_metadata_routing=True), pytest.raises(cwcf.InputError, match="at"):
        searched(blind().set_fit_request(sample_weight=True), scorer)
