"""The prices, error costs and limits as the user stated them, and the `Terms` made of them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.loss import Loss, Stake
from cwcf.core.rules import check_feasible, owed_at_first, with_prerequisites
from cwcf.core.terms import Prerequisite, Terms
from cwcf.errors import InputError
from cwcf.files.pricing import requirements
from cwcf.files.pricing.directions import Directions, check_can_be_kept, read_directions
from cwcf.files.pricing.listings import amount
from cwcf.files.pricing.price_list import PriceList, read_prices
from cwcf.files.pricing.stake_column import read_error_cost
from cwcf.files.tables import labels
from cwcf.files.tables.schema import Schema

# With only a budget, a mistake costs 100 times as much as spending all of it.
BUDGET_TO_MISTAKE = 100
NUMBERS = ("budget", "mean_budget", "wait_cost", "max_waits")


@dataclass(frozen=True, eq=False)
class Goal:
    """The prices, error costs and limits as the user stated them, with unstated ones left open.

    The method `terms` fills in the defaults, and gives the complete `Terms` that learners take. In
    the shapes below, C counts the classes, and A the answers: the classes, then any extra answers.
    """

    prices: PriceList
    error_costs: Array | None = None  # (C, A). None: the best accuracy that the budgets allow
    budget: float | None = None
    mean_budget: float | None = None
    wait_cost: float | None = 0
    max_waits: float | None = None
    extra_answers: list[Any] = field(default_factory=list)  # not classes, such as "refer"
    error_cost_given: bool = False
    stake: Stake | None = None
    # Prerequisites that the fit has added, so that a test is ordered only for the kinds of case
    # that had it in the training records.
    recorded_for: tuple[Prerequisite, ...] = ()
    directions: Directions = ()
    # A loss with a single cost, such as `Brier`, to use in place of the error matrix. It only says
    # which kind of loss to use: the amount comes from `error_costs`.
    loss: Loss | None = None

    @staticmethod
    def stated(
        schema: Schema, classes: Array, prices: Any, loss: Loss | None = None, **others: Any
    ) -> "Goal":
        """Builds a goal from an estimator's arguments."""
        return Goal(read_prices(1, schema), loss=loss).changed(
            schema, classes, prices=prices, **others
        )

    def changed(self, schema: Schema, classes: Array, **changes: Any) -> "Goal":
        """Returns a copy with new prices, error costs or limits, and raises if they cannot be met.

        `changes` may hold `prices`, `error_cost`, `budget`, `mean_budget`, `wait_cost` and
        `max_waits`, where None clears a setting. Monotonic constraints are never cleared: those of
        `monotonic_cst` and of a new price table are added to the present ones.
        """
        fields: dict[str, Any] = {
            name: None if changes[name] is None else amount(changes[name], name)
            for name in changes.keys() & set(NUMBERS)
        }
        if (fields.get("max_waits") or 0) % 1:
            raise InputError(f"max_waits is {changes['max_waits']!r}. Give a whole number.")
        if "error_cost" in changes:
            given = changes["error_cost"] is not None
            listed = None if self.loss else classes.tolist()
            found = read_error_cost(changes["error_cost"], schema, listed) if given else None
            fields["error_costs"], fields["extra_answers"], fields["stake"] = found or (
                None,
                [],
                None,
            )
            fields["error_cost_given"] = given
        stake = fields.get("stake", self.stake)
        prices = read_prices(
            changes.get("prices", self.prices), schema, free=stake and stake.feature
        )
        fields["prices"] = prices.with_known(stake.feature) if stake else prices
        signs = read_directions(
            prices.directions, changes.get("monotonic_cst"), schema, classes.tolist()
        )
        fields["directions"] = tuple(sorted((dict(self.directions) | signs).items()))
        goal = replace(self, **fields)._with_default_error_cost(len(classes))
        check_feasible(goal.terms(len(classes)), schema.features)
        check_can_be_kept(goal.terms(len(classes)), schema.features)
        return goal

    def at_mean_stake(self, x: Array, weights: Array | None = None) -> "Goal":
        """Returns the goal with its error costs restated for a case of average stake.

        The stake is the column that error costs are proportional to, such as a claim's amount. Its
        mean over the rows `x` (n, F) is rounded to two digits. No case's cost changes, and a goal
        without a stake is returned as it is.
        """
        if self.stake is None or self.error_costs is None:
            return self
        usual = float(f"{np.average(x[:, self.stake.feature], weights=weights):.2g}")
        if not usual > 0:
            raise InputError("The column of the error cost is 0 in every row. Give another.")
        costs = self.error_costs * self.stake.factors(usual, self.stake.follows)
        return replace(self, error_costs=costs, stake=self.stake._replace(usual=usual))

    def recoded(self, old: Schema, new: Schema) -> "Goal":
        """Returns the goal with its prerequisites' category codes moved from `old` to `new`.

        A prerequisite such as `sex=f` stores `f` as its index in the schema's list of categories.
        The two schemas have the same features, but their lists differ. The goal's prices, error
        costs and limits stay as they are.
        """

        def code(feature: int, value: Any) -> Any:
            levels = new.levels[feature]
            if value is None or not levels:
                return value
            if isinstance(value, Values):
                return Values.of(code(feature, own) for own in value.among or ())
            return float(levels.index(old.show(feature, value)))

        stated, recorded = (
            tuple((own, needed, code(needed, value)) for own, needed, value in requires)
            for requires in (self.prices.requires, self.recorded_for)
        )
        return replace(self, prices=replace(self.prices, requires=stated), recorded_for=recorded)

    def _with_default_error_cost(self, classes: int) -> "Goal":
        """Fills in the error costs if the user gave none.

        With a budget they stay None, which asks for the best accuracy within it. Otherwise they are
        derived from the prices.
        """
        if self.error_cost_given:
            return self
        if self.budget is not None or self.mean_budget is not None:
            return replace(self, error_costs=None)
        if self.error_costs is not None:  # keep the fit's default when only the prices change
            return self
        return replace(self, error_costs=self._kind(classes).costing(self.prices.usual_error_cost))

    def _kind(self, classes: int) -> Loss:
        return self.loss or ErrorMatrix.uniform(1, classes)

    @property
    def only_capped(self) -> bool:
        """Whether the user gave no error cost and no mean budget, only a budget for each case.

        The aim is then the best accuracy within that budget.
        """
        return self.error_costs is None and self.mean_budget is None

    def terms(self, classes: int) -> Terms:
        """Returns the `Terms` for this many classes, with a default for any missing error cost."""
        listed, costs = self.prices, self.error_costs
        budget = np.inf if self.budget is None else self.budget
        if costs is None:
            mistake = listed.usual_error_cost
            if self.only_capped:
                full_price = listed.prices.sum() + listed.fees.sum()
                mistake = BUDGET_TO_MISTAKE * min(budget, full_price) or mistake
            costs = self._kind(classes).costing(mistake)
        loss = replace(self._kind(classes), amounts=costs, stake=self.stake)
        terms = listed.terms(loss, budget, self.wait_cost, self.max_waits)
        terms = replace(terms, directions=self.directions)
        # The user's rules overrule a prerequisite that the fit added. It is dropped if the test is
        # now mandatory, or if it would make the prerequisites circular.
        for test, needed, values in self.recorded_for:
            earlier = with_prerequisites(np.arange(len(listed.prices)) == needed, terms)
            if not (earlier | owed_at_first(terms))[test]:
                terms = replace(terms, requires=(*terms.requires, (test, needed, values)))
        return terms

    def to_json(self) -> dict[str, Any]:
        """Returns the goal as JSON data, without `loss`, which a model's file stores separately."""
        return {name: own for name, own in vars(self).items() if name != "loss"} | {
            "prices": self.prices.to_json(),
            "recorded_for": requirements.to_json(self.recorded_for),
            "error_costs": None if self.error_costs is None else self.error_costs.tolist(),
            "extra_answers": [labels.to_json(answer) for answer in self.extra_answers],
            "stake": self.stake and [*self.stake[:2], self.stake.follows.tolist()],
        }

    @staticmethod
    def from_json(saved: dict[str, Any]) -> "Goal":
        costs = saved["error_costs"]
        restored: dict[str, Any] = {
            "prices": PriceList.from_json(saved["prices"]),
            "recorded_for": requirements.from_json(saved.get("recorded_for", [])),
            "error_costs": None if costs is None else np.array(costs, float),
            "extra_answers": [labels.from_json(answer) for answer in saved["extra_answers"]],
        }
        if stake := saved.get("stake"):
            restored["stake"] = Stake(stake[0], stake[1], np.array(stake[2]))
        restored["directions"] = tuple(map(tuple, saved.get("directions", ())))
        return Goal(**saved | restored)
