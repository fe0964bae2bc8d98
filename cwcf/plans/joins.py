"""Finds where a plan's paths meet again, as they do after a written `and` or a YAML alias."""

from dataclasses import dataclass
from functools import cached_property

from cwcf.plans.plan import Plan
from cwcf.plans.steps import Add, Branch, Order, Step, following


@dataclass(frozen=True, eq=False)
class Joins:
    plan: Plan

    @cached_property
    def parents(self) -> dict[Step, list[Step]]:
        parents: dict[Step, list[Step]] = {step: [] for step in self.plan.steps}
        for step in self.plan.steps:
            for then in set(following(step)):
                parents[then].append(step)
        return parents

    @cached_property
    def dominator(self) -> dict[Step, Step]:
        """Maps each step but the first to the last earlier step that all paths to it go through."""
        place = {step: at for at, step in enumerate(self.plan.steps)}
        found: dict[Step, Step] = {}
        for step in self.plan.steps[1:]:
            ways = set(self.parents[step])
            while len(ways) > 1:
                ways.remove(last := max(ways, key=place.__getitem__))
                ways.add(found[last])
            found[step] = ways.pop()
        return found

    @cached_property
    def ahead(self) -> dict[Step, frozenset[int]]:
        """Maps each step to the features that it, or any step after it, orders or reads."""
        found: dict[Step, frozenset[int]] = {}
        for step in reversed(self.plan.steps):
            own = {item.feature for item in step.items} if isinstance(step, Order) else set()
            if isinstance(step, Branch | Add) and step.feature is not None:
                own = {step.feature}
            found[step] = frozenset(own).union(*(found[then] for then in following(step)))
        return found

    @cached_property
    def looks(self) -> dict[Step, int]:
        """Maps each step to the number of branch steps from there on, if written out as a tree."""
        found: dict[Step, int] = {}
        for step in reversed(self.plan.steps):
            found[step] = isinstance(step, Branch) + sum(found[own] for own in set(following(step)))
        return found
