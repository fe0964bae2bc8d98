"""Panel: one fixed set of features for every case."""

from cwcf.learners.candidate import candidate

PANEL = candidate(
    "panel",
    revision=5,
    pupil="cwcf.learners.panel.pupil:train",
    parts="cwcf.learners.panel.pupil:PARTS",
    size_unit="features",
    readable=True,
    quick=True,
)
