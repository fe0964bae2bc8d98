"""How a set of answers and purchases truly does on the whole population."""

from dataclasses import dataclass

import numpy as np

from benchmarks.sweep.records import Cases
from benchmarks.sweep.situation import Situation
from cwcf.core.arrays import Array
from cwcf.runtime.acquisition import Acquisition


@dataclass(frozen=True)
class Performance:
    """Each array (n,) holds every case's part of a mean over the population."""

    spent: Array
    waiting: Array  # the cost of the waits
    errors: Array  # the cost of the mistakes
    accuracy: Array
    recall: Array  # of the first class. A referral counts as found
    agreement: Array  # with the user's own model

    @property
    def total_cost(self) -> Array:
        return self.spent + self.waiting + self.errors


@dataclass(frozen=True)
class Judge:
    situation: Situation
    cases: Cases
    final_answers: Array  # (n,) of the user's own model, as places among the answers

    def of(self, answers: Array, spent: Array | float, waits: Array | float) -> Performance:
        mass, weights, rows = self.cases.mass, self.cases.weights, np.arange(len(answers))
        is_class = answers < mass.shape[1]
        return Performance(
            spent=weights * spent,
            waiting=weights * waits * self.situation.wait_cost,
            errors=self.cases.risks[rows, answers],
            accuracy=mass[rows, answers * is_class] * is_class,
            recall=mass[:, 0] / mass[:, 0].sum() * ((answers == 0) | ~is_class),
            agreement=weights * (answers == self.final_answers),
        )

    def of_batch(self, out: Acquisition) -> Performance:
        return self.of(places_of(out.label, self.situation), out.spent, out.waits)


def places_of(labels: Array, situation: Situation) -> Array:
    return (labels.astype(str)[:, None] == situation.answers).argmax(1)


def standard_error(parts: Array) -> float:
    """Of the sum of the cases' parts."""
    return float(parts.std() * len(parts) ** 0.5)
