"""The estimator that chooses, row by row, which features to buy."""

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cwcf.api import saving
from cwcf.api.acquisition import Acquisition, lazy_fetch
from cwcf.api.base import TableClassifier
from cwcf.api.case import Case
from cwcf.api.goals import Goal, aimed_at, blurred_sample, scaled
from cwcf.arrays import Array
from cwcf.data.error_costs import read_error_costs
from cwcf.data.pricing import read_prices
from cwcf.errors import CwcfWarning, InputError
from cwcf.problem import evaluator
from cwcf.problem.ledger import Ledger
from cwcf.training.task import Task

KEEP: Any = type("Keep", (), {"__repr__": lambda self: "<unchanged>"})()
PILOT_EFFORT = 0.15


class CostAwareClassifier(TableClassifier):
    """A classifier that buys features one at a time, and stops when more are not worth their price.

    It minimises the mean of spending plus error cost. docs/api.md has more on each argument.

    Parameters
    ----------
    prices : number, sequence, mapping, DataFrame or path, default 1
        A price table has the columns `feature, price` and optionally `group, group_fee`.
    error_cost : number, DataFrame, nested mapping or path, optional
        What a wrong answer costs, in the same money. In a table, rows are true classes and columns
        answers. Without it, a budget means the best accuracy within that budget; with no budget
        either, it is 200/3 of the mean price.
    budget : number, optional
        No row may spend more.
    mean_budget : number, optional
        Aim at this mean spending.
    categorical : list of columns, optional
        Columns of numeric codes, by name, position or mask. Text columns need no naming.
    effort : number, default 1
        Scales the training.
    method : str, default "lookahead"
        Or any agent of the pipeline, at its `quick` size.
    random_state : int, RandomState or None, default 0
    device : "cpu" or "cuda", default "cpu"
        Where it trains.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    error_cost_ : float or DataFrame
        The error cost that total costs are counted with.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = CostAwareClassifier(prices=1, budget=3, effort=0.5).fit(X, y)
    >>> float(model.acquire(X).spent.max())
    3.0
    """

    def __init__(
        self,
        prices: Any = 1,
        error_cost: Any = None,
        budget: float | None = None,
        mean_budget: float | None = None,
        categorical: Any = None,
        effort: float = 1.0,
        method: str = "lookahead",
        random_state: Any = 0,
        device: str = "cpu",
    ) -> None:
        self.prices = prices
        self.error_cost = error_cost
        self.budget = budget
        self.mean_budget = mean_budget
        self.categorical = categorical
        self.effort = effort
        self.method = method
        self.random_state = random_state
        self.device = device

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Learn from records, in which NaN is a value that was not measured.

        Parameters
        ----------
        X : array or DataFrame of shape (n, F)
        y : array of shape (n,)
        sample_weight : array of shape (n,), optional
        validation : (X, y), optional
            Rows to stop and calibrate on. By default 15% of the rows are set aside for that.
        """
        (method, settings), seed = self._method(agent=True), self._seed()
        if self.mean_budget is not None:
            self._require_lookahead("aim at a mean budget")
        train, valid = self._learn_table(X, y, sample_weight, validation, seed)
        prices = read_prices(self.prices, self._schema)
        goal = self._complete(
            Goal(prices, self._error_costs(self.error_cost), self.budget, self.mean_budget)
        )
        task = Task(train, valid, goal.terms(len(self.classes_)), self._schema.categories)
        with self._run(seed) as run:
            if goal.mean_budget is not None:  # a short fit finds the error cost to train for
                pilot = method.fit(task, {"effort": PILOT_EFFORT * self.effort}, replace(run))
                task = replace(
                    task, terms=aimed_at(goal.mean_budget, pilot, task.terms, train.x[:1000], False)
                )
            policy = method.fit(task, settings, run)
        self._sample = (
            blurred_sample(train.x, policy.scaler, seed) if self._is_lookahead else np.zeros(0)
        )
        self._fitted = policy
        self._adopt(goal)
        return self

    @property
    def _is_lookahead(self) -> bool:
        return self.method.startswith("lookahead")

    def _require_lookahead(self, action: str) -> None:
        if not self._is_lookahead:
            raise InputError(
                f"The method {self.method!r} cannot {action}. Use method='lookahead', the default."
            )

    def _error_costs(self, given: Any) -> Array | None:
        return None if given is None else read_error_costs(given, self.classes_.tolist())

    def _complete(self, goal: Goal) -> Goal:
        if goal.error_costs is None and goal.budget is None and goal.mean_budget is None:
            return replace(goal, error_costs=self._error_costs(goal.prices.usual_error_cost))
        return goal

    def _adopt(self, goal: Goal, acting_costs: Array | None = None) -> None:
        """`_terms` are acted on. They differ from `_counted` only under a mean budget."""
        self._goal, self._terms = goal, goal.terms(len(self.classes_))
        self._counted = self._terms
        if acting_costs is not None:
            self._terms = replace(self._terms, error_costs=acting_costs)
        elif goal.mean_budget is not None:
            self._terms = aimed_at(goal.mean_budget, self._fitted, self._terms, self._sample)
        if goal.error_costs is None:
            self._counted = self._terms
        costs = self._counted.error_costs
        uniform = np.array_equal(costs, costs[0, 1] * (1 - np.eye(len(costs))))
        self.error_cost_ = (
            float(costs[0, 1]) if uniform else pd.DataFrame(costs, self.classes_, self.classes_)
        )

    def acquire(self, X: Any) -> Acquisition:
        """Replay full records, showing the policy only what it buys. NaN is unavailable."""
        outcome = evaluator.replay(self._policy(), self._terms, self._encode(X))
        return Acquisition(outcome, self.classes_, self._schema.features)

    def _policy(self) -> Any:
        self._require_fit()
        return self._fitted

    def predict(self, X: Any) -> Array:
        """The answers of least expected error cost, from only what the policy buys."""
        return self.acquire(X).label

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities (n, C), from only what the policy buys."""
        return self.acquire(X).proba

    def acquire_lazily(
        self, rows: Iterable[Any], fetch: Callable[[Any, list[Any]], Any]
    ) -> Acquisition:
        """Like `acquire`, for values that do not exist until they are asked for.

        Parameters
        ----------
        rows : iterable
            Anything that stands for the cases, such as their identifiers.
        fetch : callable
            `fetch(feature_name, list_of_rows)` returns a value for each row, or None.
            It is called only for what is bought, and never twice for one value.
        """
        policy = self._policy()
        if isinstance(rows, str) or not np.iterable(rows) or not callable(fetch):
            raise InputError("Give a list of rows, then a function fetch(feature_name, rows).")
        rows = [row for _, row in rows.iterrows()] if isinstance(rows, pd.DataFrame) else list(rows)
        if not rows:
            raise InputError("There are no rows. Give at least one.")
        ledger = Ledger(self._terms, np.full((len(rows), self.n_features_in_), np.nan))
        outcome = evaluator.run(policy, ledger, lazy_fetch(rows, fetch, self._schema))
        return Acquisition(outcome, self.classes_, self._schema.features)

    def new_case(
        self,
        known: Mapping[Any, Any] | None = None,
        bought: Mapping[Any, Any] | None = None,
        unavailable: Iterable[Any] | None = None,
    ) -> Case:
        """Open a live case, or take one up again.

        Parameters
        ----------
        known : mapping, optional
            Values that cost nothing.
        bought : mapping, optional
            Values that were paid for; they count in `spent` and against the budget.
        unavailable : list, optional
            Features that cannot be had.
        """
        policy = self._policy()
        try:
            known, bought = (dict({} if each is None else each) for each in (known, bought))
        except (TypeError, ValueError):
            raise InputError("Give known and bought as {feature: value}.") from None
        absent: Any = [] if unavailable is None else unavailable
        if not pd.api.types.is_list_like(absent):
            absent = [absent]
        return Case(policy, self._terms, self._schema, self.classes_, known, bought, absent)

    def with_terms(
        self,
        prices: Any = KEEP,
        error_cost: Any = KEEP,
        budget: Any = KEEP,
        mean_budget: Any = KEEP,
    ) -> Self:
        """A new model for other terms, with no refit. What is left out stays, and None clears."""
        policy = self._policy()
        self._require_lookahead("change its terms without a refit")
        given = {
            "prices": prices,
            "error_cost": error_cost,
            "budget": budget,
            "mean_budget": mean_budget,
        }
        changes = {name: value for name, value in given.items() if value is not KEEP}
        other = copy.copy(self).set_params(**changes)
        listed = self._goal.prices if prices is KEEP else read_prices(prices, self._schema)
        costs = self._goal.error_costs if error_cost is KEEP else self._error_costs(error_cost)
        if other.error_cost is None and other.budget is other.mean_budget is None:
            other.error_cost = (
                None if costs is None else self.error_cost_
            )  # a clone must refit for these terms
        elif other.error_cost is None:
            costs = None
        other._adopt(self._complete(Goal(listed, costs, other.budget, other.mean_budget)))
        only_capped = costs is None and other.budget is not None and other.mean_budget is None
        if (strain := policy.strain(other._terms)) > 1.5 and not only_capped:
            warnings.warn(
                f"Against the error cost, these prices lie {strain:.3g} times beyond the range that"
                " the model was trained for. It may buy badly: fit one for these terms.",
                CwcfWarning,
                stacklevel=2,
            )
        return other

    def tradeoff(self, X: Any, y: Any) -> pd.DataFrame:
        """What it would spend and achieve if mistakes cost from 1/8 to 16 times as much.

        Returns
        -------
        DataFrame
            `error_cost` (of a table, its mean mistake), `spent`, `accuracy`, and `total_cost`,
            which is always counted at the model's own terms.
        """
        policy = self._policy()
        self._require_lookahead("draw a trade-off from one fit")
        rows, points = self._labelled(X, y), []
        # With only a budget, the model already sits at the top of its curve.
        top = 0 if self._goal.error_costs is None and self.mean_budget is None else 4
        for factor in 2.0 ** np.arange(top - 7, top + 1):
            terms = scaled(self._terms, factor)
            metrics = evaluator.replay(policy, terms, rows.x).metrics(rows.y, self._counted)
            points.append({"error_cost": terms.mistake} | metrics)
        return pd.DataFrame(points, columns=["error_cost", "spent", "accuracy", "total_cost"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, with no pickle inside, that `cwcf.load` reads."""
        self._require_fit()
        self._require_lookahead("be saved in cwcf's format, only pickled")
        saving.save_cost_aware(self, path)


def cost_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Minus the mean total cost: the `scoring` for model selection. A Pipeline works too."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    while hasattr(estimator, "steps"):
        X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
    if not isinstance(estimator, CostAwareClassifier):
        raise InputError(
            f"cost_scorer scores a CostAwareClassifier, not a {type(estimator).__name__}."
        )
    policy, rows = estimator._policy(), estimator._labelled(X, y)
    return -evaluator.replay(policy, estimator._terms, rows.x).metrics(rows.y, estimator._counted)[
        "total_cost"
    ]
