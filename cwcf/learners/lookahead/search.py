"""Tunes trained networks to given prices and costs, without training them again.

It chooses the margin by which a purchase must beat its price, and which delayed tests to order
together.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.price_profile import PriceProfile
from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Pupil
from cwcf.learners.lookahead import LOOKAHEAD
from cwcf.learners.lookahead.fitted_prototypes import Prototypes
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.teacher.soft_rows import SoftRows

# For speed: the holdout rows on which each option is replayed, and the most delayed tests to order
# together.
ROWS, MOST_COMPANIONS = 2000, 12
# Shares of the risk, tried in turn while each clearly lowers the cost.
MARGINS = (0.01, 0.02, 0.04, 0.08)


@dataclass(frozen=True, eq=False)
class LookaheadPupil(Pupil):
    """Lookahead's planner in `auto`: trained networks, which take the prices and costs as inputs.

    For new prices they are usually only tuned, and not trained again.
    """

    STORED_AS: ClassVar[str] = "lookahead_pupil"

    networks: LookaheadPolicy
    fitted_for: PriceProfile | None = None  # None in a file of an earlier release
    of_the_fit: LookaheadPolicy | None = None  # if `networks` were trained on for other prices

    def plan(self, terms: Terms) -> LookaheadPolicy:
        return tuned(self.networks, self.lesson.holdout, terms)

    def calibrated(self, policy: LookaheadPolicy, terms: Terms, share: float) -> LookaheadPolicy:
        return replace(policy, optimism=share)

    def repriced(self, terms: Terms) -> "LookaheadPupil":
        """Returns the planner with networks that are fine-tuned for new prices, if they need it.

        It always starts from the networks of the original fit, so that earlier changes leave no
        trace. Those are used as they are if the relative prices are about the same, if torch is
        missing, or if the table is wide, where the ranking of features uses the prices directly.
        """
        start = self.of_the_fit or self.networks
        is_suited = self.fitted_for is not None and self.fitted_for.suits(terms)
        if is_suited or start.prototypes or LOOKAHEAD.fault():
            return replace(self, networks=start, of_the_fit=None)
        from cwcf.learners.lookahead.repricing import retrained  # it imports torch

        networks = retrained(start, self.lesson.search(terms))
        return replace(self, networks=networks, of_the_fit=start)


PARTS = [LookaheadPupil, LookaheadPolicy, PriceProfile, Prototypes]


def tuned(policy: LookaheadPolicy, holdout: SoftRows, terms: Terms) -> LookaheadPolicy:
    policy, holdout = replace(policy, companions=None, margin=0.0), holdout.first(ROWS)
    if terms.waits_matter:
        policy = _with_best_companions(policy, holdout, terms)
    return policy if policy.prototypes else _with_best_margin(policy, holdout, terms)


def _with_best_companions(
    policy: LookaheadPolicy, holdout: SoftRows, terms: Terms
) -> LookaheadPolicy:
    """Returns `policy` with the best set of delayed tests to order together whenever it waits.

    It tries the 0, 1, 2, ... delayed tests that it buys most often, and judges them on `holdout`.
    """
    unhurried = replace(terms, max_waits=np.inf, wait_cost=0)
    usage = holdout.mass.sum(1) @ replay(policy, unhurried, holdout.x).bought
    ranked = sorted(
        (feature for feature in terms.delayed if usage[feature]),
        key=lambda feature: -usage[feature],
    )
    counts = range(min(len(ranked), MOST_COMPANIONS) + 1)
    options = [replace(policy, companions=ranked[:count]) for count in counts]
    return min(options, key=lambda option: holdout.estimate(option, terms).total_cost)


def _with_best_margin(policy: LookaheadPolicy, holdout: SoftRows, terms: Terms) -> LookaheadPolicy:
    """Returns `policy` with a margin that a purchase's gain must exceed, if that clearly pays.

    Where prices are small, the networks' own error makes useless features look worth them.
    """
    best = holdout.estimate(policy, terms)
    for margin in MARGINS:
        stricter = replace(policy, margin=margin)
        estimate = holdout.estimate(stricter, terms)
        if best.total_cost - estimate.total_cost <= estimate.standard_error_against(best):
            break
        policy, best = stricter, estimate
    return policy
