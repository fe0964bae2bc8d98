"""Plans for error costs that differ by row, with a planner that knows only constant ones.

The costs are proportional to a column, the "stake", such as the size of a claim. The learner is
fitted once. Its planner is then asked for a policy at several stakes from small to large, and each
range ("band") of stakes gets the policy that costs least there.
"""

import pickle
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.planner import Planner, Solution
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.auto.selection import Selection
from cwcf.learners.bands.directions import monotonic_bands
from cwcf.learners.bands.joining import as_one_protocol
from cwcf.learners.bands.policy import Bands
from cwcf.learners.bands.stake_bands import (
    cheapest_bands,
    cost_lines,
    median_of_the_money,
    stakes_to_try,
)
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.written.by_stake import joined_by_stake
from cwcf.learners.written.policy import WrittenProtocol


@dataclass(frozen=True, eq=False)
class BandPlanner(Planner):
    """Makes a policy for each range of the column that scales the error costs, and joins them."""

    STORED_AS: ClassVar[str] = "band_planner"

    source: Planner  # it was fitted for one stake
    rows: SoftRows  # on which the bands are set

    def plan(self, terms: Terms) -> Policy:
        return self.solve(terms).policy

    def solve(self, terms: Terms) -> Solution:
        assert terms.stake
        source, rows, name, people = self.source, self.rows, "", len(self.rows.x)
        if isinstance(source, Selection):
            name, people = source.adaptive(source.favourite), source.lesson.population.real_rows
            source = source.only(name, "protocol")
        tried = stakes_to_try(rows, terms)
        policies = [_planned_once(source, terms.at(stake), self._planned) for stake in tried]
        lines = cost_lines(policies, tried, rows, people, terms)
        if terms.stake.feature in dict(terms.directions):
            edges, picks = monotonic_bands(policies, tried, lines, rows, terms)
        else:
            edges, picks = cheapest_bands(tried, lines, rows, terms)
        stakes, picked = [tried[at] for at in picks], [policies[at] for at in picks]
        if written := [own for own in picked if isinstance(own, WrittenProtocol)]:
            return Solution(joined_by_stake(written, edges, terms), terms)
        bands = Bands(terms.stake.feature, edges, stakes, picked, features=len(terms.prices))
        policy = as_one_protocol(bands, rows.x, rows.mass.sum(1), terms) or bands
        if not name:
            return Solution(policy, terms)
        # The other candidates were compared at one stake only, so their figures would mislead.
        estimate = rows.estimate(policy, terms)
        found = {"total_cost": estimate.total_cost, "spent": estimate.spent}
        size = getattr(policy, "size", None)
        figures = {"method": name, **found, "size": size, "chosen": True, "note": ""}
        return Solution(policy, terms, name, [figures])

    def repriced(self, terms: Terms) -> "BandPlanner":
        """Adapts the underlying planner to new prices, at the error costs of a typical stake.

        That is the stake-weighted median of the column that scales the costs, as in the first fit.
        """
        stake = median_of_the_money(terms.stakes(self.rows.x), self.rows.mass.sum(1))
        return replace(self, source=self.source.repriced(terms.at(stake)))

    def on_unseen_rows(
        self, solution: Solution, unmeasured: Array | bool = False
    ) -> tuple[Array, Array] | None:
        """Returns the encoded targets of held-out rows and their predicted `proba`, or None.

        The rows take turns among the policies for a low, a middle and a high stake, so that a
        numeric target's intervals suit cases that buy little and cases that buy much. Each row
        counts once.
        """
        terms, source = solution.terms, self.source
        source = source.only(solution.method) if isinstance(source, Selection) else source
        stakes = np.quantile(terms.stakes(self.rows.x), [1 / 6, 1 / 2, 5 / 6], method="lower")
        solutions = [source.solve(terms.at(own)) for own in np.unique(stakes)]
        found = [source.on_unseen_rows(own, unmeasured) for own in solutions]
        if not (parts := [own for own in found if own]):
            return None
        rows = np.arange(len(parts[0][0]))
        mass, proba = np.array(parts)[rows % len(parts), :, rows].swapaxes(0, 1)
        return mass, proba

    @property
    def example_rows(self) -> Array:
        return self.rows.x

    @cached_property
    def _planned(self) -> dict[bytes, Policy]:
        """A cache of policies by their terms, since scaling the error costs asks for many again."""
        return {}


def _planned_once(planner: Planner, terms: Terms, made: dict[bytes, Policy]) -> Policy:
    """Returns `planner.plan(terms)`, cached in `made`.

    The error costs are rounded first, so that the result does not depend on which nearly equal
    terms were planned before.
    """
    costs = np.char.mod("%.9g", terms.loss.amounts).astype(float)
    terms = terms.with_error_costs(costs)
    if (key := pickle.dumps([getattr(terms, own.name) for own in fields(terms)])) not in made:
        made[key] = planner.plan(terms)
    return made[key]
