"""Running score: one order of tests, points for each result, and the totals at which to stop."""

from cwcf.learners.candidate import candidate
from cwcf.learners.running_estimate import FOR_NUMBERS

RUNNING_SCORE = candidate(
    "running_score",
    revision=4,
    module="cwcf.learners.running_score.fitting",
    parts="cwcf.learners.running_score.pupil:PARTS",
    size_unit="tests",
    taught=True,
    readable=True,
    quick=True,
    keeps_directions=True,
    for_numbers=FOR_NUMBERS,
)
