"""One situation to fit in: a world, a number of rows, and the features of cwcf that are in use."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.sweep.worlds import BLIND_COST, SHAPES, World
from cwcf.core.arrays import Array

STAKE, USUAL_STAKE = "amount", 100
# A feature joins the sweep with one line here. Any argument of the estimator can go in `arguments`.
FEATURES: dict[str, dict[str, Any]] = {
    "budget": {"budget_share": 0.45},
    "mean_budget": {"mean_budget_share": 0.25},
    "waits": {"delayed": (2, 3, -1), "wait_cost": 3, "max_waits": 1},
    "no_waits": {"delayed": (-1,), "max_waits": 0},
    "prerequisites": {"prerequisites": True},
    "thresholds": {"thresholds": True},
    "fees": {"fee": 4},
    "billed_anyway": {"billed_if_unavailable": True},
    "extra_answer": {"referral_cost": 0.3 * BLIND_COST},
    "promise": {"arguments": {"min_recall": {"ill": 0.8}}},
    "stakes": {"stakes": True},
    "final_model": {"final_model": True},
    "agreement": {"final_model": True, "arguments": {"min_agreement": 0.9}},
    "groups": {"visits": 3},
    "weights": {"biased_sample": True},
    "blanks": {"blanks": True},
    "audit": {"audit": 0.25},
    "new_terms": {"new_terms": True},
    "directions": {"arguments": {"monotonic_cst": {"test 1": -1, "test 2": -1}}},  # higher is ill
    "written": {"written": True},
}
GATE, GATED, SHARING_A_FEE = 0, 4, [1, 3, 4]  # places among the tests


@dataclass(frozen=True, eq=False)
class Situation:
    shape: str
    rows: int
    features: tuple[str, ...] = ()
    seed: int = 0

    budget_share: float | None = None  # of the price of all tests
    mean_budget_share: float | None = None
    delayed: tuple[int, ...] = ()
    wait_cost: float = 0
    max_waits: int | None = None
    prerequisites: bool = False  # the dearest test needs test 1, and test 4 a value of test 0
    thresholds: bool = False  # test 4 needs test 1, which is a number, to lie in a range
    fee: float = 0
    billed_if_unavailable: bool = False  # it shows where the routes are given rows with holes
    referral_cost: float | None = None
    stakes: bool = False  # the cost of missing a class is proportional to a column
    final_model: bool = False
    visits: int = 1  # rows for each person, which are nearly alike
    biased_sample: bool = False  # some cases are sampled too often, and weights undo that
    blanks: bool = False  # in past records, dear tests were not ordered for everyone
    audit: float = 0  # above 0, the figures come from the model's own log with this share audited
    new_terms: bool = False  # it is fitted under other terms, and then given these
    written: bool = False  # the first step is the user's own, and the rest is to be learned
    arguments: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(shape: str, rows: int, features: tuple[str, ...], seed: int) -> "Situation":
        situation = Situation(shape, rows, features, seed)
        for name in (*situation.world.needs, *features):
            changes = FEATURES[name]
            arguments = situation.arguments | changes.get("arguments", {})
            situation = replace(situation, **changes | {"arguments": arguments})
        return situation

    @property
    def directions(self) -> dict[str, int]:
        return self.arguments.get("monotonic_cst", {})

    @property
    def promises(self) -> bool:
        return any(name.startswith("min_") for name in self.arguments)

    @property
    def name(self) -> str:
        return f"{self.shape}/{self.rows}/{'+'.join(self.features)}"

    @cached_property
    def world(self) -> World:
        return SHAPES[self.shape](self.rows)

    @cached_property
    def columns(self) -> list[str]:
        """The tests, and then the useless columns and any stake."""
        useless = [f"useless {number}" for number in range(self.world.useless)]
        return [*self.world.tests, *useless, *[STAKE] * self.stakes]

    @cached_property
    def prices(self) -> Array:
        return np.r_[self.world.prices, [1] * self.world.useless, [0] * self.stakes]

    @property
    def full_price(self) -> float:
        return sum(self.world.prices) + self.fee

    @property
    def budget(self) -> float | None:
        return self.budget_share and round(self.budget_share * self.full_price, 1)

    @property
    def mean_budget(self) -> float | None:
        return self.mean_budget_share and round(self.mean_budget_share * self.full_price, 1)

    @cached_property
    def is_delayed(self) -> Array:
        places = np.array(self.delayed, int) % len(self.world.tests)
        return np.isin(np.arange(len(self.columns)), places)

    @property
    def requirements(self) -> list[tuple[int, int, int | None]]:
        """A test, the test that it needs, and the level that this must have (None for any)."""
        dearest = len(self.world.tests) - 1
        plain = [(dearest, 1, None), (GATED, GATE, 1)] if self.prerequisites else []
        return [*plain, *[(GATED, 1, 1)] * self.thresholds]

    @property
    def never_had(self) -> str | None:
        """A test that past records lack for every case whose first test had its lowest level.

        The fit must not order it for those. A user's own model or protocol is not restricted.
        """
        is_restricted = self.blanks and not (self.final_model or self.written)
        return self.world.tests[-2] if is_restricted else None

    @property
    def protocol(self) -> dict[str, str] | None:
        """It starts with the free test, so the best policy that follows it is the best of all."""
        first = {"if": f"{self.columns[GATE]} = a", "then": "learn", "else": "learn"}
        return first if self.written else None

    def bill(self, bought: Array) -> Array:
        """For `bought` (..., columns), worked out apart from cwcf's own ledger."""
        return bought @ self.prices + self.fee * bought[..., SHARING_A_FEE].any(-1)

    @property
    def answers(self) -> list[str]:
        return [*self.world.classes.tolist(), *["refer"] * (self.referral_cost is not None)]

    def error_costs(self, stakes: Array) -> Array:
        """(n, C, A) for `stakes` (n,). A referral costs the same whatever is at stake."""
        misses = self.world.misses[:, None] * (1 - np.eye(len(self.world.prior)))
        costs = misses * (stakes / USUAL_STAKE if self.stakes else 1 + 0 * stakes)[:, None, None]
        if self.referral_cost is None:
            return costs
        return np.dstack([costs, np.full(costs.shape[:2], self.referral_cost)])

    def terms(self) -> dict[str, Any]:
        """The arguments that `CostAwareClassifier` and its `with_terms` share."""
        table = pd.DataFrame({"feature": self.columns, "price": self.prices})
        table["delayed"], table["requires"] = self.is_delayed, ""
        for test, needed, level in self.requirements:
            need = name = self.columns[needed]
            if level is not None:
                as_range = f"{name}>={level};{name}<{level + 1}"
                need = f"{name}={'abcd'[level]}" if needed == GATE else as_range
            table.loc[test, "requires"] += f"{need};"
        if self.billed_if_unavailable:
            table["billed_if_unavailable"] = True
        if self.fee:
            table.loc[SHARING_A_FEE, ["group", "group_fee"]] = "laboratory", self.fee
        classes = self.world.classes.tolist()
        costs = pd.DataFrame(self.error_costs(np.array([USUAL_STAKE]))[0], classes, self.answers)
        if self.stakes:
            costs[classes] = costs[classes].map(
                lambda cost: cost and f"{cost / USUAL_STAKE:.9f}*{STAKE}"
            )
        limits = ("budget", "mean_budget", "wait_cost", "max_waits")
        return {"prices": table, "error_cost": costs} | {key: getattr(self, key) for key in limits}

    def earlier_terms(self) -> dict[str, Any]:
        """Those of a fit before `with_terms`: no limits, and the prices in reverse order."""
        terms = self.terms() | {"budget": None, "mean_budget": None, "max_waits": None}
        terms["prices"].loc[1 : len(self.world.tests) - 1, "price"] = self.world.prices[:0:-1]
        return terms
