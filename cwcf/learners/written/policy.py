"""A user's own decision tree after its fit, in a form that can be saved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cwcf.core import policy
from cwcf.core.arrays import Array
from cwcf.core.conditions import Bound
from cwcf.core.policy import State
from cwcf.core.terms import Terms
from cwcf.plans.data import Vocabulary, from_data, to_data
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Step


@dataclass(frozen=True, eq=False)
class WrittenProtocol:
    STORED_AS: ClassVar[str] = "written_protocol"
    MAY_BE_MIXED: ClassVar[bool] = False  # a mix would put a test before its first step

    steps: list[dict[str, Any]]  # the plan's data, with indices in place of names
    features: int
    answers: int
    grown: list[int]  # the places of the steps that cwcf has added

    @staticmethod
    def of(plan: Plan, terms: Terms, grown: set[Step]) -> "WrittenProtocol":
        answers = 1 + max(own.label for step in plan.steps for own in _answers(step))
        words = Vocabulary.of_places(len(terms.prices), answers)
        places = [place for place, step in enumerate(plan.steps) if step in grown]
        return WrittenProtocol(to_data(plan, words), len(terms.prices), answers, places)

    @cached_property
    def plan(self) -> Plan:
        return from_data(self.steps, Vocabulary.of_places(self.features, self.answers))

    def as_plan(self, terms: Terms) -> Plan:
        return self.plan

    def choose(self, state: State, terms: Terms) -> Array:
        return self.plan.choose(state, terms)

    def classify(self, state: State, terms: Terms) -> policy.Answer:
        return self.plan.classify(state, terms)

    def worth(self, state: State, terms: Terms) -> Array:
        return self.plan.worth(state, terms)

    def bounds(self, feature: int) -> list[Bound]:
        return self.plan.bounds(feature)

    def cut_points(self, feature: int) -> Array:
        return self.plan.cut_points(feature)

    @property
    def size(self) -> int:
        return sum(isinstance(step, Answer) for step in self.plan.steps)

    @property
    def asks_for(self) -> Array:
        return np.isin(np.arange(self.features), self.plan.features)

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "WrittenProtocol":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the plan, whose chain of steps can be too deep to pickle."""
        return {name: part for name, part in vars(self).items() if name != "plan"}


def _answers(step: Step) -> list[Answer]:
    return [own for own in (step, getattr(step, "so_far", None)) if isinstance(own, Answer)]
