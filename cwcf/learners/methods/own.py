"""The product's own methods: `auto`, each of its candidates alone, and `mlp_masked`."""

from dataclasses import replace

from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.candidates import CANDIDATES
from cwcf.learners.lookahead.settings import LookaheadSettings
from cwcf.learners.methods.method import Method
from cwcf.learners.missing.settings import MaskedMlpSettings

CHOICE_REVISION = 3  # of how `auto` chooses. A candidate's revision counts by itself

AUTO = Method(
    name="auto",
    module="cwcf.learners.auto.fitting",
    revision=CHOICE_REVISION + sum(candidate.revision for candidate in CANDIDATES.values()),
    default_settings=AutoSettings(),
    effort_scales="effort",
    uses_gpu=True,
    any_terms=True,
    extra_answers=True,
    fit_at_middle=True,
    needs_validation=False,
    choices={"candidate": ["any", *CANDIDATES]},
    may_be_zero=("varied", "blur"),
)
LOOKAHEAD = replace(  # it has settings of its own, for its ablations
    AUTO,
    name="lookahead",
    module="cwcf.learners.lookahead.fitting",
    revision=CANDIDATES["lookahead"].revision,
    default_settings=LookaheadSettings(),
    choices={},
)
MASKED_MLP = Method(
    name="mlp_masked",
    module="cwcf.learners.missing.masked_mlp",
    revision=3,
    default_settings=MaskedMlpSettings(),
    effort_scales="effort",
    is_agent=False,
    uses_gpu=True,
    may_be_zero=("bins", "decay"),
)
METHODS = [
    AUTO,
    *(
        replace(
            AUTO.variant(name, candidate=name),
            # One that learns from real rows has a `fit` of its own, which spares it the teacher.
            module=f"cwcf.learners.{name}.fitting" if candidate.fewest_rows else AUTO.module,
            revision=candidate.revision,
            uses_gpu=False,
        )
        for name, candidate in CANDIDATES.items()
        if name != LOOKAHEAD.name
    ),
    LOOKAHEAD,
    LOOKAHEAD.variant("lookahead_myopic", onward=False),
    LOOKAHEAD.variant("lookahead_no_alternation", alternate=False),
    LOOKAHEAD.variant("lookahead_no_blur", blur=0.0),
    MASKED_MLP,
]
