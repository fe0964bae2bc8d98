"""The poster's agents, and the two tree methods that it is compared with."""

from dataclasses import dataclass

from cwcf.learners.method import Method


@dataclass(frozen=True)
class RetraceSettings:
    width: int = 64
    layers: int = 3
    window: int = 200  # the poster's time scale, in updates
    windows: int = 6  # at most; three without a new best end the run
    batch: int = 512  # transitions
    stretch: int = 16  # the most purchases of one episode in a batch, so that it spans many rows
    fresh: int = 128  # transitions played for each update
    replay: int = 5000  # episodes
    rate: float = 2e-3
    rate_factor: float = 1.0  # a linear model needs longer steps
    pretraining_rate: float = 3e-3
    pretraining_steps: int = 400
    target_share: float = 0.05
    improved: bool = True  # double Q, dueling and Retrace
    pretrain: bool = False
    hpc: bool = False
    # Our addition: all purchases start with equal Q-values. It is meant for short trainings on
    # narrow tables. On MNIST and Forest it does worse than the authors' random start.
    level_start: bool = True
    shared_scale: bool = False  # one z-score for all features, as the authors have for pixels


@dataclass(frozen=True)
class AdaptGbrtSettings:
    rounds: int = 30
    leaves: int = 8
    alternations: int = 5
    full_shares: tuple[float, ...] = (
        0.0,
        0.2,
        0.5,
        0.8,
    )  # the paper's p_full, chosen on validation
    # Factors on the price that a split pays for a new feature; also chosen on validation rows.
    charges: tuple[float, ...] = (0.03, 0.15)
    forest_trees: int = 40
    rows: int = 20_000
    tree_rows: int = 3000  # drawn afresh for each tree


@dataclass(frozen=True)
class BudgetPruneSettings:
    trees: int = 40
    leaves: int = 1000  # at most, in a tree
    feature_shares: tuple[float, ...] = (0.0, 0.6)  # features tried at a split; 0 is sqrt(F)
    # A tree's error on its own rows overstates what a split gives the forest, so the prices are
    # also tried this many times higher. Both lists are chosen from on validation rows.
    markups: tuple[float, ...] = (1.0, 2.5, 6.0, 15.0)
    rows: int = 50_000
    held_out_rows: int = 1000


RETRACE = Method(
    name="retrace",
    module="cwcf.research.agents.retrace",
    revision=1,
    default_settings=RetraceSettings(),
    effort_scales="window",
    uses_gpu=True,
    may_be_zero=("layers", "pretraining_steps"),
    added_settings=("level_start", "shared_scale"),
)
ADAPT_GBRT = Method(
    name="adapt_gbrt",
    module="cwcf.research.agents.adapt_gbrt",
    revision=1,
    default_settings=AdaptGbrtSettings(),
    effort_scales="rounds",
    two_classes_only=True,
)
BUDGET_PRUNE = Method(
    name="budget_prune",
    module="cwcf.research.agents.budget_prune",
    revision=1,
    default_settings=BudgetPruneSettings(),
)
METHODS = [
    RETRACE.variant("linear_q", layers=0, improved=False, rate_factor=5.0),
    RETRACE.variant("plain_dqn", improved=False),
    RETRACE,
    RETRACE.variant("retrace_pretrained", pretrain=True),
    RETRACE.variant("retrace_hpc", hpc=True),
    RETRACE.variant("retrace_pretrained_hpc", pretrain=True, hpc=True),
    ADAPT_GBRT,
    BUDGET_PRUNE,
]
