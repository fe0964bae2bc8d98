"""The papers' claims, fixed before any result, and the verdict on each."""

from dataclasses import dataclass, replace
from itertools import pairwise

from cwcf import stats
from cwcf.report.results import FEWEST_SEEDS, Results

REPRODUCED, CONTRADICTED, UNCLEAR = "reproduced", "contradicted", "no clear difference"
NOT_RUN, TOO_SMALL = "not run", "too small a run to judge"
REAL = ("wine", "healthrisk", "miniboone", "pendigits", "beans")
THESIS = ("synthetic", *REAL)
POSTER = ("mnist", "cifar", "cifar2", "forest", "forest2", "miniboone", "wine", "yeast")
TWO_CLASSES = ("cifar2", "forest2", "miniboone")


@dataclass(frozen=True)
class Comparison:
    dataset: str
    first: str
    second: str | float  # a method, or a number to exceed
    expected: str  # of first less second: more, less, tie, at least; or open, for a mere question


@dataclass(frozen=True)
class Claim:
    name: str
    text: str
    study: str
    metric: str
    comparisons: list[Comparison]


@dataclass(frozen=True)
class Finding:
    comparison: Comparison
    difference: stats.Estimate | None = None
    p_value: float = 1  # after Holm's correction
    verdict: str = NOT_RUN


def across(
    datasets: tuple[str, ...], pairs: list[tuple[str, str]], expected: str = "more"
) -> list[Comparison]:
    """A comparison for every pair of methods on every dataset."""
    return [Comparison(dataset, *pair, expected) for dataset in datasets for pair in pairs]


def falling(*methods: str) -> list[tuple[str, str]]:
    """Each method paired with the next, for a claim that they rank in this order."""
    return list(pairwise(methods))


BASELINES = ("mice_transformer", "mice_mlp", "xgboost")
AGENT, TRANSFORMER, FULL_AGENT = (
    [("dqn", "rfe_mlp")],
    [("transformer_dqn", "dqn")],
    "retrace_pretrained_hpc",
)
CLAIMS = [
    Claim(
        "3a",
        "The DQN returns more than RFE + MLP on Synthetic, MiniBooNE, Pen Digits and Beans, and"
        " ties on Wine and Healthrisk.",
        "costly",
        "return",
        across(("synthetic", "miniboone", "pendigits", "beans"), AGENT)
        + across(("wine", "healthrisk"), AGENT, "tie"),
    ),
    Claim(
        "3b",
        "Both return more than buying everything, on every dataset but Synthetic.",
        "costly",
        "return",
        across(REAL, [("dqn", "all_features"), ("rfe_mlp", "all_features")]),
    ),
    Claim(
        "3c",
        "On Synthetic, the agent buys feature 1 only where the classes overlap.",
        "costly",
        "selectivity",
        [Comparison("synthetic", "dqn", 0.5, "more")],
    ),
    Claim(
        "3d",
        "Each ablation returns less than the DQN, in the order AA, RA, SU + AA, SU + RA + AA.",
        "costly",
        "return",
        across(THESIS, falling("dqn", "dqn_aa", "dqn_ra", "dqn_su_aa", "dqn_su_ra_aa")),
    ),
    Claim(
        "4a",
        "With holes, accuracy rises from Full to Static to Epoch to Batch.",
        "missing",
        "accuracy",
        across(
            REAL, falling(*(f"transformer_{each}" for each in ("batch", "epoch", "static", "full")))
        ),
    ),
    Claim(
        "4b",
        "The Batch transformer beats the three Static baselines.",
        "missing",
        "accuracy",
        across(REAL, [("transformer_batch", f"{each}_static") for each in BASELINES]),
    ),
    Claim(
        "4c",
        "Each baseline does better trained on Static than on Full.",
        "missing",
        "accuracy",
        across(REAL, [(f"{each}_static", f"{each}_full") for each in BASELINES]),
    ),
    Claim(
        "4d",
        "Our question: given fresh masks for all, is attention still ahead?",
        "missing",
        "accuracy",
        across(
            REAL,
            [("transformer_batch", "mlp_masked"), ("transformer_batch", "xgboost_masked")],
            "open",
        ),
    ),
    Claim(
        "5a",
        "The transformer agent returns as much as the DQN or more on Synthetic, Wine and Pen"
        " Digits, and less on the others.",
        "costly",
        "return",
        across(("synthetic", "wine", "pendigits"), TRANSFORMER, "at least")
        + across(("healthrisk", "miniboone", "beans"), TRANSFORMER, "less"),
    ),
    Claim(
        "5b",
        "It is more accurate than the DQN on Wine, MiniBooNE, Pen Digits and Beans.",
        "costly",
        "accuracy",
        across(("wine", "miniboone", "pendigits", "beans"), TRANSFORMER),
    ),
    Claim(
        "Pa",
        "Neural agents beat linear Q-learning, by the area under the curve.",
        "tradeoff",
        "area",
        across(POSTER, [("plain_dqn", "linear_q"), (FULL_AGENT, "linear_q")]),
    ),
    Claim(
        "Pb",
        "The full agent is level with Adapt-Gbrt and BudgetPrune or ahead, on every dataset.",
        "tradeoff",
        "area",
        across(POSTER, [(FULL_AGENT, "budget_prune")], "at least")
        + across(TWO_CLASSES, [(FULL_AGENT, "adapt_gbrt")], "at least"),
    ),
    Claim(
        "Pc",
        "Pre-training makes it converge sooner.",
        "tradeoff",
        "settling",
        across(POSTER, [("retrace_pretrained", "retrace")]),
    ),
    Claim(
        "Pd",
        "The HPC helps on some datasets and not on others.",
        "tradeoff",
        "area",
        across(POSTER, [(FULL_AGENT, "retrace_pretrained")], "open"),
    ),
]
# By what was expected: for a difference that is clearly below 0, unclear, or clearly above.
VERDICTS = {
    "more": (CONTRADICTED, UNCLEAR, REPRODUCED),
    "less": (REPRODUCED, UNCLEAR, CONTRADICTED),
    "tie": (CONTRADICTED, REPRODUCED, CONTRADICTED),
    "at least": (CONTRADICTED, REPRODUCED, REPRODUCED),
    "open": ("behind", UNCLEAR, "ahead"),
}


