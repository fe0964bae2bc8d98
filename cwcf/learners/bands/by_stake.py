"""Stakes that differ by row, for any candidate: a policy for each band of stakes.

The candidate is fitted once. It is then made anew for several stakes from small to large, and each
band gets the one that costs least there. So no candidate needs to know of stakes.
"""

import pickle
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Freezes, adapted, to_hand_over
from cwcf.core.policy import Answer, Policy, State
from cwcf.core.terms import Terms
from cwcf.learners.auto.selection import Selection
from cwcf.learners.bands.joining import as_one_protocol
from cwcf.learners.bands.policy import Bands
from cwcf.learners.bands.stake_bands import (
    cheapest_bands,
    cost_lines,
    median_of_the_money,
    stakes_to_try,
)
from cwcf.learners.teacher.soft_rows import SoftRows

Made = dict[bytes, Policy]  # by their terms


@dataclass(frozen=True, eq=False)
class ByStake:
    """A policy that acts as `chosen`, and holds what it takes to make that for other terms."""

    STORED_AS: ClassVar[str] = "by_stake"

    name: str  # of the candidate
    chosen: Policy
    figures: list[dict[str, Any]]
    source: Policy | None  # fitted for one stake; None once frozen, like the rows
    rows: SoftRows | None  # on which the bands are set; None too if they meet a mean budget

    @staticmethod
    def of(source: Policy, name: str, rows: SoftRows, terms: Terms, made: Made) -> "ByStake":
        """`name` is the method of `source`, unless that chooses among candidates.

        `made` holds the policies that `source` has given so far, and gains the new ones.
        """
        assert terms.stake
        maker, figures, people = source, [], len(rows.x)
        if isinstance(source, Selection):
            assert source.population
            name, figures = source.adaptive_name, source.candidates()
            people = source.population.real_rows
            allowed = [own for own in source.allowed if own in (name, "protocol")]
            maker = replace(source, allowed=allowed)
        tried = stakes_to_try(rows, terms)
        policies = [_made_once(maker, terms.at(stake), made) for stake in tried]
        lines = cost_lines(policies, tried, rows, people, terms)
        edges, picks = cheapest_bands(tried, lines, rows, terms)
        bands = Bands(
            terms.stake.feature, edges, [tried[at] for at in picks], [policies[at] for at in picks]
        )
        chosen = as_one_protocol(bands, rows.x, rows.mass.sum(1), terms) or bands
        if figures:  # those of the others are for one stake, and would mislead
            estimate = rows.estimate(chosen, terms)
            found = {"total_cost": estimate.total_cost, "spent": estimate.spent}
            size = getattr(chosen, "size", None)
            figures = [{"method": name, **found, "size": size, "chosen": True, "note": ""}]
        return ByStake(name, chosen, figures, source, rows)

    def selected(self) -> tuple[str, Policy]:
        return self.name, self.chosen

    def candidates(self) -> list[dict[str, Any]]:
        return [dict(figures) for figures in self.figures]

    def choose(self, state: State, terms: Terms) -> Array:
        return self.chosen.choose(state, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        return self.chosen.classify(state, terms)

    def hands_over(self, state: State, terms: Terms) -> Array:
        return to_hand_over(self.chosen, state, terms)

    @property
    def asks_for(self) -> Array:
        assert isinstance(self.chosen, Freezes)
        return self.chosen.asks_for

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "ByStake":
        assert isinstance(self.chosen, Freezes)
        if rows is not None and self.rows:
            rows = np.vstack([rows, self.rows.x])
        return replace(self, chosen=self.chosen.frozen(terms, rows, counts), source=None, rows=None)

    def for_terms(self, terms: Terms) -> Policy:
        assert self.source
        if self.rows is None:
            return adapted(self.source, terms)
        return ByStake.of(self.source, self.name, self.rows, terms, self._made)

    def repriced(self, terms: Terms) -> "ByStake":
        """With any networks trained a little further, at the stake that they were fitted at."""
        if not isinstance(self.source, Selection) or self.rows is None:
            return self
        stake = median_of_the_money(terms.stakes(self.rows.x), self.rows.mass.sum(1))
        return replace(self, source=self.source.repriced(terms.at(stake)))

    @cached_property
    def _made(self) -> Made:
        return {}


def _made_once(maker: Policy, terms: Terms, made: Made) -> Policy:
    """The error costs are rounded first, so the result does not depend on what was made before."""
    costs = np.char.mod("%.9g", terms.error_costs).astype(float)
    terms = terms.with_error_costs(costs)
    if (key := pickle.dumps([getattr(terms, own.name) for own in fields(terms)])) not in made:
        policy = adapted(maker, terms)
        made[key] = policy.selected()[1] if isinstance(policy, Selection) else policy
    return made[key]
