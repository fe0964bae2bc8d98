"""Lookahead: two networks that plan one purchase at a time."""

from cwcf.learners.candidate import candidate
from cwcf.learners.lookahead.settings import LookaheadSettings

LOOKAHEAD = candidate(
    "lookahead",
    revision=6,
    module="cwcf.learners.lookahead.fitting",
    default_settings=LookaheadSettings(),
    pupil="cwcf.learners.lookahead.fitting:train",
    parts="cwcf.learners.lookahead.search:PARTS",
    requires="torch",
    size_unit="weights",
    uses_gpu=True,
)
