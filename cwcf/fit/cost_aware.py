"""The estimator that chooses, row by row, which features to buy."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.fit.base import TableClassifier
from cwcf.fit.promises import hold_back, keeping
from cwcf.methods import Method
from cwcf.model.acquisition import Acquisition
from cwcf.model.case import Case
from cwcf.model.guard import Guard
from cwcf.model.mean_budget import aimed_at, noisy_sample
from cwcf.model.model import KEEP, Model
from cwcf.model.promise import Promise, read_promises
from cwcf.problem.capabilities import TakesNewTerms
from cwcf.problem.goal import NUMBERS, Goal
from cwcf.problem.policy import Policy
from cwcf.problem.terms import Terms
from cwcf.training.task import Run, Task

PILOT_EFFORT = 0.15


class CostAwareClassifier(TableClassifier):
    """A classifier that buys features as it needs them, and stops when more are not worth it.

    It minimises the mean of spending, error cost and the cost of waiting. It is scikit-learn's
    face on a `Model`, which `fit` leaves in `model_`. docs/api.md has more on each argument.

    Parameters
    ----------
    prices : number, sequence, mapping, DataFrame or path, default 1
        A price table has the columns `feature, price` and optionally `group, group_fee, delayed,
        requires, mandatory`.
    error_cost : number, DataFrame, nested mapping or path, optional
        What a wrong answer costs, in the same money. In a table, rows are true classes and columns
        answers; a column that is no class is one more answer. Without it, a budget means the best
        accuracy within that budget; with no budget either, it is 200/3 of the mean price.
    budget : number, optional
        No row may spend more.
    mean_budget : number, optional
        Aim at this mean spending.
    categorical : list of columns, optional
        Columns of numeric codes, by name, position or mask. Text columns need no naming.
    effort : number, default 1
        Scales the training.
    method : str, default "auto"
        "auto" chooses among "panel", "protocol" and "lookahead". Or name one of them, or any other
        agent of the pipeline, at its `quick` size.
    random_state : int, RandomState or None, default 0
        Seeds the networks, and which rows a promise holds back. A panel or a protocol depends on
        the rows alone.
    device : "cpu" or "cuda", default "cpu"
        Where it trains.
    wait_cost : number, default 0
        What one wait for delayed results costs.
    max_waits : int, optional
        No row waits more often.
    max_leaves : int, optional
        The most leaves that a protocol may have.
    min_recall : mapping, optional
        A promise about misses on new rows, such as {"overt": 0.95}. With a tuple of classes as the
        key, any of them counts as found, and so does an answer that is no class. Half the rows of
        these classes are held back to test it.
    confidence : number, default 0.9
        The chance, over samples of training rows, that every `min_recall` holds.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    model_ : Model
        The fitted model, which needs only NumPy.
    method_ : str
        The method that acts.
    candidates_ : DataFrame
        A row for each candidate: its estimated `total_cost`, `spent`, `size`, and whether it was
        `chosen`. Empty for the methods that make no such estimate.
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
        method: str = "auto",
        random_state: Any = 0,
        device: str = "cpu",
        wait_cost: float = 0,
        max_waits: int | None = None,
        max_leaves: int | None = None,
        min_recall: Mapping[Any, float] | None = None,
        confidence: float = 0.9,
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
        self.wait_cost = wait_cost
        self.max_waits = max_waits
        self.max_leaves = max_leaves
        self.min_recall = min_recall
        self.confidence = confidence

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Learn from records, in which NaN is a value that was not measured.

        Parameters
        ----------
        X : array or DataFrame of shape (n, F)
        y : array of shape (n,)
        sample_weight : array of shape (n,), optional
        validation : (X, y), optional
            Rows to stop and calibrate on. Without them, a method that needs some takes 15%.
        """
        (method, settings), seed = self._method(agent=True), self._seed()
        size_cap = self._size_cap(method)
        settings |= size_cap
        data = self._read(X, y, sample_weight, validation)
        stated = {name: getattr(self, name) for name in ("error_cost", *NUMBERS)}
        goal = Goal.stated(data.schema, data.classes, self.prices, **stated)
        promises = read_promises(self.min_recall, self.confidence, classes := data.classes.tolist())
        _check_able(method, goal, promises)
        guard, every_row = Guard.of(data.rows.x, data.schema), data.rows
        if promises:
            rest, held = hold_back(data.rows, promises, classes, seed)
            data = replace(data, rows=rest)
        train, valid = data.split(seed, method.needs_validation)
        task = Task(train, valid, goal.terms(len(classes)), data.schema.categories)
        sample = noisy_sample((every_row if promises else train).x, task.categories, seed)
        with self._run(seed) as run:
            if goal.mean_budget is None:
                policy, terms = method.fit(task, settings, run), task.terms
            else:
                policy, terms = _fit_to(goal.mean_budget, method, task, settings, run, sample)
            if promises:
                policy, terms, promises = keeping(promises, policy, terms, train, held, classes)
        parts = data.schema, data.named, data.classes, policy, goal, terms.error_costs, sample
        fitted_with = self._fitted_with("CostAwareClassifier") | size_cap
        self.model_ = Model(*parts, guard, fitted_with, promises, len(every_row))
        return self

    def _size_cap(self, method: Method) -> dict[str, int]:
        leaves = self.max_leaves
        if leaves is None:
            return {}
        if isinstance(leaves, bool) or not isinstance(leaves, Integral) or leaves < 1:
            raise InputError(f"max_leaves is {leaves!r}. Give a whole number, 1 or more, or None.")
        if "max_leaves" not in method.defaults:
            raise InputError(
                f"The method {method.name!r} has no leaves to cap. Leave max_leaves out, or use the"
                " method 'protocol' or 'auto'."
            )
        return {"max_leaves": int(leaves)}

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator, goal = super()._around(model), model.goal
        estimator.set_params(**{name: getattr(goal, name) for name in NUMBERS})
        estimator.prices = goal.prices.as_table(model.schema)
        estimator.error_cost = estimator.error_cost_ if goal.error_cost_given else None
        if model.promises:
            estimator.confidence = model.promises[0].confidence
            estimator.min_recall = {each.key(model.classes): each.recall for each in model.promises}
        return estimator

    @property
    def method_(self) -> str:
        return self._model.method

    @property
    def candidates_(self) -> pd.DataFrame:
        columns = ["method", "total_cost", "spent", "size", "chosen", "note"]
        table = pd.DataFrame(self._model.candidates or {name: [] for name in columns})
        return table.set_axis(table["method"].tolist())

    @property
    def error_cost_(self) -> Any:
        costs = self._model.terms.error_costs
        if np.array_equal(costs, costs[0, 1] * (1 - np.eye(len(costs)))):
            return float(costs[0, 1])
        return pd.DataFrame(costs, self.classes_, self.model_.answers)

    def predict(self, X: Any) -> Array:
        """The answers of least expected error cost, from only what the policy buys."""
        return self.acquire(X).label

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities (n, C), from only what the policy buys."""
        return self.acquire(X).proba

    def acquire(self, X: Any, known: Iterable[Any] | None = None) -> Acquisition:
        """Take full records to their answers. See `Model.acquire`."""
        return self._model.acquire(X, known)

    def acquire_lazily(
        self,
        rows: Iterable[Any],
        fetch: Callable[[Any, list[Any]], Any],
        by_round: bool = False,
        on_error: str = "raise",
    ) -> Acquisition:
        """Like `acquire`, fetching each value when it is bought. See `Model.acquire_lazily`."""
        return self._model.acquire_lazily(rows, fetch, by_round, on_error)

    def new_case(
        self,
        known: Mapping[Any, Any] | None = None,
        bought: Mapping[Any, Any] | None = None,
        unavailable: Iterable[Any] | None = None,
        pending: Iterable[Any] | None = None,
    ) -> Case:
        """Open a live case, or take one up again. See `Model.new_case`."""
        return self._model.new_case(known, bought, unavailable, pending)

    def with_terms(
        self,
        prices: Any = KEEP,
        error_cost: Any = KEEP,
        budget: Any = KEEP,
        mean_budget: Any = KEEP,
        wait_cost: Any = KEEP,
        max_waits: Any = KEEP,
    ) -> Self:
        """A new estimator for other terms, with no refit. See `Model.with_terms`."""
        given = {"prices": prices, "error_cost": error_cost, "budget": budget}
        given |= {"mean_budget": mean_budget, "wait_cost": wait_cost, "max_waits": max_waits}
        changes = {name: value for name, value in given.items() if value is not KEEP}
        other = copy.copy(self).set_params(**changes)
        other.model_ = self._model.with_terms(**changes)
        if not other.model_.promises:
            other.min_recall = None
        if other.error_cost is None and other.model_.goal.error_cost_given:
            other.error_cost = other.error_cost_  # a clone must refit for these terms
        return other

    def tradeoff(self, X: Any, y: Any) -> pd.DataFrame:
        """What it would spend and achieve if mistakes cost from 1/8 to 16 times as much.

        Returns
        -------
        DataFrame
            `error_cost` (of a table, its mean mistake), `spent`, `accuracy`, and `total_cost`,
            which is always counted at the model's own terms.
        """
        return pd.DataFrame(self._model.tradeoff(X, self.classes_[self._labelled(X, y).y]))

    def describe(self) -> str:
        """A protocol or a panel as indented text, in the user's units."""
        return self._model.describe()


