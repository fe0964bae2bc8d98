"""Recent agents of other authors."""

from dataclasses import dataclass

from cwcf.learners.method import Method


@dataclass(frozen=True)
class DimeSettings:
    steps: int = 600  # of joint training, after half as many for the predictor alone
    epochs: int = 600  # ends a small table's training sooner
    hidden: tuple[int, ...] = (128, 128)
    dropout: float = 0.3
    batch: int = 64  # rows, each of which gives a state for every purchase
    rate: float = 3e-3
    epsilon: float = 0.05  # the share of random purchases at the start; a 25th of it at the end
    most_features: int = 20


DIME = Method(
    name="dime",
    module="cwcf.research.agents.dime",
    revision=1,
    default_settings=DimeSettings(),
    effort_scales="steps",
    uses_gpu=True,
    any_terms=True,
    may_be_zero=("dropout", "epsilon"),
)
METHODS = [DIME]
