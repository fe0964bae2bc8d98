"""The panel as a candidate of `auto`. Nothing is trained: it is searched for anew each time."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.learners.auto.search import Pupil, Search
from cwcf.learners.panel.calibration import calibrated
from cwcf.learners.panel.policy import Panel
from cwcf.learners.panel.search import best_panel, draft_cost
from cwcf.learners.running_score.scorecard import Scorecard


@dataclass(frozen=True)
class PanelPupil(Pupil):
    STORED_AS: ClassVar[str] = "panel_pupil"
    IS_SPECIAL_CASE: ClassVar[bool] = True

    def draft_cost(self, search: Search) -> float:
        return draft_cost(search)

    def search(self, search: Search) -> Panel:
        return best_panel(search)

    def calibrated(self, policy: Panel, search: Search, share: float) -> Panel:
        return calibrated(policy, search, share)


def train(*unused: object) -> PanelPupil:
    return PanelPupil()


PARTS = [PanelPupil, Panel, Scorecard]
