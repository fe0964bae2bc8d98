"""What the evaluations of a classifier and of a regressor share: the figures on purchases."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.evidence.intervals import Interval, Mean
from cwcf.fit.records.censoring import Weighting
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

CANNOT_TELL = "the records cannot tell"
VERDICTS = {  # if the model's mean is clearly lower, clearly higher, neither, or equal row by row
    "total_cost": (
        "the model costs less",
        "the model costs more",
        "no clear difference",
        "the same",
    ),
    "spent": ("spends less", "spends more", "spends about as much", "spends the same"),
    "accuracy": (
        "more mistakes",
        "fewer mistakes",
        "no clear difference in mistakes",
        "as many mistakes",
    ),
    "brier": (
        "a better Brier score",
        "a worse Brier score",
        "no clear difference in Brier score",
        "the same Brier score",
    ),
    "error": ("a smaller error", "a larger error", "no clear difference in error", "the same"),
}


def verdict(name: str, gap: Mean, interval: Interval) -> str:
    """Puts into words the `gap` in the figure `name`: the model's mean less a rival's."""
    lower, higher, unclear, same = VERDICTS[name]
    if interval and (interval[1] < 0 or interval[0] > 0):
        return lower if interval[1] < 0 else higher
    return unclear if gap.value or gap.influence.any() else same


class JudgedPurchases:
    """The base of the classes that hold one policy's outcome on labelled rows."""

    model: Model
    outcome: Outcome
    weighting: Weighting

    @property
    def weights(self) -> Array | None:
        """Each row's weight (n,), or None if the records cannot support any figure."""
        return self.weighting.weights

    def usually_bought(self) -> list[str]:
        """Returns the names of the features that at least half of the rows ask for."""
        asked = np.flatnonzero((self.outcome.asked_at >= 0).mean(0) >= 0.5)
        return [str(self.model.features[feature]) for feature in asked]

    def _gives(self, name: str) -> bool:
        """Whether there is a figure `name`. A total cost needs error costs that the user stated."""
        return self.weights is not None and (name != "total_cost" or has_total_cost(self.model))

    def _costs_by_row(self, truth: Array) -> dict[str, Array]:
        """Maps each figure, such as "spent", to the values (n,) by row of which it is the mean."""
        outcome, terms = self.outcome, self.model.terms
        return {
            "spent": outcome.spent,
            "features": outcome.bought.sum(1),
            "total_cost": outcome.total_costs(truth, terms),
        } | ({"waits": outcome.waits} if terms.delayed else {})

    def _least_possible(self, name: str) -> Array | float:
        """Returns a lower bound on each row's figure `name`, such as "spent": (n,), or just 0.

        The bound holds whatever the row's missing values would have been.
        """
        certain = self.weighting.certain
        bill = self.model.terms.bill(certain)
        return {"spent": bill, "total_cost": bill, "features": certain.sum(1)}.get(name, 0)

    def _most_bought(self) -> dict[str, float]:
        """Maps "spent", "features" and "waits" to the largest value that one row could have."""
        terms, outcome = self.model.terms, self.outcome
        spent, waits = terms.full_price, float(len(terms.delayed))
        if outcome.spent.max() <= terms.budget:  # not every rival keeps the limits
            spent = min(spent, terms.budget)
        if outcome.waits.max() <= terms.max_waits:
            waits = min(waits, terms.max_waits)
        return {"spent": spent, "features": len(terms.prices), "waits": waits}
