"""The parts of the evidence that differ between a model of classes and a model of a score."""

from collections.abc import Callable
from typing import NamedTuple

from cwcf.core.evaluator import Outcome
from cwcf.evidence import rivals
from cwcf.evidence.final_model import recalls_and_agreements
from cwcf.evidence.result import Evidence
from cwcf.evidence.scores import rivals as score_rivals
from cwcf.evidence.scores.figures import margins
from cwcf.evidence.scores.result import ScoreEvidence
from cwcf.files.targets import Classes, Score
from cwcf.runtime.model import Model


class Kind(NamedTuple):
    evidence: type[Evidence]
    rival_outcomes: Callable[..., dict[str, Outcome]]
    panel_from_planner: bool  # the best fixed panel is searched on the rows that `auto` holds
    shares_found: Callable[..., dict[str, float]]  # any figures besides an outcome's own metrics


KINDS = {
    Classes: Kind(Evidence, rivals.rival_outcomes, True, recalls_and_agreements),
    Score: Kind(ScoreEvidence, score_rivals.rival_outcomes, False, margins),
}


def kind_of(model: Model) -> Kind:
    return KINDS[type(model.target)]
