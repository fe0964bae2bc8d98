"""The protocol as a candidate of `auto`. Nothing is trained: it is searched for anew each time."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.learners.auto.search import Pupil, Search
from cwcf.learners.protocol.calibration import calibrated
from cwcf.learners.protocol.policy import ProtocolTree
from cwcf.learners.protocol.search import best_protocol


@dataclass(frozen=True)
class ProtocolPupil(Pupil):
    STORED_AS: ClassVar[str] = "protocol_pupil"

    def search(self, search: Search) -> ProtocolTree:
        return best_protocol(search.population, search.terms, search.max_leaves, search.effort)

    def calibrated(self, policy: ProtocolTree, search: Search, share: float) -> ProtocolTree:
        return calibrated(policy, search, share)


def train(*unused: object) -> ProtocolPupil:
    return ProtocolPupil()


PARTS = [ProtocolPupil, ProtocolTree]
