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


@dataclass(frozen=True)
class GdfsSettings:
    steps: int = 600  # of joint training, after as many for the predictor alone
    epochs: int = 600  # ends a small table's training sooner
    hidden: tuple[int, ...] = (128, 128)
    dropout: float = 0.3
    batch: int = 64  # rows, each of which gives a state for every purchase
    rate: float = 3e-3
    temperature: float = 1.0  # of the Concrete distribution at the start; a tenth of it at the end
    most_features: int = 20


@dataclass(frozen=True)
class AacoSettings:
    steps: int = 2000  # of the predictor's training
    epochs: int = 1200  # ends a small table's training sooner
    hidden: tuple[int, ...] = (128, 128)
    dropout: float = 0.3
    batch: int = 128
    rate: float = 3e-3
    neighbours: int = 20
    rows: int = 10_000  # the most training rows among which neighbours are found
    sets: int = 60  # random sets of further features to try, besides each single feature
    largest_set: int = 4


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
GDFS = Method(
    name="gdfs",
    module="cwcf.research.agents.gdfs",
    revision=2,
    default_settings=GdfsSettings(),
    effort_scales="steps",
    uses_gpu=True,
    any_terms=True,
    may_be_zero=("dropout",),
)
AACO = Method(
    name="aaco",
    module="cwcf.research.agents.aaco",
    revision=3,
    default_settings=AacoSettings(),
    effort_scales="steps",
    uses_gpu=True,
    any_terms=True,
    may_be_zero=("dropout",),
)
METHODS = [DIME, GDFS, AACO]
