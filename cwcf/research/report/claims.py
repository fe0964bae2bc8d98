"""The papers' claims, fixed before any result."""

from dataclasses import dataclass
from itertools import pairwise

from cwcf.research.report.comparisons import Comparison

REAL = ("wine", "healthrisk", "miniboone", "pendigits", "beans")
THESIS = ("synthetic", *REAL)
POSTER = ("mnist", "cifar", "cifar2", "forest", "forest2", "miniboone", "wine", "yeast")
TWO_CLASSES = ("cifar2", "forest2", "miniboone")


@dataclass(frozen=True)
class Claim:
    name: str
    label: str  # for the grid
    text: str
    study: str
    metric: str
    comparisons: list[Comparison]


def across(
    datasets: tuple[str, ...], pairs: list[tuple[str, str]], expected: str = "more"
) -> list[Comparison]:
    """A comparison for every pair of methods on every dataset."""
    return [Comparison(dataset, *pair, expected) for dataset in datasets for pair in pairs]


def falling(*methods: str) -> list[tuple[str, str]]:
    """Each method paired with the next, for a claim that they rank in this order."""
    return list(pairwise(methods))


ABLATIONS = ("dqn_aa", "dqn_ra", "dqn_su_aa", "dqn_su_ra_aa")
BASELINES = ("mice_transformer", "mice_mlp", "xgboost")
AGENT, TRANSFORMER, FULL_AGENT = (
    [("dqn", "rfe_mlp")],
    [("transformer_dqn", "dqn")],
    "retrace_pretrained_hpc",
)
CLAIMS = [
    Claim(
        "3a",
        "DQN against RFE",
        "The DQN returns more than RFE + MLP on Synthetic, MiniBooNE, Pen Digits and Beans, and"
        " ties on Wine and Healthrisk.",
        "costly",
        "return",
        across(("synthetic", "miniboone", "pendigits", "beans"), AGENT)
        + across(("wine", "healthrisk"), AGENT, "tie"),
    ),
    Claim(
        "3b",
        "Both beat all features",
        "Both return more than buying everything, on every dataset but Synthetic.",
        "costly",
        "return",
        across(REAL, [("dqn", "all_features"), ("rfe_mlp", "all_features")]),
    ),
    Claim(
        "3c",
        "Buys only in the overlap",
        "On Synthetic, the agent buys feature 1 only where the classes overlap.",
        "costly",
        "selectivity",
        [Comparison("synthetic", "dqn", 0.5, "more")],
    ),
    Claim(
        "3d",
        "Ablations are worse",
        "Each ablation returns less than the DQN. The thesis says so only of the mean over its"
        " datasets, which follows Table 3.3.",
        "costly",
        "return",
        across(THESIS, [("dqn", each) for each in ABLATIONS]),
    ),
    Claim(
        "3e",
        "Their order",
        "The ablations fall in the order AA, RA, SU + AA, SU + RA + AA. The thesis says this too"
        " only of the mean over its datasets.",
        "costly",
        "return",
        across(THESIS, falling(*ABLATIONS)),
    ),
    Claim(
        "4a",
        "Fresher holes help",
        "With holes, accuracy rises from Full to Static to Epoch to Batch.",
        "missing",
        "mean_accuracy",
        across(
            REAL, falling(*(f"transformer_{each}" for each in ("batch", "epoch", "static", "full")))
        ),
    ),
    Claim(
        "4b",
        "Batch beats baselines",
        "The Batch transformer beats the three Static baselines.",
        "missing",
        "mean_accuracy",
        across(REAL, [("transformer_batch", f"{each}_static") for each in BASELINES]),
    ),
    Claim(
        "4c",
        "Static beats Full",
        "Each baseline does better trained on Static than on Full.",
        "missing",
        "mean_accuracy",
        across(REAL, [(f"{each}_static", f"{each}_full") for each in BASELINES]),
    ),
    Claim(
        "4d",
        "Attention ahead? (ours)",
        "Our question: given fresh masks for all, is attention still ahead?",
        "missing",
        "mean_accuracy",
        across(
            REAL,
            [("transformer_batch", "mlp_masked"), ("transformer_batch", "xgboost_masked")],
            "open",
        ),
    ),
    Claim(
        "5a",
        "Transformer against DQN",
        "The transformer agent returns as much as the DQN or more on Synthetic, Wine and Pen"
        " Digits, and less on the others.",
        "costly",
        "return",
        across(("synthetic", "wine", "pendigits"), TRANSFORMER, "at least")
        + across(("healthrisk", "miniboone", "beans"), TRANSFORMER, "less"),
    ),
    Claim(
        "5b",
        "Transformer more accurate",
        "It is more accurate than the DQN on Wine, MiniBooNE, Pen Digits and Beans.",
        "costly",
        "accuracy",
        across(("wine", "miniboone", "pendigits", "beans"), TRANSFORMER),
    ),
    Claim(
        "Pa",
        "Neural beats linear",
        "Neural agents beat linear Q-learning, by the area under the curve.",
        "tradeoff",
        "area",
        across(POSTER, [("plain_dqn", "linear_q"), (FULL_AGENT, "linear_q")]),
    ),
    Claim(
        "Pb",
        "Level with trees",
        "The full agent is level with Adapt-Gbrt and BudgetPrune or ahead, on every dataset.",
        "tradeoff",
        "area",
        across(POSTER, [(FULL_AGENT, "budget_prune")], "at least")
        + across(TWO_CLASSES, [(FULL_AGENT, "adapt_gbrt")], "at least"),
    ),
    Claim(
        "Pc",
        "Pre-training converges sooner",
        "Pre-training makes it converge sooner.",
        "tradeoff",
        "settling",
        across(POSTER, [("retrace_pretrained", "retrace")]),
    ),
    Claim(
        "Pd",
        "HPC against none",
        "The HPC helps on some datasets and not on others.",
        "tradeoff",
        "area",
        across(POSTER, [(FULL_AGENT, "retrace_pretrained")], "open"),
    ),
]
