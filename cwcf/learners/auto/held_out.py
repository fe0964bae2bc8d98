"""Judging a candidate that learns from real rows, and has no estimate of its own cost."""

from dataclasses import dataclass, replace
from typing import ClassVar

from cwcf.core.planner import Planner
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows


@dataclass(frozen=True, eq=False)
class HeldOut(Planner):
    """A planner, together with real rows that were kept from its training."""

    STORED_AS: ClassVar[str] = "held_out"

    planner: Planner
    judged_rows: SoftRows

    def plan(self, terms: Terms) -> Policy:
        return self.planner.plan(terms)

    def repriced(self, terms: Terms) -> "HeldOut":
        return replace(self, planner=self.planner.repriced(terms))

    def unseen_estimate(self, terms: Terms) -> Estimate:
        return self.judged_rows.estimate(self.plan(terms), terms)
