"""The data of a fitted model, and the properties that follow directly from it.

Batches, live cases, dropping the training rows and changing the prices are functions of a `Fitted`,
each in a module of its own. `Model` is the subclass that offers them to the user as methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from cwcf.core import evaluator
from cwcf.core.arrays import Array
from cwcf.core.capabilities import ends_in_final_model
from cwcf.core.loss import Loss
from cwcf.core.planner import Planner, Solution
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.files.pricing.goal import Goal
from cwcf.files.pricing.stake_column import check_stakes_of
from cwcf.files.tables.schema import Schema
from cwcf.files.targets import Target, target_for
from cwcf.plans.describing import HasPlan, has_plan
from cwcf.plans.plan import Plan
from cwcf.plans.wording import Wording
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from cwcf.runtime.final.final_inputs import Cells, cells_of
from cwcf.runtime.final.final_model import FinalModel

Training = tuple[Any, Any] | tuple[Any, Any, Any]  # X and y, and any weights


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(ABC):
    """The fields of a `Model`, whose docstring describes those that are meant for users."""

    schema: Schema
    named: bool  # the training table had column names
    classes: Array
    policy: Policy
    goal: Goal
    acting_loss: Loss  # the goal's loss, raised or lowered by a mean budget or a promise
    sample: Array | None  # rows for meeting a mean budget; None once frozen
    monitor: DriftMonitor
    fitted_with: dict[str, Any] = field(default_factory=dict)  # the estimator and its arguments
    promises: list[Any] = field(default_factory=list)  # each a `Promise` or a `MaxError`
    training_rows: int | None = None  # format 1 does not say
    id_column: str | None = None
    target_column: str | None = None
    fitted_on: str | None = None  # as 2024-03-31; formats 1 and 2 do not say
    unseen_recall: list[list[int]] | None = None  # for each class: rows found, and rows judged
    final_model: FinalModel | None = None  # the user's own classifier, as the last step
    planner: Planner | None = None  # it makes the policy for other terms; None once frozen
    chosen: str = ""  # the candidate whose policy this is, if the method chooses among several
    figures: list[dict[str, Any]] = field(default_factory=list)  # by which it was chosen

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A short hash that identifies this model."""

    @property
    def frozen(self) -> bool:
        return self.planner is None and self.sample is None

    @property
    def hands_over(self) -> bool:
        """Whether some cases get the answer of the `final_model` that the user supplied.

        It is False if there is none, or if the budget cannot pay for all of its inputs.
        """
        return ends_in_final_model(self.policy)

    @property
    def final_classifier(self) -> Any:
        """The object that the user gave as `final_model`, or None."""
        return self.final_model.classifier if self.final_model else None

    @property
    def picks_from_answers(self) -> bool:
        """Whether cwcf's policy alone picks one of `answers` for each case.

        It is False for a numeric target, and for a model that ends in the user's own classifier.
        """
        return not (self.final_model or self.acting_loss.OF_A_NUMBER)

    def cells(self, rows: Any) -> Cells:
        """Returns a table's raw values by feature if the user's classifier needs them, or {}."""
        return cells_of(rows, self.schema, self.named) if self.final_model else {}

    @property
    def ranges(self) -> dict[Any, tuple[float, float]]:
        ends = zip(self.monitor.ranges.low.tolist(), self.monitor.ranges.high.tolist(), strict=True)
        return {
            name: own for name, own in zip(self.features, ends, strict=True) if own[0] <= own[1]
        }

    @cached_property
    def usual_answers(self) -> Array | None:
        """(A,): how often it gives each answer to a sample of its training rows."""
        return self.monitor.answer_counts if self.frozen else self.count_answers()

    def count_answers(self, known: Array | bool = False) -> Array | None:
        """Returns (A,) how often the model gives each answer to its sample of training rows.

        The features `known` (F,) are free. It returns None if the model holds no training rows, as
        after it was saved and loaded.
        """
        if self.sample is None:
            return None
        outcome = evaluator.replay(self.acting_policy, self.acting_terms, self.sample, known)
        return np.bincount(self.target.places(outcome.label), minlength=len(self.answers))

    @property
    def unmeasured(self) -> Array:
        """(F,): the features whose blanks the fit read as tests that nobody ordered."""
        buys = self.fitted_with["estimator"] != "MissingValueClassifier"
        readings = self.fitted_with.get("blanks", "unmeasured" if buys else "unavailable")
        return np.full(len(self.features), np.asarray(readings) != "unavailable")

    @property
    def barred(self) -> Array:
        """(F,): the tests that the fit left out, as a class or the latest rows never had them."""
        return np.isin(np.arange(len(self.features)), self.fitted_with.get("barred", ()))

    @property
    def features(self) -> list[Any]:
        return list(self.schema.features)

    @cached_property
    def answers(self) -> Array:
        if not self.goal.extra_answers:
            return self.classes
        answers = [*self.classes.tolist(), *self.goal.extra_answers]
        all_numbers = all(type(answer) in (int, float) for answer in answers)
        return np.array(answers) if all_numbers else np.fromiter(answers, object)

    @property
    def method(self) -> str:
        return self.chosen or self.fitted_with["method"]

    @property
    def acting_policy(self) -> Policy:
        """The policy that runs when the model is used."""
        return self.policy

    def acting_by(self, solution: Solution) -> Self:
        """Returns the model with a planner's solution in place of its own policy."""
        return replace(
            self,
            policy=solution.policy,
            acting_loss=solution.terms.loss,
            chosen=solution.method,
            figures=solution.candidates,
        )

    @cached_property
    def target(self) -> Target:
        """The kind of target: it encodes labels, and turns the policy's answers into the user's."""
        return target_for(self.acting_loss, self.classes, self.answers)

    @cached_property
    def acting_terms(self) -> Terms:
        """The prices, limits and error costs that the policy acts on.

        They are the stated ones, except that the error costs (`acting_loss`) may have been raised
        or lowered to meet a mean budget or a guarantee such as `min_recall`.
        """
        return replace(self.goal.terms(len(self.classes)), loss=self.acting_loss)

    @property
    def acting_costs(self) -> Array:
        return self.acting_loss.amounts

    @cached_property
    def terms(self) -> Terms:
        """The prices, limits and error costs with which total costs are reported.

        They are the ones that the user stated. If no error cost was stated, it is the one that the
        policy acts on, as chosen to meet a mean budget, say.
        """
        given = self.goal.error_costs is not None
        return self.goal.terms(len(self.classes)) if given else self.acting_terms

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.schema, self.answers.tolist(), self.goal.prices.words)

    @cached_property
    def plan(self) -> Plan | None:
        """The policy as steps that a person can follow, or None if it has none, like a network."""
        policy = self.acting_policy
        if isinstance(policy, HasPlan) and has_plan(policy):
            return policy.as_plan(self.acting_terms)
        return None

    def encode(self, rows: Any) -> Array:
        """Returns any kind of table as the matrix (n, F) of floats that a policy reads."""
        x = self.schema.encode_rows(rows, self.named, self.fitted_with["estimator"])
        check_stakes_of(rows, x, self.goal.stake, self.schema)
        return x

    def replay(self, x: Array, known: Iterable[Any] | None = None) -> evaluator.Outcome:
        """Runs the model on encoded full records `x` (n, F), with the features named `known` free.

        Unlike `acquire`, it gives answers as indices, and never warns of drift.
        """
        return evaluator.replay(self.acting_policy, self.acting_terms, x, self.mask(known))

    def mask(self, names: Iterable[Any] | None) -> Array:
        """Returns (F,) which features are among `names`."""
        places = [
            self.schema.names.place(name, "The model has no feature") for name in as_list(names)
        ]
        return np.isin(np.arange(len(self.schema.features)), places)


SomeFitted = TypeVar("SomeFitted", bound=Fitted)  # for a function that returns a changed copy


def as_list(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if np.iterable(names) and not isinstance(names, str) else [names]
