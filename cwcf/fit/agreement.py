"""The error costs and the sequence of cascades by which `min_agreement` is met."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.planner import Solution
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.cascade.boosted_trees import BoostedTrees
from cwcf.learners.cascade.planner import CascadePlanner
from cwcf.runtime.promise import Promise

# Multiples of `disagreement_terms`' costs. At the first, every row is handed over.
FACTORS = np.r_[1e12, np.geomspace(300, 1e-3, 70)]
USUAL_SPENDING = 0.2  # of the full price: what the allowed disagreements are first taken to cost


def disagreement_terms(terms: Terms, promises: list[Promise], rows: Rows) -> Terms:
    """Terms in which a disagreement costs the more, the fewer of its kind are allowed."""
    prior, costs = rows.prior(len(terms.error_costs)), np.zeros(terms.error_costs.shape)
    for promise in promises:
        allowed = (1 - promise.recall) * max(prior[promise.classes].sum(), 1 / len(rows))
        costs += promise.is_miss(costs.shape) / allowed
    return terms.with_error_costs(USUAL_SPENDING * (terms.full_price or 1) * costs)


def ever_cheaper(planner: CascadePlanner, terms: Terms) -> Iterator[Solution]:
    """The fixed sequence in which `min_agreement` is tested. It is given no held-back row."""
    rungs = [
        replace(rung, model=_Remembering(**vars(rung.model), panel=rung.panel))
        for rung in planner.ladder.rungs
    ]
    planner = CascadePlanner(replace(planner.ladder, rungs=rungs))
    for factor in FACTORS:
        yield planner.solve(terms.scaled(factor))


@dataclass(frozen=True, eq=False)
class _Remembering(BoostedTrees):
    """Trees that score a row only once, as the sequence shows them the same rows many times."""

    panel: Array
    scores: dict[bytes, Array] = field(default_factory=dict)

    def predict_proba(self, x: Array) -> Array:
        keys = [row.tobytes() for row in x[:, self.panel]]
        if new := {key: row for row, key in enumerate(keys) if key not in self.scores}:
            self.scores.update(zip(new, super().predict_proba(x[list(new.values())]), strict=True))
        return np.array([self.scores[key] for key in keys])
