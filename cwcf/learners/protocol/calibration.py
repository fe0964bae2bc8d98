"""Shrinking a protocol's leaf probabilities towards the prior."""

from dataclasses import replace

from cwcf.learners.auto.search import Search
from cwcf.learners.protocol.policy import ProtocolTree


def calibrated(tree: ProtocolTree, search: Search, share: float) -> ProtocolTree:
    return replace(tree, proba=search.terms.towards(tree.proba, search.population.prior, share))
