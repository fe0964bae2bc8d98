"""Our own agents."""

from dataclasses import dataclass, replace

from cwcf.methods.method import Method


@dataclass(frozen=True)
class LookaheadSettings:
    effort: float = 1.0
    varied: float = 0.4  # the share of episodes that meet other terms than the user's
    blur: float = 1.0  # scales how far synthetic rows stray from real ones
    onward: bool = True  # a purchase is worth the purchases that it leads to as well
    alternate: bool = True  # the predictor learns on the states that the value network visits


@dataclass(frozen=True)
class AutoSettings:
    effort: float = 1.0
    max_leaves: int = 0  # of a protocol; 0 leaves its size to the charge for each leaf
    varied: float = 0.4  # lookahead's
    candidate: str = "any"


LOOKAHEAD = Method(
    name="lookahead",
    module="cwcf.candidates.lookahead.fitting",
    revision=2,
    default_settings=LookaheadSettings(),
    effort_scales="effort",
    uses_gpu=True,
    any_terms=True,
    extra_answers=True,
    fit_at_middle=True,
    needs_validation=False,
    may_be_zero=("varied", "blur"),
)
AUTO = replace(
    LOOKAHEAD,
    name="auto",
    module="cwcf.candidates.auto",
    revision=1,  # raise it with lookahead's, which is one of its candidates
    default_settings=AutoSettings(),
    choices={"candidate": ["any", "panel", "protocol"]},
)


@dataclass(frozen=True)
class MaskedMlpSettings:
    effort: float = 1.0  # scales the steps, which follow from the number of rows
    width: int = 192
    depth: int = 3
    bins: int = 8
    batch: int = 256
    rate: float = 4e-3
    decay: float = 0.1


MASKED_MLP = Method(
    name="mlp_masked",
    module="cwcf.missing.masked_mlp",
    revision=1,
    default_settings=MaskedMlpSettings(),
    effort_scales="effort",
    is_agent=False,
    uses_gpu=True,
    may_be_zero=("bins", "decay"),
)
METHODS = [
    AUTO,
    *(
        replace(AUTO.variant(name, candidate=name), uses_gpu=False)
        for name in ("protocol", "panel")
    ),
    LOOKAHEAD,
    LOOKAHEAD.variant("lookahead_myopic", onward=False),
    LOOKAHEAD.variant("lookahead_no_alternation", alternate=False),
    LOOKAHEAD.variant("lookahead_no_blur", blur=0.0),
    MASKED_MLP,
]
