"""The running score as a candidate of `auto`. Nothing is trained: it is searched for each time."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.learners.auto.search import Pupil, Search
from cwcf.learners.running_score.calibration import calibrated
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.search import best_score
from cwcf.learners.running_score.stage import Stage


@dataclass(frozen=True)
class RunningScorePupil(Pupil):
    STORED_AS: ClassVar[str] = "running_score_pupil"

    def search(self, search: Search) -> RunningScore:
        return best_score(search.population, search.terms, search.effort, search.max_leaves)

    def calibrated(self, policy: RunningScore, search: Search, share: float) -> RunningScore:
        return calibrated(policy, search, share)


def train(*unused: object) -> RunningScorePupil:
    return RunningScorePupil()


PARTS = [RunningScorePupil, RunningScore, Stage]
