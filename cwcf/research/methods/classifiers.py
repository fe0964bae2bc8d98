"""Classifiers for rows with missing values: the thesis's chapter 4, and our controls."""

from dataclasses import dataclass

from cwcf.learners.method import Method
from cwcf.research.methods.thesis import Sizes


@dataclass(frozen=True)
class TransformerSettings(Sizes):
    steps: int = 700
    batch: int = 64
    rate: float = 6e-3
    decay: float = 0.1
    patience: int = 300  # epochs


@dataclass(frozen=True)
class MaskingTransformerSettings(TransformerSettings):
    holes: str = "batch"


@dataclass(frozen=True)
class NamedTransformerSettings(TransformerSettings):
    steps: int = 200  # of fine-tuning on the task's own rows
    rate: float = 1e-3
    pretraining_steps: int = 1000  # shared among the source tables
    pretraining_rate: float = 6e-3
    titles: str = "own"


@dataclass(frozen=True)
class MiceSettings(TransformerSettings):
    network: str = "mlp"
    holes: str = "static"
    hidden: tuple[int, ...] = (
        128,
        96,
    )  # of the MLP, which shares only `steps` with the transformer


@dataclass(frozen=True)
class XgboostSettings:
    holes: str = "masked"
    rounds: int = 150
    rate: float = 0.15
    depths: tuple[int, ...] = (3, 7)  # chosen on validation rows
    masked_rows: int = 20_000  # copies are made until there are this many rows, 3 to 50 of them


TRANSFORMER = Method(
    name="transformer_batch",
    module="cwcf.research.classifiers.transformer",
    revision=1,
    default_settings=MaskingTransformerSettings(),
    effort_scales="steps",
    is_agent=False,
    uses_gpu=True,
    choices={"holes": ["full", "static", "epoch", "batch"]},
    may_be_zero=("layers", "decay"),
)
NAMED = Method(
    name="transformer_named",
    module="cwcf.research.classifiers.transformer_named",
    revision=1,
    default_settings=NamedTransformerSettings(),
    effort_scales="steps",
    is_agent=False,
    uses_gpu=True,
    choices={"titles": ["own", "shuffled", "random", "indices", "matched"]},
    may_be_zero=("layers", "decay"),
)
MICE = Method(
    name="mice_mlp_static",
    module="cwcf.research.classifiers.mice",
    revision=1,
    default_settings=MiceSettings(),
    effort_scales="steps",
    is_agent=False,
    uses_gpu=True,
    imputes=True,
    choices={"holes": ["full", "static"], "network": ["transformer", "mlp"]},
    may_be_zero=("layers", "decay"),
)
XGBOOST = Method(
    name="xgboost_masked",
    module="cwcf.research.classifiers.boosted_trees",
    revision=1,
    default_settings=XgboostSettings(),
    effort_scales="rounds",
    is_agent=False,
    choices={"holes": ["full", "static", "masked"]},
)
METHODS = [
    TRANSFORMER.variant("transformer_full", holes="full"),
    TRANSFORMER.variant("transformer_static", holes="static"),
    TRANSFORMER.variant("transformer_epoch", holes="epoch"),
    TRANSFORMER,
    NAMED,
    NAMED.variant("transformer_named_shuffled", titles="shuffled"),
    NAMED.variant("transformer_named_random", titles="random"),
    NAMED.variant("transformer_named_matched", titles="matched"),
    NAMED.variant("transformer_indexed", titles="indices"),
    MICE.variant("mice_transformer_full", network="transformer", holes="full"),
    MICE.variant("mice_transformer_static", network="transformer"),
    MICE.variant("mice_mlp_full", holes="full"),
    MICE,
    XGBOOST.variant("xgboost_full", holes="full"),
    XGBOOST.variant("xgboost_static", holes="static"),
    XGBOOST,
]
