"""Evaluating any policy on rows that a deployed model has logged.

In such a log a row holds only the tests that the model ordered, but a random share of rows, the
audited ones, hold every test. Replaying the model therefore shows why each row has its tests, which
would otherwise have to be estimated.
"""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.fit.records.censoring import Log, Weighting, weighting_of_orders
from cwcf.fit.records.reference import Needs
from cwcf.runtime.model import Model

# A log may also lack some results that were ordered. We allow such blanks at up to this fraction of
# the rate of blanks among the tests that the model did not order.
MOST_LOST = 0.2


@dataclass(frozen=True)
class Weigher:
    """Computes inverse-probability weights for a table's rows, to correct for lacking tests.

    The weights depend on what a policy orders, so the model and each alternative get their own.
    """

    model: Model
    rows: Rows
    log: Log | None  # None unless the rows are the model's own log, with audits

    @staticmethod
    def of(model: Model, rows: Rows) -> "Weigher":
        log = as_log(model, rows.x)
        return Weigher(model, rows, log if log and log.audited.any() else None)

    def weighting(self, outcome: Outcome) -> Weighting:
        return self._weighting(outcome.asked_at)

    def against_final_model(self, outcome: Outcome) -> Weighting:
        """Returns the weights for comparing the answers in `outcome` with the final model's.

        A row can be compared only if it has the tests that the policy ordered, and also those that
        the final model needs.
        """
        needs, asked_at = Needs.of(self.model), outcome.asked_at
        assert needs is not None
        afterwards = needs.due(self.rows.x) & (asked_at < 0)
        return self._weighting(np.where(afterwards, asked_at.max() + 1, asked_at))

    def _weighting(self, asked_at: Array) -> Weighting:
        return weighting_of_orders(self.rows, asked_at, self.model.unmeasured, self.log)


def as_log(model: Model, x: Array) -> Log | None:
    """Tells whether the rows `x` look like a log of the model in use: returns a `Log`, or None.

    In a log, each row holds either just what the model orders or, if it was audited, every test.
    The `Log` marks what the model ordered, and which rows were audited.
    """
    blank = np.isnan(x)
    cells = Needs(model.unmeasured, model.terms).due(x)
    cells &= (cells & blank).any(0)
    if not cells.any():
        return None
    ordered = model.replay(x).asked_at >= 0
    unordered = cells & ~ordered
    if not blank[unordered].any():
        return None
    audited = (unordered & ~blank).sum(1) > 0
    cells &= ~blank.all(0)
    unordered &= cells
    lacking = blank[unordered].mean() if unordered.any() else 1
    for expected in cells & ordered, unordered & audited[:, None]:
        if blank[expected].sum() > MOST_LOST * lacking * expected.sum():
            return None
    return Log(ordered, audited)
