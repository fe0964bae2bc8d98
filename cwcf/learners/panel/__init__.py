"""Panel: one fixed set of features for every case."""

from cwcf.learners.candidate import candidate

PANEL = candidate(
    "panel",
    revision=7,
    module="cwcf.learners.panel.fitting",
    parts="cwcf.learners.panel.pupil:PARTS",
    size_unit="features",
    taught=True,
    readable=True,
    quick=True,
)
