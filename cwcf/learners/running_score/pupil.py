"""The running score's planner. It keeps no trained model, and fits a new score for any prices."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Pupil
from cwcf.learners.running_score.calibration import calibrated
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.search import best_score
from cwcf.learners.running_score.stage import Stage
from cwcf.learners.teacher.population import Population


@dataclass(frozen=True, eq=False)
class RunningScorePupil(Pupil):
    STORED_AS: ClassVar[str] = "running_score_pupil"

    def plan(self, terms: Terms) -> RunningScore:
        lesson = self.lesson
        return best_score(lesson.population, terms, lesson.effort, lesson.max_leaves)

    def pilot(self, population: Population, terms: Terms) -> RunningScore:
        return best_score(population, terms, 0, self.lesson.max_leaves)

    def calibrated(self, policy: RunningScore, terms: Terms, share: float) -> RunningScore:
        return calibrated(policy, self.lesson.search(terms), share)


PARTS = [RunningScorePupil, RunningScore, Stage]
