"""What the estimators that buy features share: the classifier and the regressor."""

import copy
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from cwcf.core.loss import Loss
from cwcf.files.pricing.goal import NUMBERS, Goal
from cwcf.files.pricing.stake_column import as_stated
from cwcf.fit.base import TableEstimator
from cwcf.fit.options import FitOptions
from cwcf.fit.training_data import TrainingData, labelled_rows
from cwcf.runtime import tradeoff
from cwcf.runtime.acquisition import Acquisition
from cwcf.runtime.cases.case import Case
from cwcf.runtime.model import KEEP, Model, Training
from cwcf.runtime.totals import error_cost_source, has_total_cost


class BuyingEstimator(TableEstimator):
    PROMISES: ClassVar[tuple[str, ...]]  # its arguments that are promises

    prices: Any
    blanks: Any
    error_cost: Any
    final_model: Any
    max_leaves: int | None
    n_jobs: int | None
    verbose: int

    def __sklearn_clone__(self) -> Self:
        """Returns a clone that shares `final_model`, which scikit-learn would otherwise unfit."""
        other = BaseEstimator.__sklearn_clone__(copy.copy(self).set_params(final_model=None))
        return other.set_params(final_model=self.final_model)

    def _options(self, device: str, protocol: Any = None) -> FitOptions:
        return FitOptions.checked(
            self.method,
            self.effort,
            self.random_state,
            device,
            self.max_leaves,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            blanks=self.blanks,
            protocol=protocol,
        )

    def _goal(self, data: TrainingData, loss: Loss | None, **more: Any) -> Goal:
        stated = {name: getattr(self, name) for name in ("error_cost", *NUMBERS)}
        return Goal.stated(data.schema, data.classes, self.prices, loss, **stated, **more)

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator, goal = super()._around(model), model.goal
        estimator.set_params(**{name: getattr(goal, name) for name in NUMBERS})
        estimator.prices = goal.prices.as_table(model.schema)
        estimator.error_cost = estimator._error_cost_for_a_refit
        estimator.final_model = model.final_classifier
        estimator._take_terms_from(model)
        return estimator

    def _take_terms_from(self, model: Model) -> None:
        """A hook for subclasses, to copy their own constructor arguments from `model`.

        It is called after loading and after `with_terms`, so that a clone would fit the same model.
        """

    @property
    def method_(self) -> str:
        return self._model.method

    @property
    def candidates_(self) -> pd.DataFrame:
        columns = ["method", "total_cost", "spent", "error_rate", "size", "chosen", "note"]
        table = pd.DataFrame(self._model.candidates or {name: [] for name in columns})
        return table.set_axis(table["method"].tolist())

    @property
    def error_cost_(self) -> Any:
        if not has_total_cost(model := self._model):
            return None
        stated = as_stated(model.terms, model.schema, model.answers.tolist())
        if not isinstance(stated, dict):
            return stated
        return pd.DataFrame(
            [list(row.values()) for row in stated.values()], model.classes, model.answers
        )

    @property
    def _error_cost_for_a_refit(self) -> Any:
        """The `error_cost` argument with which a refit would get this model's error costs.

        It is None if the model uses the default, and a refit would derive the same default. That
        may not be so after `with_terms`: the default follows from the prices, but new prices do not
        update it.
        """
        model = self._model
        usual = model.terms.loss.costing(model.goal.prices.usual_error_cost)
        is_usual = np.isclose(model.terms.loss.amounts.max(), usual.max(), atol=0)
        return None if error_cost_source(model) == "default" and is_usual else self.error_cost_

    def acquire(self, X: Any, known: Iterable[Any] | None = None, **options: Any) -> Acquisition:
        """Take full records to their answers. See `Model.acquire`."""
        return self._model.acquire(X, known, **options)

    def acquire_lazily(
        self,
        rows: Iterable[Any],
        fetch: Callable[[Any, list[Any]], Any],
        by_round: bool = False,
        on_error: str = "raise",
        reasons: int = 0,
    ) -> Acquisition:
        """Like `acquire`, fetching each value when it is bought. See `Model.acquire_lazily`."""
        return self._model.acquire_lazily(rows, fetch, by_round, on_error, reasons)

    def acquire_on_spark(self, frame: Any, fetch: Any = None, **options: Any) -> Any:
        """Answer a Spark DataFrame, partition by partition. See `Model.acquire_on_spark`."""
        return self._model.acquire_on_spark(frame, fetch, **options)

    def new_case(self, *history: Any, **named: Any) -> Case:
        """Open a live case, or take one up again. It takes what `Model.new_case` takes."""
        return self._model.new_case(*history, **named)

    def with_terms(
        self,
        prices: Any = KEEP,
        error_cost: Any = KEEP,
        budget: Any = KEEP,
        mean_budget: Any = KEEP,
        wait_cost: Any = KEEP,
        max_waits: Any = KEEP,
        training: Training | None = None,
    ) -> Self:
        """Return a new estimator for other terms. See `Model.with_terms`."""
        given = {"prices": prices, "error_cost": error_cost, "budget": budget}
        given |= {"mean_budget": mean_budget, "wait_cost": wait_cost, "max_waits": max_waits}
        changes = {name: value for name, value in given.items() if value is not KEEP}
        other = copy.copy(self).set_params(**changes)
        other.model_ = self._model.with_terms(**changes, training=training)
        if not other.model_.promises:
            other.set_params(**dict.fromkeys(self.PROMISES))
        other._take_terms_from(other.model_)
        if other.error_cost is None:
            other.error_cost = other._error_cost_for_a_refit  # a clone must refit for these terms
        return other

    def tradeoff(self, X: Any, y: Any, training: Training | None = None) -> pd.DataFrame:
        """Return what the model would spend and achieve on `X` and `y`, at other error costs.

        Each row of the result is the model that `with_terms` gives for one error cost, from 1/8 to
        16 times the present one. With a mean budget, or with no error cost, the budget varies
        instead, from 1/4 to 2.8 times. A frozen model needs its `training` rows, as for
        `with_terms`, and is fitted again for each row of the result.

        Returns
        -------
        DataFrame
            The columns are `error_cost`, `spent`, `accuracy` and `total_cost`. For a table of error
            costs, `error_cost` is the mean cost of a mistake. For a numeric target, the root mean
            squared `error` replaces `accuracy`. `total_cost` is always counted at the model's own
            error cost, and is NaN if it has none. If a single error cost is not enough to
            reproduce a row, the column `terms` holds the arguments to give to `with_terms`.
        """
        found = tradeoff.points(self._model, lambda model: labelled_rows(model, X, y), training)
        return pd.DataFrame(found)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows its model."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self.model_._repr_html_()}

    def describe(self) -> str:
        """Return a readable model, such as a protocol or a panel, as text in the user's units."""
        return self._model.describe()
