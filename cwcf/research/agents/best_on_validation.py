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
    """Chooses among ready policies: for given prices and error costs, the cheapest on `valid`.

    Cheapest means the least mean of spending plus error cost. A tie goes to the earlier policy.
    """

    policies: Sequence[Policy]
    valid: Rows

    def plan(self, terms: Terms) -> Policy:
        rows = self.valid

        def cost(policy: Policy) -> float:
            return replay(policy, terms, rows.x).metrics(rows.y, terms, rows.weight)["total_cost"]

        return min(self.policies, key=cost)
