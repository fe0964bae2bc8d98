"""The panel as a candidate of `auto`. Nothing is trained: it is searched for anew each time."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Pupil
from cwcf.learners.panel.calibration import calibrated
from cwcf.learners.panel.policy import Panel
from cwcf.learners.panel.search import best_panel, draft_cost
from cwcf.learners.protocol.pupil import ProtocolPupil
from cwcf.learners.running_score.scorecard import Scorecard


@dataclass(frozen=True, eq=False)
class PanelPupil(Pupil):
    STORED_AS: ClassVar[str] = "panel_pupil"
    IS_SPECIAL_CASE: ClassVar[bool] = True

    def draft_cost(self, terms: Terms) -> float:
        return draft_cost(self.lesson.search(terms), ProtocolPupil(self.lesson).plan(terms))

    def plan(self, terms: Terms) -> Panel:
        return best_panel(self.lesson.search(terms), ProtocolPupil(self.lesson).plan(terms))

    def calibrated(self, policy: Panel, terms: Terms, share: float) -> Panel:
        return calibrated(policy, self.lesson.search(terms), share)


PARTS = [PanelPupil, Panel, Scorecard]
