"""The agents of the thesis's chapters 3 and 5, and its fixed-subset baseline."""

from dataclasses import dataclass, replace

from cwcf.learners.method import Method


@dataclass(frozen=True)
class DqnSettings:
    episodes: int = 2000
    hidden: tuple[int, ...] = (96, 64)
    batch: int = 32
    discount: float = (
        0.9  # suits short trainings; docs/reproduction.md has the choice for long ones
    )
    rate: float = 5e-3
    final_rate: float = 1e-4
    target_refreshes: int = 20  # every 1,500 of the thesis's 30,000 episodes
    replay: int = 3000  # episodes
    rounds: int = 20
    update: str = "all"
    repeats: bool = False
    explore_answers: bool = False
    exploration: str = "epsilon"


@dataclass(frozen=True)
class Sizes:
    layers: int = 2
    width: int = 32
    heads: int = 4
    expansion: int = 2
    dropout: float = 0.0


@dataclass(frozen=True)
class TransformerDqnSettings(Sizes):
    steps: int = 800  # and as many episodes
    batch: int = 64
    rate: float = 5e-3
    discount: float = 0.95
    q_weight: float = 1.0  # of the measurement loss against the cross-entropy
    normalised: bool = False  # divide each of the two losses by its running mean
    target_refreshes: int = 40
    replay: int = 1_000_000
    rounds: int = 20


@dataclass(frozen=True)
class RfeMlpSettings:
    hidden: tuple[int, ...] = (128, 96)
    steps: int = 800
    ranking_rows: int = 10_000
    every_size: bool = False  # even those whose price alone rules them out on this split
    unit_scale: bool = False  # rank features scaled to [0, 1], as the thesis does, not z-scores


DQN = Method(
    name="dqn",
    module="cwcf.research.agents.dqn",
    revision=2,
    default_settings=DqnSettings(),
    effort_scales="episodes",
    uses_gpu=True,
    choices={"update": ["all", "supervised", "single"], "exploration": ["epsilon", "softmax"]},
)
TRANSFORMER_DQN = Method(
    name="transformer_dqn",
    module="cwcf.research.agents.transformer_dqn",
    revision=1,
    default_settings=TransformerDqnSettings(),
    effort_scales="steps",
    uses_gpu=True,
    may_be_zero=("layers",),
    added_settings=("normalised",),
)
DECODER_DQN = replace(
    TRANSFORMER_DQN, name="decoder_dqn", module="cwcf.research.agents.decoder_dqn"
)
RFE_MLP = Method(
    name="rfe_mlp",
    module="cwcf.research.agents.rfe_mlp",
    revision=2,
    default_settings=RfeMlpSettings(),
    effort_scales="steps",
    uses_gpu=True,
    added_settings=("unit_scale",),
)
METHODS = [
    DQN,
    DQN.variant("dqn_ra", repeats=True),
    DQN.variant("dqn_aa", explore_answers=True),
    DQN.variant("dqn_su_aa", update="single", explore_answers=True),
    DQN.variant("dqn_su_ra_aa", update="single", repeats=True, explore_answers=True),
    DQN.variant("dqn_supervised", update="supervised"),
    DQN.variant("dqn_softmax", exploration="softmax"),
    TRANSFORMER_DQN,
    TRANSFORMER_DQN.variant("transformer_dqn_undiscounted", discount=1.0),
    TRANSFORMER_DQN.variant("transformer_dqn_normalised", normalised=True),
    DECODER_DQN,
    RFE_MLP,
    RFE_MLP.variant("rfe_mlp_unit", unit_scale=True),
]
