"""The estimator that estimates a number, and chooses row by row which features to buy for it."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from cwcf.core.arrays import Array
from cwcf.core.squared_error import COVERAGE
from cwcf.errors import InputError
from cwcf.files.targets import Score
from cwcf.fit import inputs
from cwcf.fit.buying import BuyingEstimator
from cwcf.fit.fit_model import fit_model
from cwcf.fit.records.grouping import as_weights
from cwcf.fit.training_data import labelled_rows
from cwcf.runtime.max_error import MaxError, read_max_error
from cwcf.runtime.model import Model


class CostAwareRegressor(RegressorMixin, BuyingEstimator):
    """A regressor that buys features as it needs them, and gives an interval with each estimate.

    It minimises the mean of spending, the cost of waiting, and `error_cost` times the squared
    error. With a budget it aims at the least error within that, and with `max_error` at the least
    spending for that error. docs/scores.md explains each aim.

    Parameters
    ----------
    prices : number, sequence, mapping, DataFrame or path, default 1
        As for `CostAwareClassifier`.
    error_cost : number or column's name, optional
        What a squared error of 1 costs, in the same money. It may be a column of `X` or a multiple,
        as in "0.01*amount". With no aim at all, an error of half the score's standard deviation
        costs 200/3 of the mean price.
    budget : number, optional
        The most that any one row may spend on features.
    mean_budget : number, optional
        What a row should spend on average. Single rows may spend more.
    max_error : number, optional
        A promise that the root mean squared error on new rows is at most this. Half the rows, and
        at most 3,000, are held back to test it.
    confidence : number, default 0.9
        The chance, over samples of training rows, that the promise holds.
    coverage : number, default 0.9
        The share of new rows whose true score should lie in their interval.
    final_model : fitted regressor or two-class classifier, optional
        Your own model. Its number, or its probability of the second class, is then the target, and
        `y` is not used. Rows that the cheap steps cannot settle buy its features and get its value.
    method : str, default "auto"
        "auto" chooses among "running_score", "protocol" and "cascade". Or name one of them.
    categorical, effort, random_state, n_jobs, verbose, wait_cost, max_waits, max_leaves, blanks
        As for `CostAwareClassifier`.

    Attributes
    ----------
    n_features_in_, feature_names_in_
        As in scikit-learn.
    model_, method_, candidates_, error_cost_
        As for `CostAwareClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> short = CostAwareRegressor(prices=1, budget=3, method="running_score").fit(X, y)
    >>> out = short.acquire(X)
    >>> float(out.spent.max()), bool((out.low < out.value).all())
    (3.0, True)
    """

    PROMISES = ("max_error",)

    def __init__(
        self,
        prices: Any = 1,
        error_cost: Any = None,
        budget: float | None = None,
        mean_budget: float | None = None,
        max_error: float | None = None,
        confidence: float = 0.9,
        coverage: float = COVERAGE,
        final_model: Any = None,
        method: str = "auto",
        categorical: Any = None,
        effort: float = 1.0,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
        wait_cost: float = 0,
        max_waits: int | None = None,
        max_leaves: int | None = None,
        blanks: Any = "unmeasured",
    ) -> None:
        self.prices = prices
        self.error_cost = error_cost
        self.budget = budget
        self.mean_budget = mean_budget
        self.max_error = max_error
        self.confidence = confidence
        self.coverage = coverage
        self.final_model = final_model
        self.method = method
        self.categorical = categorical
        self.effort = effort
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.wait_cost = wait_cost
        self.max_waits = max_waits
        self.max_leaves = max_leaves
        self.blanks = blanks

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        validation: Any = None,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """Learn from records, in which NaN is a blank.

        Parameters
        ----------
        X : array or DataFrame of shape (n, F)
        y : array of n numbers
            None with `final_model`.
        sample_weight, validation, groups, time
            As for `CostAwareClassifier.fit`.
        """
        options = self._options("cpu")
        if not (isinstance(self.coverage, Real) and 0 < float(self.coverage) < 1):
            raise InputError(
                f"coverage is {self.coverage!r}. Give a share between 0 and 1, such as 0.9."
            )
        promises = read_max_error(self.max_error, self.confidence, self.error_cost is not None)
        data = self._read(
            X,
            y,
            sample_weight,
            validation,
            groups,
            time,
            classifier=self.final_model,
            prices=self.prices,
            blanks=self.blanks,
            coverage=float(self.coverage),
        )
        goal = self._goal(data, data.loss)
        self.model_ = fit_model(data, goal, options, promises)
        return self

    @classmethod
    def _around(cls, model: Model) -> Self:
        assert isinstance(model.target, Score)
        estimator = super()._around(model).set_params(coverage=model.target.coverage)
        for promise in model.promises:
            assert isinstance(promise, MaxError)
            estimator.set_params(max_error=promise.limit, confidence=promise.confidence)
        return estimator

    def predict(self, X: Any) -> Array:
        """The estimates (n,), from only what the policy buys. `acquire` also gives intervals."""
        return self.acquire(X).value

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R squared of `predict`. With `final_model`, it is against that model's values."""
        inputs.check_same_order(X, y=y, sample_weight=sample_weight)
        estimates, rows = self.predict(X), labelled_rows(self._model, X, y)
        weights = as_weights(sample_weight, len(rows))
        weights = rows.weights * (np.ones(len(rows)) if weights is None else weights)
        return float(r2_score(rows.truth, estimates, sample_weight=weights))
