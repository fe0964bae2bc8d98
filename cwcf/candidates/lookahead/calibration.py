"""Shrinking lookahead's probabilities towards the prior."""

from dataclasses import replace

from cwcf.candidates.lookahead.policy import LookaheadPolicy
from cwcf.candidates.search import Search


def calibrated(policy: LookaheadPolicy, search: Search, share: float) -> LookaheadPolicy:
    return replace(policy, optimism=share)
