"""Protocol: a decision tree with a price on every test."""

from cwcf.learners.candidate import candidate

PROTOCOL = candidate(
    "protocol",
    revision=7,
    module="cwcf.learners.protocol.fitting",
    parts="cwcf.learners.protocol.pupil:PARTS",
    size_unit="leaves",
    taught=True,
    readable=True,
    quick=True,
    keeps_directions=True,
    any_loss=True,
    for_numbers={},
)
