"""The classes that a saved file may hold ("parts"), and the names that stand for them there.

A file never names a module. A name is looked up among our own classes, or among those that an
installed method declares in its `parts`. So a file cannot make cwcf import or call anything that
its reader has not installed for this purpose.
"""

from dataclasses import is_dataclass
from typing import Any

from cwcf.core.brier import Brier
from cwcf.core.disagreement import Disagreement
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.intervals import Intervals
from cwcf.core.loss import Loss, Stake
from cwcf.core.planner import SamePolicy
from cwcf.core.squared_error import SquaredError
from cwcf.errors import InputError
from cwcf.files.pricing.losses import installed_losses
from cwcf.learners.auto.held_out import HeldOut
from cwcf.learners.auto.pilot_folds import PilotFolds
from cwcf.learners.auto.search import Lesson
from cwcf.learners.auto.selection import Selection
from cwcf.learners.bands.planner import BandPlanner
from cwcf.learners.bands.policy import Bands
from cwcf.learners.methods import methods
from cwcf.learners.methods.own import CANDIDATES
from cwcf.learners.missing.policy import EverythingPolicy, MaskedClassifier
from cwcf.learners.networks.fitted import Expansion, MaskedNetwork
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.written import planner as written
from cwcf.runtime.agreement import Agreement
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from cwcf.runtime.drift.ranges import Ranges
from cwcf.runtime.drift.shifts import Histograms
from cwcf.runtime.final.final_inputs import Column
from cwcf.runtime.final.final_model import FinalModel, FinalScore
from cwcf.runtime.max_error import MaxError
from cwcf.runtime.promise import Promise

PARTS: list[Any] = [
    *[DriftMonitor, Ranges, Histograms, RankScaler, Expansion, MaskedNetwork],
    *[MaskedClassifier, EverythingPolicy, Population, SoftRows, Selection, FinalModel, Column],
    *[BandPlanner, Bands, HeldOut, Lesson, PilotFolds, SamePolicy],
    *[ErrorMatrix, Brier, SquaredError, Intervals, MaxError, FinalScore],
    *[Disagreement, Promise, Agreement],
    *written.PARTS,
    *(part for candidate in CANDIDATES.values() for part in candidate.stored_classes()),
]
LOSS = "a loss"  # in place of a method's name, for a loss of another package
OWN: dict[str, Any] = {part.STORED_AS: part for part in PARTS} | {"stake": Stake}
OWN_NAMES = {part: name for name, part in OWN.items()}


def name_of(kind: type) -> str | None:
    """Returns a class's name in a file: our own, or "method:Class". None if it cannot be saved."""
    if kind in OWN_NAMES:
        return OWN_NAMES[kind]
    if issubclass(kind, Loss):
        return f"{LOSS}:{kind.__name__}"
    for method in methods().values() if is_dataclass(kind) else []:
        if kind in method.stored_classes():
            return f"{method.name}:{kind.__name__}"
    return None


def part_named(name: str) -> Any:
    """The class that a name in a file stands for. Raises `KeyError` if there is none."""
    method, colon, kind = name.partition(":")
    if not colon:
        return OWN[name]
    if method == LOSS:
        return _loss_named(kind)
    if method not in methods():
        raise InputError(
            f"This model was fitted with the method {method[:60]!r} of another package, which is"
            " not installed here. Install that package beside cwcf."
        )
    declared = methods()[method].stored_classes()
    return {part.__name__: part for part in declared if is_dataclass(part)}[kind]


def _loss_named(name: str) -> Any:
    """Finds a loss by name among those that are installed, or that the program has imported."""
    installed_losses()
    kinds: list[Any] = [Loss]
    for kind in kinds:  # it grows as it is read
        kinds += kind.__subclasses__()
    for kind in reversed(kinds):  # a notebook may have defined it again, and then means the latest
        if kind.__name__ == name and kind not in OWN_NAMES:
            return kind
    raise InputError(
        f"This model was fitted with the loss {name[:60]!r} of another package. Install that"
        " package beside cwcf, or import the class before loading the model."
    )