def differences(results: Results, claim: Claim, comparison: Comparison) -> list[float]:
    dataset, first, second = comparison.dataset, comparison.first, comparison.second
    if dataset not in results.datasets or (
        comparison.expected != "open" and not results.is_original(dataset)
    ):
        return []
    if isinstance(second, str):
        return list(results.leads(claim.study, dataset, (first, second), claim.metric).values())
    scores = results.scores(claim.study, dataset, first, claim.metric)
    return [value - second for value in scores.values()]


def judge(results: Results, claim: Claim) -> list[Finding]:
    """A finding for each comparison of the claim, with Holm's correction over those that ran."""
    findings = [Finding(comparison) for comparison in claim.comparisons]
    made = {
        place: found
        for place, each in enumerate(claim.comparisons)
        if (found := differences(results, claim, each))
    }
    corrected = stats.holm([stats.paired_p_value(found) for found in made.values()])
    for (place, found), p_value in zip(made.items(), corrected, strict=True):
        comparison, difference = claim.comparisons[place], stats.bca(found)
        runs = results.of(claim.study, comparison.dataset)
        short = any(
            run["cut_short"]
            for run in runs
            if run["method"] in (comparison.first, comparison.second)
        )
        verdict = TOO_SMALL
        if len(found) >= FEWEST_SEEDS and not short:
            assert difference.low is not None and difference.high is not None
            sign = (difference.low > 0) - (difference.high < 0) if p_value < stats.ALPHA else 0
            verdict = VERDICTS[comparison.expected][1 + sign]
        findings[place] = replace(
            findings[place], difference=difference, p_value=p_value, verdict=verdict
        )
    return findings


def overall(claim: Claim, findings: list[Finding]) -> str:
    """One contradiction contradicts a claim; it is reproduced only if every part that ran is."""
    verdicts = {finding.verdict for finding in findings}
    judged = verdicts - {NOT_RUN, TOO_SMALL}
    if not judged:
        return TOO_SMALL if TOO_SMALL in verdicts else NOT_RUN
    if claim.name == "Pd":
        return REPRODUCED if "ahead" in judged and len(judged) > 1 else UNCLEAR
    if CONTRADICTED in judged:
        return CONTRADICTED
    clear = judged & {"ahead", "behind"}
    if len(clear) > 1:
        return "mixed"
    if TOO_SMALL in verdicts:  # trained for longer, those parts could overturn the others
        return TOO_SMALL
    return clear.pop() if clear else UNCLEAR if UNCLEAR in judged else REPRODUCED
