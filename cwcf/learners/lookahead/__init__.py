"""Lookahead: a reinforcement-learning agent that buys one feature at a time.

One network predicts the class from the known features. Another, the value network, predicts what
each purchase would save, counting the purchases that may follow it.
"""

from cwcf.learners.candidate import candidate
from cwcf.learners.lookahead.settings import LookaheadSettings

LOOKAHEAD = candidate(
    "lookahead",
    revision=7,
    module="cwcf.learners.lookahead.fitting",
    default_settings=LookaheadSettings(),
    parts="cwcf.learners.lookahead.search:PARTS",
    taught=True,
    requires="torch",
    size_unit="weights",
    uses_gpu=True,
)
