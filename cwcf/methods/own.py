"""Our own agents."""

from dataclasses import dataclass

from cwcf.methods.method import Method


@dataclass(frozen=True)
class LookaheadSettings:
    effort: float = 1.0
    varied: float = 0.4  # the share of episodes that meet other terms than the user's
    blur: float = 1.0  # scales how far synthetic rows stray from real ones
    onward: bool = True  # a purchase is worth the purchases that it leads to as well
    alternate: bool = True  # the predictor learns on the states that the value network visits


LOOKAHEAD = Method(
    name="lookahead",
    module="cwcf.agents.lookahead",
    revision=1,
    default_settings=LookaheadSettings(),
    effort_scales="effort",
    uses_gpu=True,
    any_terms=True,
    extra_answers=True,
    fit_at_middle=True,
    may_be_zero=("varied", "blur"),
)
METHODS = [
    LOOKAHEAD,
    LOOKAHEAD.variant("lookahead_myopic", onward=False),
    LOOKAHEAD.variant("lookahead_no_alternation", alternate=False),
    LOOKAHEAD.variant("lookahead_no_blur", blur=0.0),
]
