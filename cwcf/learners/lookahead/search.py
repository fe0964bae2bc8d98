"""Tuning trained networks to some terms: the margin, and which delayed tests go out together."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.core.price_profile import PriceProfile
from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Pupil, Search
from cwcf.learners.lookahead import LOOKAHEAD
from cwcf.learners.lookahead.fitted_prototypes import Prototypes
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.teacher.soft_rows import SoftRows

ROWS, MOST_COMPANIONS = 2000, 12
MARGINS = (0.01, 0.02, 0.04, 0.08)


@dataclass(frozen=True, eq=False)
class LookaheadPupil(Pupil):
    """Trained networks, which read the terms as they act and are only tuned for new ones."""

    STORED_AS: ClassVar[str] = "lookahead_pupil"

    networks: LookaheadPolicy
    fitted_for: PriceProfile | None = None  # None in a file of an earlier release
    of_the_fit: LookaheadPolicy | None = None  # if `networks` were trained on for other prices

    def search(self, search: Search) -> LookaheadPolicy:
        return tuned(self.networks, search.holdout, search.terms)

    def calibrated(self, policy: LookaheadPolicy, search: Search, share: float) -> LookaheadPolicy:
        return replace(policy, optimism=share)

    def repriced(self, search: Search) -> "LookaheadPupil":
        """Trains the networks of the fit on for new prices.

        It always starts from those, so that earlier changes of terms leave no trace, and the terms
        of the fit give the model of the fit again. It skips the training without torch, or with
        prototypes, which take prices into account directly.
        """
        start = self.of_the_fit or self.networks
        is_suited = self.fitted_for is not None and self.fitted_for.suits(search.terms)
        if is_suited or start.prototypes or LOOKAHEAD.fault():
            return LookaheadPupil(start, self.fitted_for)
        from cwcf.learners.lookahead.repricing import retrained  # it imports torch

        return LookaheadPupil(retrained(start, search), self.fitted_for, start)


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
