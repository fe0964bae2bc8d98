"""The settings of lookahead and of its ablations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LookaheadSettings:
    effort: float = 1.0
    varied: float = 0.4  # the share of episodes that meet other terms than the user's
    blur: float = 1.0  # scales how far synthetic rows stray from real ones
    onward: bool = True  # a purchase is worth the purchases that it leads to as well
    alternate: bool = True  # the predictor learns on the states that the value network visits
