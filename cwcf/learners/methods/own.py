"""The product's own methods: `auto`, each of its candidates alone, and `mlp_masked`."""

from collections.abc import Iterable
from dataclasses import replace

from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.candidate import candidate
from cwcf.learners.cascade import CASCADE
from cwcf.learners.lookahead import LOOKAHEAD
from cwcf.learners.method import Method
from cwcf.learners.missing.settings import MaskedMlpSettings
from cwcf.learners.mixture import MIXTURE
from cwcf.learners.panel import PANEL
from cwcf.learners.protocol import PROTOCOL
from cwcf.learners.running_score import RUNNING_SCORE

# Simplest first: of two that are about equally good, `auto` takes the earlier.
CANDIDATES = {
    candidate.name: candidate
    for candidate in (PANEL, PROTOCOL, RUNNING_SCORE, MIXTURE, CASCADE, LOOKAHEAD)
}
CHOICE_REVISION = 7  # the revision of how `auto` chooses; each candidate's own is added to it

AUTO = candidate(
    "auto",
    module="cwcf.learners.auto.fitting",
    revision=CHOICE_REVISION + sum(int(own.revision) for own in CANDIDATES.values()),
    default_settings=AutoSettings(),
    choices={"candidate": ["any", *CANDIDATES]},
    uses_gpu=True,
    in_auto=False,
    any_loss=True,
    keeps_directions=True,
    for_numbers={},
)
MASKED_MLP = Method(
    name="mlp_masked",
    module="cwcf.learners.missing.masked_mlp",
    revision=6,
    default_settings=MaskedMlpSettings(),
    effort_scales="effort",
    is_agent=False,
    uses_gpu=True,
    may_be_zero=("bins", "decay"),
)
METHODS = [
    AUTO,
    *CANDIDATES.values(),
    LOOKAHEAD.variant("lookahead_myopic", onward=False),
    LOOKAHEAD.variant("lookahead_no_alternation", alternate=False),
    LOOKAHEAD.variant("lookahead_no_blur", blur=0.0),
    MASKED_MLP,
]


def auto_among(methods: Iterable[Method]) -> Method:
    """Returns the method `auto`, with a revision that names any candidates of other packages.

    Stored runs of `auto` then become stale when such a candidate is added or changed.
    """
    added = [own for own in methods if own.in_auto and own.name not in CANDIDATES]
    if not added:
        return AUTO
    revisions = [str(AUTO.revision), *(f"{own.name}{own.revision}" for own in added)]
    return replace(AUTO, revision="+".join(revisions))