def _check_able(method: Method, goal: Goal, promises: list[Promise]) -> None:
    if goal.extra_answers and not method.extra_answers:
        raise InputError(
            f"The method {method.name!r} cannot give an answer that is no class, such as"
            f" {goal.extra_answers[0]!r}. Use the default method."
        )
    if promises and not method.any_terms:
        raise InputError(
            f"The method {method.name!r} cannot keep a min_recall. Use the default method."
        )
    if promises and goal.mean_budget is not None:
        raise InputError(
            "min_recall spends what its promise needs, so it cannot go with a mean budget. Give an"
            " error cost, and a budget if spending must be capped."
        )


def _fit_to(
    mean_budget: float, method: Method, task: Task, settings: Any, run: Run, sample: Array
) -> tuple[Policy, Terms]:
    """A short fit finds the error cost that spends the mean budget; the real one is made for it."""
    shorter = {
        key: PILOT_EFFORT * value if isinstance(value, float) else value
        for key, value in settings.items()
    }
    pilot = method.fit(task, shorter, replace(run))
    if not isinstance(pilot, TakesNewTerms):
        raise InputError(
            f"The method {method.name!r} cannot aim at a mean budget. Use the default method."
        )
    _, terms = aimed_at(mean_budget, pilot, task.terms, sample, warn=False)
    return aimed_at(
        mean_budget, method.fit(replace(task, terms=terms), settings, run), terms, sample
    )


def cost_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Minus the mean total cost: the `scoring` for model selection. A Pipeline works too."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    while hasattr(estimator, "steps"):
        for _, step in estimator.steps[:-1]:
            if hasattr(step, "transform"):  # a sampler or "passthrough" acts only in a fit
                X = step.transform(X)
        estimator = estimator.steps[-1][1]
    if not isinstance(estimator, CostAwareClassifier):
        raise InputError(
            f"cost_scorer scores a CostAwareClassifier, not a {type(estimator).__name__}."
        )
    model, rows = estimator._model, estimator._labelled(X, y)
    return -model.replay(rows.x).metrics(rows.y, model.terms)["total_cost"]
