"""Decision curve analysis (Vickers and Elkin, 2006), with the price of the tests as their harm.

At a threshold t, whoever has a probability of t or more is acted on. The net benefit is the share
of true positives, less the share of false positives times t / (1 - t), less the harm of testing.
Its unit is one true positive, so money is converted at what finding one saves in error cost.
"""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.evidence.figures import Judged
from cwcf.runtime.totals import has_total_cost

POINTS = 50
HIGHEST_THRESHOLDS = (0.05, 0.1, 0.25, 0.5, 1.0)  # the axis ends at the first that is large enough
# The axis reaches this multiple of the stated threshold or the prevalence, whichever is more.
ROOM = 3


@dataclass(frozen=True)
class Decision:
    """The classes as a binary decision: to act is right for every class but `negative`."""

    negative: int  # the class that needs no action
    positive: Array  # (n,) bool
    benefits: Array  # (n,): the error cost that acting saves, if the row is positive
    harms: Array  # (n,): the error cost that acting adds, if it is not

    @staticmethod
    def of(terms: Terms, y: Array, stakes: Array, weights: Array) -> "Decision | None":
        """Reduces the classes to a yes/no decision, in which `negative` needs no action.

        Of two classes, that is the one that is cheaper to miss. Of more, it is the one with over
        half of the rows. It returns None if there is no such class, if the rows lack either side,
        or if one kind of mistake costs nothing.
        """
        shares = np.bincount(y, weights, classes := terms.loss.classes) / weights.sum()
        negative = int(np.lexsort((-shares, terms.loss.misses * (classes == 2)))[0])
        if not 0.5 * (classes > 2) < shares[negative] < 1 - 1e-9:
            return None

        def regret(true: int, answer: int) -> Array:
            mass = np.tile(np.eye(classes)[true], (len(y), 1))
            wrong, right = (
                terms.loss.incurred(mass, np.eye(classes)[own], np.full(len(y), own), stakes)
                for own in (answer, true)
            )
            return wrong - right

        others = np.delete(np.arange(classes), negative).tolist()
        benefits = np.average([regret(own, negative) for own in others], 0, shares[others])
        harms = np.average([regret(negative, own) for own in others], 0, shares[others])
        decision = Decision(negative, y != negative, benefits, harms)
        return decision if min(decision.means(weights)) > 0 else None

    def means(self, weights: Array) -> tuple[float, float]:
        """Returns the mean saving of a true positive, and the mean cost of a false positive."""
        return (
            float(np.average(self.benefits, weights=weights * self.positive)),
            float(np.average(self.harms, weights=weights * ~self.positive)),
        )


def net_benefits(
    risk: Array,
    positive: Array,
    weights: Array,
    thresholds: Array,
    benefits: Array | float = 1,
    harms: Array | float = 1,
) -> Array:
    """Returns (T,) the net benefit at each threshold, before the harm of testing.

    `risk` (n,) is each row's predicted probability of needing action, and `positive` marks the rows
    that truly do. Where mistakes cost more in some rows, `benefits` and `harms` (n,) give each
    row's gain from right action and loss from wrong action, as multiples of their means. A row with
    more to gain is then acted on at a lower risk.
    """
    found = []
    for threshold in thresholds:
        acted = risk * (1 - threshold) * benefits >= (1 - risk) * threshold * harms
        gains = np.where(positive, benefits, -harms * threshold / (1 - threshold))
        found.append(np.average(acted * gains, weights=weights))
    return np.array(found)


def decision_curve(judged: dict[str, Judged], fixed_rules: Container[str]) -> dict[str, Any] | None:
    """Returns the net benefit curves of the policies `judged`, of which the model is the first.

    The `fixed_rules` among them, such as a written protocol, give their answers at any threshold.
    """
    own = next(iter(judged.values()))
    model, terms = own.model, own.model.terms
    if own.weights is None or not (
        decision := Decision.of(terms, own.y, own.outcome.stakes, own.weights)
    ):
        return None
    benefit, harm = decision.means(own.weights)
    stated, priced = harm / (harm + benefit), has_total_cost(model)
    needed = ROOM * max(stated, float(np.average(decision.positive, weights=own.weights)))
    highest = next((end for end in HIGHEST_THRESHOLDS if end >= needed), 1.0)
    thresholds = (highest * np.arange(1, POINTS) / POINTS).round(6)

    def curve(risk: Array, weights: Array) -> Array:
        relative = decision.benefits / benefit, decision.harms / harm
        return net_benefits(risk, decision.positive, weights, thresholds, *relative)

    curves, test_harms = {}, {}
    for name, each in judged.items():
        outcome = each.outcome
        if each.weights is not None:
            risk = 1 - outcome.proba[:, decision.negative]
            risk = 1.0 * (outcome.label != decision.negative) if name in fixed_rules else risk
            paid = np.average(outcome.spent + terms.wait_cost * outcome.waits, weights=each.weights)
            test_harms[name] = float(paid / benefit) * priced
            curves[name] = (curve(risk, each.weights) - test_harms[name]).tolist()
    return {
        "positive": [str(label) for label in np.delete(model.classes, decision.negative).tolist()],
        "thresholds": thresholds.tolist(),
        "stated_threshold": stated if priced else None,
        "value_of_a_true_positive": benefit if priced else None,
        "fixed_rules": [name for name in curves if name in fixed_rules],
        "harm": test_harms,
        "net_benefit": curves,
        "acting_on_all": curve(np.ones(len(own.y)), own.weights).tolist(),
    }
