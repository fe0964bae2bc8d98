"""The scorer for scikit-learn's model selection."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metadata_routing import MetadataRequest

from cwcf.core.terms import Terms
from cwcf.errors import InputError, note
from cwcf.files.pricing.stake_column import check_stakes_of, read_error_cost
from cwcf.fit import inputs
from cwcf.fit.buying import BuyingEstimator
from cwcf.fit.records.censoring import weighting
from cwcf.fit.records.grouping import Records
from cwcf.fit.training_data import labelled_rows
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

# What a model with no total cost may be scored by. The first that its loss gives is taken.
MEASURES = {
    "error": "root mean squared error",
    "brier": "Brier score",
    "mistakes": "share of mistakes",
    "spent": "mean spending",
}


@dataclass(frozen=True, eq=False)
class CostScorer:
    """Minus the mean total cost: the `scoring` for model selection.

    Call it as `cost_scorer(estimator, X, y, sample_weight=None, error_cost=None)`. The estimator
    may be inside a `Pipeline`, a fitted search or a `FrozenEstimator`. Blanks are read as in its
    fit, and as `evaluate` reads them. Under metadata routing it asks for `sample_weight`. With a
    `final_model`, `y` may be left out, and that model's answers then count as right.

    Each model is scored at its own error cost, unless one is stated. So to compare budgets, use
    `cost_scorer.at(500)`. A model with no error cost has no total. Its score is minus its share of
    mistakes (its root mean squared error or its Brier score, if that is its loss). Under
    `min_agreement` or `max_error` it is minus its mean spending.

    Examples
    --------
    >>> import cwcf
    >>> X = [{"fever": 36.5 + row % 4} for row in range(80)]
    >>> y = ["ill" if row["fever"] > 38 else "well" for row in X]
    >>> estimator = cwcf.CostAwareClassifier(2, budget=2, method="panel", effort=0.1).fit(X, y)
    >>> cwcf.cost_scorer.at(500)(estimator, X, y)
    -2.0
    """

    error_cost: Any = None
    __name__ = "cost_scorer"

    def at(self, error_cost: Any) -> "CostScorer":
        """A scorer that counts every model's mistakes at this error cost, in any of its forms."""
        return CostScorer(error_cost)

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        error_cost: Any = None,
    ) -> float:
        model, rows = _unwrapped(estimator, X)
        if error_cost is None:
            error_cost = self.error_cost
        elif sample_weight is None:
            _check_no_weights_are_lost(model)
        inputs.check_same_order(X, y=y, sample_weight=sample_weight)
        labelled = labelled_rows(model, rows, y)
        labelled = replace(
            labelled,
            weight=Records.stated(len(labelled), weights=sample_weight).weights_of(labelled),
        )
        terms = model.terms if error_cost is None else _at_error_cost(model, error_cost)
        check_stakes_of(rows, labelled.x, terms.stake, model.schema)
        outcome = model.replay(labelled.x).with_final_answers(labelled)
        outcome = replace(outcome, stakes=terms.stakes(labelled.x))
        weighted = weighting(labelled, outcome, model.unmeasured)
        if (means := weighted.metrics(outcome, labelled.truth, terms)) is None:
            note("These rows lack too many of the tests that the model orders. Its score is NaN.")
            return np.nan
        if error_cost is not None or has_total_cost(model):
            return -means["total_cost"]
        agrees = any(promise.sets_the_loss for promise in model.promises)
        means["mistakes"] = 1 - means.get("accuracy", 0)
        measure = "spent" if agrees else next(name for name in MEASURES if name in means)
        note(
            "The model has no error cost, and so no total cost. Its score is minus its"
            f" {MEASURES[measure]}. To count both spending and mistakes, state an error cost:"
            " cost_scorer.at(500)."
        )
        return -means[measure]

    def get_metadata_routing(self) -> MetadataRequest:
        """What scikit-learn's metadata routing is to pass on to this scorer: the rows' weights."""
        request = MetadataRequest(owner=self.__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """Without routing, a search with several scorers asks each of them this."""
        return True


cost_scorer = CostScorer()


def _unwrapped(estimator: Any, rows: Any) -> tuple[Model, Any]:
    """Returns the model inside `estimator`, and the rows after any transformers before it."""
    while not isinstance(estimator, BuyingEstimator):
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif hasattr(estimator, "steps"):
            *before, (_, estimator) = estimator.steps
            for _, step in before:
                if hasattr(step, "transform"):  # a sampler or "passthrough" acts only in a fit
                    rows = step.transform(rows)
        else:
            raise InputError(
                f"cost_scorer scores a CostAwareClassifier or a CostAwareRegressor, not a"
                f" {type(estimator).__name__}."
            )
    return estimator._model, rows


def _check_no_weights_are_lost(model: Model) -> None:
    """Refuses to score a weighted fit without weights, when metadata routing is on.

    That happens if `functools.partial` wraps the scorer, as it hides the request for weights.
    """
    is_weighted = "sample_weight" in model.fitted_with.get("stated", ())
    if is_weighted and get_config()["enable_metadata_routing"]:
        raise InputError(
            "The model was fitted with sample_weight, but the scorer got none: metadata routing"
            " passes nothing to a functools.partial. Use cost_scorer.at(error_cost) in its place."
        )


def _at_error_cost(model: Model, error_cost: Any) -> Terms:
    """Returns the model's terms with another error cost, ordered as the model's answers are."""
    if model.goal.loss:
        costs, _, stake = read_error_cost(error_cost, model.schema, None)
        return model.terms.with_error_costs(costs).with_stake(stake)
    costs, extra, stake = read_error_cost(error_cost, model.schema, model.classes.tolist())
    if lacking := [answer for answer in model.goal.extra_answers if answer not in extra]:
        raise InputError(f"The model may answer {lacking[0]!r}. Give error_cost a column for it.")
    classes = len(model.classes)
    order = [*range(classes), *(classes + extra.index(own) for own in model.goal.extra_answers)]
    stake = stake and stake._replace(follows=stake.follows[:, order])
    return model.terms.with_error_costs(costs[:, order]).with_stake(stake)
