"""The parts of the evidence that differ between a model of classes and a model of a score."""

from collections.abc import Callable
from typing import NamedTuple

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.evidence import rivals
from cwcf.evidence.figures import recalls
from cwcf.evidence.result import Evidence
from cwcf.evidence.scores import rivals as score_rivals
from cwcf.evidence.scores.result import ScoreEvidence
from cwcf.files.targets import Classes, Score
from cwcf.fit.records.audit_log import Weigher
from cwcf.runtime.model import Model


class Kind(NamedTuple):
    evidence: type[Evidence]
    rival_outcomes: Callable[..., dict[str, Outcome]]
    panel_from_planner: bool  # the best fixed panel is searched on the rows that `auto` holds
    shares_found: Callable[..., dict[str, float]]  # any figures besides an outcome's own metrics


def _recalls_and_agreements(
    model: Model, rows: Rows, outcome: Outcome, weigher: Weigher, weights: Array
) -> dict[str, float]:
    found = recalls(model, outcome.label, rows.y, weights)
    if rows.final is None:
        return found
    weights = weigher.against_final_model(outcome).standing_in
    return found | recalls(model, outcome.label, rows.final.clip(0), weights, of_final=True)


KINDS = {
    Classes: Kind(Evidence, rivals.rival_outcomes, True, _recalls_and_agreements),
    Score: Kind(ScoreEvidence, score_rivals.rival_outcomes, False, lambda *_: {}),
}


def kind_of(model: Model) -> Kind:
    return KINDS[type(model.target)]
