"""Protocol: a decision tree with a price on every test."""

from cwcf.learners.candidate import candidate

PROTOCOL = candidate(
    "protocol",
    revision=5,
    pupil="cwcf.learners.protocol.pupil:train",
    parts="cwcf.learners.protocol.pupil:PARTS",
    size_unit="leaves",
    readable=True,
    quick=True,
    keeps_directions=True,
    any_loss=True,
    for_numbers={},
)
