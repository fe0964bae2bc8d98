"""Stakes that differ by row, for any candidate: a policy for each band of stakes.

The candidate is fitted once. It is then made anew for stakes that double from small to large, and
each band gets the one that costs least on its rows. So no candidate needs to know of stakes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates import CANDIDATES
from cwcf.candidates.bands import Bands, as_one_protocol
from cwcf.candidates.selection import Selection
from cwcf.problem.capabilities import Freezes, adapted, to_hand_over
from cwcf.problem.policy import Answer, Policy, State
from cwcf.problem.terms import Terms
from cwcf.teacher.soft_rows import Estimate, SoftRows

ROUND = np.array([1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8])  # edges are these times a power of ten
MOST_TRIED, WIDEST = 9, 1000  # stakes, and the ratio of the largest to the least
BAND_CHARGE = 3e-3  # of the total cost: what one more band must save


@dataclass(frozen=True, eq=False)
class ByStake:
    """A policy that acts as `chosen`, and holds what it takes to make that for other terms."""

    STORED_AS: ClassVar[str] = "by_stake"

    name: str  # of the candidate
    chosen: Policy
    figures: list[dict[str, Any]]
    source: Policy | None  # fitted for one stake; None once frozen, like the rows
    rows: SoftRows | None  # on which the bands are set

    @staticmethod
    def of(source: Policy, name: str, rows: SoftRows, terms: Terms) -> "ByStake":
        """`name` is the method of `source`, unless that chooses among candidates."""
        assert terms.stake
        maker, figures = source, []
        if isinstance(source, Selection):
            name, figures = source.name, source.candidates()
            # An empty panel may win at one stake, and a protocol can be any panel.
            if CANDIDATES[name].readable:
                name = "protocol" if "protocol" in source.allowed else name
                maker = source.only(name)
        stakes = rows.x[:, terms.stake.feature].clip(0)
        tried = list(_stakes_to_try(stakes, terms.stake.usual))
        policies = [_acting(adapted(maker, terms.at(stake))) for stake in tried]
        estimates = [_estimate(*pair, rows, terms) for pair in zip(policies, tried, strict=True)]
        edges, picks = _cheapest_bands(stakes, np.array([own.by_row for own in estimates]).T)
        bands = Bands(
            terms.stake.feature, edges, [tried[at] for at in picks], [policies[at] for at in picks]
        )
        chosen = as_one_protocol(bands, rows, terms) or bands
        estimate = rows.estimate(chosen, terms)
        if figures:  # those of the others are for one stake, and would mislead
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

    def for_terms(self, terms: Terms) -> "ByStake":
        assert self.source and self.rows
        return ByStake.of(self.source, self.name, self.rows, terms)


def telling_stake(stakes: Array, weights: Array) -> float:
    """The stake to fit at: half of all that is at stake lies in the rows above it."""
    order = np.argsort(stakes)
    money = np.cumsum((stakes * weights)[order])
    return float(f"{stakes[order][money.searchsorted(money[-1] / 2)]:.1g}")


def _acting(policy: Policy) -> Policy:
    return policy.selected()[1] if isinstance(policy, Selection) else policy


def _stakes_to_try(stakes: Array, usual: float) -> Iterator[float]:
    high = np.quantile(stakes, 0.995) or usual
    low = max(np.quantile(stakes, 0.02), high / WIDEST)
    count = min(MOST_TRIED, 1 + int(np.ceil(np.log2(high / low))))
    return iter(sorted({float(f"{stake:.1g}") for stake in np.geomspace(low, high, count)}))


def _estimate(policy: Policy, stake: float, rows: SoftRows, terms: Terms) -> Estimate:
    """Of a policy that is made for one `stake`, on rows that each have their own."""
    assert terms.stake
    return rows.estimate(Bands(terms.stake.feature, np.zeros(0), [stake], [policy]), terms)


def _cheapest_bands(stakes: Array, costs: Array) -> tuple[Array, list[int]]:
    """Rising round edges, and a rising choice of policy for each band, by dynamic programming.

    `costs` (n, K) are those of each policy for each row.
    """
    low, high = np.quantile(stakes, [0.01, 0.995])
    grid = np.array(
        [float(f"{own:.2g}") for own in np.outer(10.0 ** np.arange(-9, 15), ROUND).flat]
    )
    grid = grid[(low <= grid) & (grid < high)]
    cells = grid.searchsorted(stakes)
    by_cell = np.column_stack([np.bincount(cells, own, len(grid) + 1) for own in costs.T])
    charge, tried = BAND_CHARGE * by_cell.min(1).sum() + 1e-12, np.arange(costs.shape[1])
    switching = np.where(tried[:, None] > tried, np.inf, charge * (tried[:, None] < tried))
    totals, came_from = by_cell[0], []
    for cell in by_cell[1:]:
        came_from.append((totals[:, None] + switching).argmin(0))
        totals = (totals[:, None] + switching).min(0) + cell
    path = [int(totals.argmin())]
    for before in reversed(came_from):
        path.insert(0, int(before[path[0]]))
    return grid[np.diff(path) > 0], sorted(set(path))
