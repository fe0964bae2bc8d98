"""Shrinking lookahead's probabilities towards the prior."""

from dataclasses import replace

from cwcf.learners.auto.search import Search
from cwcf.learners.lookahead.policy import LookaheadPolicy


def calibrated(policy: LookaheadPolicy, search: Search, share: float) -> LookaheadPolicy:
    return replace(policy, optimism=share)
