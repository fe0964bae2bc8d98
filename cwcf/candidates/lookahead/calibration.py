"""Lookahead's probabilities, less their optimism."""

from dataclasses import replace

from cwcf.candidates.lookahead.policy import LookaheadPolicy
from cwcf.candidates.search import Search


def calibrated(policy: LookaheadPolicy, search: Search, share: float) -> LookaheadPolicy:
    return replace(policy, optimism=share)
