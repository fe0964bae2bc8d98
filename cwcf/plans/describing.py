"""What a policy must have to be written out for a person."""

from typing import Any, Protocol, runtime_checkable

from cwcf.core.conditions import Bound
from cwcf.core.terms import Terms
from cwcf.plans.plan import Plan
from cwcf.plans.wording import Wording


@runtime_checkable
class HasPlan(Protocol):
    def as_plan(self, terms: Terms) -> Plan:
        """The policy as steps, which is all that its text, chart and exported files need."""


@runtime_checkable
class HasBounds(Protocol):
    def bounds(self, feature: int) -> list[Bound]:
        """Like `cut_points`, for a policy that may say "below 5" as well as "at most 5"."""


@runtime_checkable
class Describes(Protocol):
    def describe(self, wording: Wording, terms: Terms) -> str:
        """A policy that has no plan as indented text, with names and units from a `Wording`."""


def has_plan(policy: Any) -> bool:
    """A policy that is made of others has a plan only if they do, and says so in `has_plan`."""
    return getattr(policy, "has_plan", isinstance(policy, HasPlan))


def is_written_out(policy: Any) -> bool:
    return has_plan(policy) or isinstance(policy, Describes)
