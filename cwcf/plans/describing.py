"""The interfaces through which a policy is written out for a person."""

from typing import Any, Protocol, runtime_checkable

from cwcf.core.conditions import Bound
from cwcf.core.terms import Terms
from cwcf.plans.plan import Plan
from cwcf.plans.wording import Wording


@runtime_checkable
class HasPlan(Protocol):
    def as_plan(self, terms: Terms) -> Plan:
        """Returns the policy as a `Plan`, from which its text, chart and exports are made."""


@runtime_checkable
class HasBounds(Protocol):
    def bounds(self, feature: int) -> list[Bound]:
        """Returns a numeric feature's sorted thresholds, each either "below" or "at most"."""


@runtime_checkable
class Describes(Protocol):
    def describe(self, wording: Wording, terms: Terms) -> str:
        """Returns indented text for a policy that has no plan, with names from `wording`."""


def has_plan(policy: Any) -> bool:
    """Tells whether the policy can be turned into a `Plan`.

    A policy that wraps others has a plan only if they do, and says so in its own attribute
    `has_plan`.
    """
    return getattr(policy, "has_plan", isinstance(policy, HasPlan))


def is_written_out(policy: Any) -> bool:
    return has_plan(policy) or isinstance(policy, Describes)
