"""The papers' claims, each stated as comparisons of two methods on some datasets.

The report judges every claim on every dataset that it names, and shows the verdicts as a grid.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

from cwcf.research.report.comparisons import MEAN, Comparison
from cwcf.research.report.results import FULL_AGENT, REAL, RFE, THESIS, TRANSFORMER_AGENT

POSTER = ("mnist", "cifar", "cifar2", "forest", "forest2", "miniboone", "wine", "yeast")
TWO_CLASSES = ("cifar2", "forest2", "miniboone")


@dataclass(frozen=True)
class Claim:
    name: str
    label: str  # for the grid, and for the sentences that open the report
    text: str
    study: str
    metric: str
    comparisons: list[Comparison]


def across(
    datasets: tuple[str, ...], pairs: list[tuple[str, str]], expected: str = "more"
) -> list[Comparison]:
    """A comparison for every pair of methods on every dataset."""
    return [Comparison(dataset, *pair, expected) for dataset in datasets for pair in pairs]


def steps(
    name: str, ladder: dict[str, str], template: Claim, where: tuple[str, ...]
) -> list[Claim]:
    """Returns a claim for each neighbouring pair of `ladder`: that the first beats the second.

    `ladder` maps methods to their titles, from the best down, and `where` lists the datasets.
    """
    return [
        replace(
            template,
            name=f"{name}{number}",
            label=template.label.format(ladder[better], ladder[worse]),
            text=template.text.format(ladder[better], ladder[worse]),
            comparisons=across(where, [(better, worse)]),
        )
        for number, (better, worse) in enumerate(pairwise(ladder), 1)
    ]


ABLATIONS = {
    "dqn_aa": "AA",
    "dqn_ra": "RA",
    "dqn_su_aa": "SU + AA",
    "dqn_su_ra_aa": "SU + RA + AA",
}
TRAININGS = {
    f"transformer_{holes}": holes.title() for holes in ("batch", "epoch", "static", "full")
}
BASELINES = ("mice_transformer", "mice_mlp", "xgboost")
STATIC_AND_FULL = [(f"{baseline}_static", f"{baseline}_full") for baseline in BASELINES]
WITH_AND_WITHOUT_HOLES = [
    (f"transformer_{holes}", "transformer_full") for holes in ("static", "batch")
]
AGENT, TRANSFORMER = [("dqn", RFE)], [(TRANSFORMER_AGENT, "dqn")]
CLAIMS = [
    Claim(
        "3a",
        "DQN beats or ties RFE",
        "The DQN returns more than RFE + MLP on Synthetic, MiniBooNE, Pen Digits and Beans, and"
        " ties on Wine and Healthrisk.",
        "costly",
        "return",
        across(("synthetic", "miniboone", "pendigits", "beans"), AGENT)
        + across(("wine", "healthrisk"), AGENT, "tie"),
    ),
    Claim(
        "3b",
        "DQN and RFE beat buying everything",
        "Both return more than buying everything, on every dataset but Synthetic.",
        "costly",
        "return",
        across(REAL, [("dqn", "all_features"), (RFE, "all_features")]),
    ),
    Claim(
        "3c",
        "DQN buys only where classes overlap",
        "On Synthetic, the DQN buys feature 1 only where the classes overlap.",
        "costly",
        "selectivity",
        [Comparison("synthetic", "dqn", 0.5, "more")],
    ),
    Claim(
        "3d",
        "DQN beats its ablations",
        "In the mean over the datasets, each ablation returns less than the DQN.",
        "costly",
        "return",
        across((MEAN,), [("dqn", ablation) for ablation in ABLATIONS]),
    ),
    *steps(
        "3e",
        ABLATIONS,
        Claim(
            "",
            "{} beats {}",
            "In that mean, the ablation {} returns more than {}.",
            "costly",
            "return",
            [],
        ),
        (MEAN,),
    ),
    Claim(
        "3f",
        "RFE is more accurate, except on Beans",
        "The DQN is slightly less accurate than RFE + MLP on five datasets, and more on Beans.",
        "costly",
        "accuracy",
        across(tuple(name for name in THESIS if name != "beans"), AGENT, "less")
        + across(("beans",), AGENT),
    ),
    Claim(
        "3g",
        "DQN mostly needs two features or fewer",
        "For most rows, the DQN answers after one or two features.",
        "costly",
        "early_answers",
        [Comparison(dataset, "dqn", 0.5, "more") for dataset in THESIS],
    ),
    *steps(
        "4a",
        TRAININGS,
        Claim(
            "",
            "{} masks beat {}",
            "With holes, the {} transformer is more accurate than the {} one.",
            "missing",
            "mean_accuracy",
            [],
        ),
        REAL,
    ),
    Claim(
        "4b",
        "Batch transformer beats the baselines",
        "The Batch transformer beats the three Static baselines.",
        "missing",
        "mean_accuracy",
        across(REAL, [("transformer_batch", static) for static, _ in STATIC_AND_FULL]),
    ),
    Claim(
        "4c",
        "Baselines gain by training with holes",
        "Each baseline does better trained on Static than on Full.",
        "missing",
        "mean_accuracy",
        across(REAL, STATIC_AND_FULL),
    ),
    Claim(
        "4d",
        "Attention against our controls",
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
        "4e",
        "Holes in training against none, on complete rows",
        "Training with holes sometimes helps even on test rows that have none.",
        "missing",
        "complete_accuracy",
        across(REAL, [*WITH_AND_WITHOUT_HOLES, *STATIC_AND_FULL], "open"),
    ),
    Claim(
        "5a",
        "Transformer agent matches or trails DQN",
        "The transformer agent returns as much as the DQN or more on Synthetic, Wine and Pen"
        " Digits, and less on the others.",
        "costly",
        "return",
        across(("synthetic", "wine", "pendigits"), TRANSFORMER, "at least")
        + across(("healthrisk", "miniboone", "beans"), TRANSFORMER, "less"),
    ),
    Claim(
        "5b",
        "Transformer agent is more accurate",
        "It is more accurate than the DQN on Wine, MiniBooNE, Pen Digits and Beans.",
        "costly",
        "accuracy",
        across(("wine", "miniboone", "pendigits", "beans"), TRANSFORMER),
    ),
    Claim(
        "5c",
        "Transformer agent buys only where classes overlap",
        "On Synthetic, it too buys feature 1 only where the classes overlap.",
        "costly",
        "selectivity",
        [Comparison("synthetic", TRANSFORMER_AGENT, 0.5, "more")],
    ),
    Claim(
        "5d",
        "Transformer agent buys more",
        "It is more cautious: in the mean over the datasets, it buys more features than the DQN.",
        "costly",
        "features",
        across((MEAN,), TRANSFORMER),
    ),
    Claim(
        "5e",
        "Transformer agent returns less overall",
        "In that mean, it returns slightly less than the DQN.",
        "costly",
        "return",
        across((MEAN,), TRANSFORMER, "less"),
    ),
    Claim(
        "5f",
        "Transformer agent wins on Pen Digits",
        "On Pen Digits, it returns more than the DQN.",
        "costly",
        "return",
        across(("pendigits",), TRANSFORMER),
    ),
    Claim(
        "Pa",
        "Neural agents beat linear",
        "Neural agents beat linear Q-learning.",
        "tradeoff",
        "objective",
        across(POSTER, [("plain_dqn", "linear_q"), (FULL_AGENT, "linear_q")]),
    ),
    Claim(
        "Pb",
        "Poster's agent is level with trees",
        "The full agent is level with Adapt-Gbrt and BudgetPrune or ahead, on every dataset.",
        "tradeoff",
        "objective",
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
        "objective",
        across(POSTER, [(FULL_AGENT, "retrace_pretrained")], "open"),
    ),
]
