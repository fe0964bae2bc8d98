"""The settings of `auto`, and of a candidate that is fitted alone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoSettings:
    effort: float = 1.0
    max_leaves: int = 0  # of a decision tree; with 0, a penalty for each leaf sets its size
    varied: float = 0.4  # passed on to lookahead; see `LookaheadSettings`
    candidate: str = "any"
