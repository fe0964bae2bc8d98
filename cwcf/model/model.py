"""A fitted model: what training yields, and all that is needed to use it."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.data.labels import class_numbers
from cwcf.data.schema import Schema
from cwcf.data.tables.frames import as_table
from cwcf.errors import InputError, note
from cwcf.model import storage
from cwcf.model.acquisition import Acquisition
from cwcf.model.case import Case
from cwcf.model.fetching import Fetcher
from cwcf.model.goal import Goal
from cwcf.model.mean_budget import aimed_at
from cwcf.model.open_cases import NextSteps, next_steps
from cwcf.policies.wording import Wording
from cwcf.problem import evaluator
from cwcf.problem.capabilities import (
    Describes,
    HasPriceRange,
    HoldsRows,
    Selects,
    Storable,
    TakesNewTerms,
    adapted,
)
from cwcf.problem.ledger import Ledger
from cwcf.problem.policy import Policy
from cwcf.problem.terms import Terms

KEEP: Any = type("Keep", (), {"__repr__": lambda self: "<unchanged>"})()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model, which needs only NumPy. `Model.load` or an estimator's `model_` gives one.

    It never changes: `with_terms` returns another.

    Attributes
    ----------
    features : list
        The names of the columns that it was fitted on.
    classes, answers : ndarray
        The classes in the order of `proba`; the classes followed by any answer that is no class.
    method : str
        The method that acts. Under "auto" it is the candidate that was chosen.
    candidates : list of dict
        The estimates that the choice was made by; empty for the methods that make none.
    id_column, target_column : str or None
        As given to `cwcf fit`.

    Examples
    --------
    >>> import cwcf
    >>> rows = [{"fever": 36.5 + row % 4} for row in range(80)]
    >>> labels = ["ill" if row["fever"] > 38 else "well" for row in rows]
    >>> model = cwcf.CostAwareClassifier(1, 100, effort=0.2).fit(rows, labels).model_
    >>> case = model.new_case()
    >>> case.tell(case.ask(), 39.5)
    >>> case.ask(), case.label, case.spent
    (None, 'ill', 1.0)
    """

    schema: Schema
    named: bool  # the training table had column names
    classes: Array
    policy: Policy
    goal: Goal
    acting_costs: Array  # the error costs that it acts on; under a mean budget, scaled
    sample: Array | None  # rows for meeting a mean budget; None once frozen
    fitted_with: dict[str, Any] = field(default_factory=dict)  # the estimator and its arguments
    id_column: str | None = None
    target_column: str | None = None

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        """Read a file that `save` wrote, in any version. It holds only data, and runs no code.

        Raises
        ------
        InputError
            If the file is absent, damaged, or of a later format.
        """
        with storage.reading(path):
            model = Model(**storage.read(path))
            rows = np.array([[np.nan], [0]]).repeat(len(model.features), 1)
            outcome = model.replay(rows)  # parts that do not fit together fail here, not later
            if (
                outcome.proba.shape[1] != len(model.classes)
                or np.isnan(outcome.proba).any()
                or model.acting_costs.shape != (len(model.classes), len(model.answers))
                or (model.sample is not None and model.sample.shape[1:] != rows.shape[1:])
            ):
                raise ValueError("its parts do not fit together")
        return model

    def save(self, path: str | os.PathLike[str], frozen: bool = False) -> None:
        """Write one file, whole or not at all, with no pickle inside.

        A `frozen` file holds no row, real or derived, and so cannot take new terms.
        """
        self._require(Storable, "be saved in cwcf's format, only pickled")
        policy = self.policy
        if frozen and isinstance(policy, HoldsRows):
            policy = policy.without_rows()
        storage.write(path, replace(self, policy=policy, sample=None if frozen else self.sample))

    @property
    def features(self) -> list[Any]:
        return list(self.schema.features)

    @cached_property
    def answers(self) -> Array:
        if not self.goal.extra_answers:
            return self.classes
        return np.fromiter([*self.classes.tolist(), *self.goal.extra_answers], object)

    @cached_property
    def _selected(self) -> tuple[str, Policy]:
        if isinstance(self.policy, Selects):
            return self.policy.selected()
        return self.fitted_with["method"], self.policy

    @property
    def method(self) -> str:
        return self._selected[0]

    @property
    def acting_policy(self) -> Policy:
        return self._selected[1]

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return self.policy.candidates() if isinstance(self.policy, Selects) else []

    @cached_property
    def acting_terms(self) -> Terms:
        return replace(self.goal.terms(len(self.classes)), error_costs=self.acting_costs)

    @cached_property
    def terms(self) -> Terms:
        """The terms that total costs are counted with."""
        costs = self.goal.error_costs
        return self.acting_terms if costs is None else replace(self.acting_terms, error_costs=costs)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.schema, self.answers.tolist())

    def _require(self, capability: Any, action: str) -> None:
        if not isinstance(self.policy, capability):
            method = self.fitted_with["method"]
            raise InputError(f"The method {method!r} cannot {action}. Use the default method.")

    def encode(self, rows: Any) -> Array:
        """Any kind of table as the matrix (n, F) of floats that a policy reads."""
        return self.schema.encode_rows(rows, self.named, self.fitted_with["estimator"])

    def replay(self, x: Array, known: Iterable[Any] | None = None) -> evaluator.Outcome:
        """`acquire` for rows that are encoded already, with answers as numbers."""
        return evaluator.replay(self.acting_policy, self.acting_terms, x, self._mask(known))

    def _mask(self, names: Iterable[Any] | None) -> Array:
        places = [
            self.schema.names.place(each, "The model has no feature") for each in _list(names)
        ]
        return np.isin(np.arange(len(self.schema.features)), places)

    def acquire(self, rows: Any, known: Iterable[Any] | None = None) -> Acquisition:
        """Take full records to their answers, showing the policy only what it buys.

        Parameters
        ----------
        rows : array, list of dicts, dict of columns, or any library's dataframe
            A missing value is unavailable.
        known : list of names, optional
            Columns that are in hand from the start, and free.
        """
        return Acquisition(self.replay(self.encode(rows), known), self.answers, self.features)

    def acquire_lazily(
        self,
        rows: Iterable[Any],
        fetch: Callable[[Any, list[Any]], Any],
        by_round: bool = False,
        on_error: str = "raise",
    ) -> Acquisition:
        """Like `acquire`, for values that do not exist until they are asked for.

        Parameters
        ----------
        rows : iterable
            Anything that stands for the cases, such as their identifiers.
        fetch : callable
            `fetch(feature_name, list_of_rows)` returns a value for each row, or None.
            It is called only for what is bought, and never again for a value that it gave.
        by_round : bool, default False
            Call `fetch(list_of_names, list_of_rows)` once for all that is ordered together. It
            returns a table of those columns.
        on_error : "raise" or "unavailable", default "raise"
            With "unavailable", a call that raises is repeated row by row. What still fails counts
            as unavailable, and is listed in the result's `failures`.
        """
        if isinstance(rows, str) or not np.iterable(rows) or not callable(fetch):
            raise InputError("Give a list of rows, then a function fetch(feature_name, rows).")
        if on_error not in ("raise", "unavailable"):
            raise InputError(f"on_error is {on_error!r}. Give 'raise' or 'unavailable'.")
        rows = [row for _, row in rows.iterrows()] if hasattr(rows, "iterrows") else list(rows)
        if not rows:
            raise InputError("There are no rows. Give at least one.")
        fetcher = Fetcher(rows, fetch, self.schema, by_round, on_error == "unavailable")
        ledger = Ledger(self.acting_terms, np.full((len(rows), len(self.features)), np.nan))
        outcome = evaluator.run(self.acting_policy, ledger, fetcher)
        out = Acquisition(outcome, self.answers, self.features)
        if failures := fetcher.failures:
            out.failures = failures
            note(
                f"{len(failures)} value(s) could not be fetched and count as unavailable; the"
                f" result's `failures` lists them. The first: {failures[0][2]!r}"
            )
        return out

    def new_case(
        self,
        known: Mapping[Any, Any] | None = None,
        bought: Mapping[Any, Any] | None = None,
        unavailable: Iterable[Any] | None = None,
        pending: Iterable[Any] | None = None,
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
        pending : list, optional
            Features that were ordered, and whose results are still out.
        """
        try:
            known, bought = (dict({} if each is None else each) for each in (known, bought))
        except (TypeError, ValueError):
            raise InputError("Give known and bought as {feature: value}.") from None
        history = known, bought, _list(unavailable), _list(pending)
        return Case(self.acting_policy, self.acting_terms, self.wording, *history)

    def next_steps(self, rows: Any, known: Iterable[Any] | None = None) -> NextSteps:
        """What to order next for each of many cases in progress.

        In the table `rows`, a blank is not measured yet and a filled cell was bought, unless its
        column is among `known`. A cell may also say "unavailable" or "pending".
        """
        table, mask = as_table(rows), self._mask(known)
        return next_steps(
            self.acting_policy, self.acting_terms, table, self.schema, self.answers, mask
        )

    def with_terms(
        self,
        prices: Any = KEEP,
        error_cost: Any = KEEP,
        budget: Any = KEEP,
        mean_budget: Any = KEEP,
        wait_cost: Any = KEEP,
        max_waits: Any = KEEP,
    ) -> "Model":
        """A model for other terms, made with no data. What is left out stays, and None clears.

        A protocol or a panel is grown anew, and under "auto" another candidate may win.
        """
        given = {"prices": prices, "error_cost": error_cost, "budget": budget}
        given |= {"mean_budget": mean_budget, "wait_cost": wait_cost, "max_waits": max_waits}
        self._require_new_terms("change its terms without a refit")
        changes = {name: value for name, value in given.items() if value is not KEEP}
        goal = self.goal.changed(self.schema, self.classes, **changes)
        terms = goal.terms(len(self.classes))
        if goal.mean_budget is None:
            policy = adapted(self.policy, terms)
        else:
            assert self.sample is not None
            policy, terms = aimed_at(goal.mean_budget, self.policy, terms, self.sample)
        model = replace(self, goal=goal, policy=policy, acting_costs=terms.error_costs)
        acting = model.acting_policy
        strain = acting.strain(terms) if isinstance(acting, HasPriceRange) else 1
        if strain > 1.5 and not goal.only_capped:
            note(
                f"Against the error cost, these prices lie {strain:.3g} times beyond the range that"
                " the model was trained for. It may buy badly: fit one for these terms."
            )
        return model

    def _require_new_terms(self, action: str) -> None:
        self._require(TakesNewTerms, action)
        if self.sample is None:
            raise InputError(f"This model is frozen, so it cannot {action}. Use an unfrozen copy.")

    def tradeoff(self, rows: Any, labels: Any) -> list[dict[str, float]]:
        """What it would spend and achieve if mistakes cost from 1/8 to 16 times as much.

        Each point has `error_cost` (of a table, its mean mistake), `spent`, `accuracy`, and
        `total_cost`, which is always counted at the model's own terms.
        """
        self._require_new_terms("draw a trade-off from one fit")
        x, y, points = self.encode(rows), class_numbers(labels, self.classes), []
        top = 0 if self.goal.only_capped else 4  # with only a budget, it sits at the curve's top
        for factor in 2.0 ** np.arange(top - 7, top + 1):
            terms = self.acting_terms.scaled(factor)
            policy = self.policy if factor == 1 else adapted(self.policy, terms)
            metrics = evaluator.replay(policy, terms, x).metrics(y, self.terms)
            shown = {name: metrics[name] for name in ("spent", "accuracy", "total_cost")}
            points.append({"error_cost": terms.mistake} | shown)
        return points

    def describe(self) -> str:
        """A protocol or a panel as indented text, in the user's units."""
        if not isinstance(self.acting_policy, Describes):
            raise InputError(
                f"A {self.method} model cannot be written out as text. For one that can, fit with"
                " method='protocol' or 'panel'."
            )
        return self.acting_policy.describe(self.wording, self.acting_terms)

    def __repr__(self) -> str:
        return f"Model({self.method}, {len(self.features)} features, {len(self.classes)} classes)"


def _list(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if np.iterable(names) and not isinstance(names, str) else [names]
