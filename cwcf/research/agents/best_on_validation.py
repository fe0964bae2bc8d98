"""A planner for agents that train once, and then choose a stopping rule on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from cwcf.core.evaluator import replay
from cwcf.core.planner import Planner
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms


@dataclass(frozen=True, eq=False)
class BestOnValidation(Planner):
    """For any terms, gives the first of `policies` whose total cost on `valid` is least."""

    policies: Sequence[Policy]
    valid: Rows

    def plan(self, terms: Terms) -> Policy:
        rows = self.valid

        def cost(policy: Policy) -> float:
            return replay(policy, terms, rows.x).metrics(rows.y, terms, rows.weight)["total_cost"]

        return min(self.policies, key=cost)
