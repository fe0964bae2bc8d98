"""The protocol as a candidate of `auto`. Nothing is trained: it is searched for anew each time."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Lesson, Pupil
from cwcf.learners.protocol.calibration import calibrated
from cwcf.learners.protocol.policy import ProtocolTree
from cwcf.learners.protocol.search import best_protocol


@dataclass(frozen=True, eq=False)
class ProtocolPupil(Pupil):
    STORED_AS: ClassVar[str] = "protocol_pupil"

    def plan(self, terms: Terms) -> ProtocolTree:
        return self.lesson.shared(_best, terms)  # the search for a panel starts from it

    def calibrated(self, policy: ProtocolTree, terms: Terms, share: float) -> ProtocolTree:
        return calibrated(policy, self.lesson.search(terms), share)


def _best(lesson: Lesson, terms: Terms) -> ProtocolTree:
    return best_protocol(lesson.population, terms, lesson.max_leaves, lesson.effort)


PARTS = [ProtocolPupil, ProtocolTree]
