"""Weighted rows with soft labels, and a policy's total cost on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.loss import Loss
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.core.unrelated import with_unrelated_evened


class Estimate(NamedTuple):
    total_cost: float
    spent: float
    by_row: Array  # (m,): each row's part of the total cost
    proba: Array | None = None  # (m, C): what the policy stated for each row

    @staticmethod
    def joined(parts: Iterable["Estimate"]) -> "Estimate":
        """Sums the estimates of several folds, whose rows' masses add up to 1 in all."""
        costs, spending, *by_row = zip(*parts, strict=True)
        return Estimate(sum(costs), sum(spending), *map(np.concatenate, by_row))

    def standard_error_against(self, other: "Estimate") -> float:
        """Returns the standard error of the difference of two total costs on the same rows."""
        return float((self.by_row - other.by_row).std() * len(self.by_row) ** 0.5)


@dataclass(frozen=True, eq=False)
class SoftRows:
    STORED_AS: ClassVar[str] = "trial"

    x: Array  # (m, F) in the user's units; NaN is unavailable
    mass: Array  # (m, C): each row's share of all cases, by class

    @staticmethod
    def of(rows: Rows, loss: Loss) -> "SoftRows":
        return SoftRows(rows.x, loss.mass(rows) * rows.weights[:, None] / len(rows))

    @staticmethod
    def joined(parts: list["SoftRows"]) -> "SoftRows":
        return SoftRows(np.vstack([own.x for own in parts]), np.vstack([own.mass for own in parts]))

    def first(self, rows: int) -> "SoftRows":
        return SoftRows(self.x[:rows], self.mass[:rows] / self.mass[:rows].sum())

    def with_features_in(self, order: Array) -> "SoftRows":
        return SoftRows(self.x[:, order], self.mass)

    def evened(self, prior: Array, unrelated: list[int] | None) -> "SoftRows":
        """Returns the rows with each `unrelated` class given its `prior` share in every soft label.

        Those are small classes that the features do not predict. A model could learn them only by
        memorising their members, which would reveal those people.
        """
        return SoftRows(self.x, with_unrelated_evened(self.mass, prior, unrelated))

    def drawn_labels(self, random: np.random.Generator) -> Array:
        """Returns (m,) a class for each row, drawn by its soft label."""
        points = random.random(len(self.x)) * self.mass.sum(1)
        return (self.mass.cumsum(1)[:, :-1] < points[:, None]).sum(1)

    def estimate(self, policy: Policy, terms: Terms) -> Estimate:
        outcome, shares = replay(policy, terms, self.x), self.mass.sum(1)
        paid = shares * (outcome.spent + terms.wait_cost * outcome.waits)
        by_row = paid + outcome.error_costs(self.mass, terms)
        return Estimate(float(by_row.sum()), float(shares @ outcome.spent), by_row, outcome.proba)
