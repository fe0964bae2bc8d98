"""Shrinking a protocol's leaf probabilities towards the prior."""

from dataclasses import replace

from cwcf.candidates.protocol.policy import ProtocolTree
from cwcf.candidates.search import Search


def calibrated(tree: ProtocolTree, search: Search, share: float) -> ProtocolTree:
    return replace(tree, proba=search.terms.towards(tree.proba, search.population.prior, share))
