"""The verdict on each cell of the grid: one claim on one dataset."""

from collections import Counter
from dataclasses import dataclass, replace

from cwcf.research.report import fidelity
from cwcf.research.report.claims import FULL_AGENT, Claim
from cwcf.research.report.comparisons import Comparison, Finding, compare
from cwcf.research.report.results import Results

HOLDS, CONTRADICTED, UNCLEAR = "holds", "contradicted", "no clear difference"
NOT_RUN, TOO_SMALL = "not run", "too small a run to judge"
AHEAD, BEHIND, MIXED = "ahead", "behind", "mixed"  # the answers to an open question
TIE_MARGINS = {"return": 2.0, "accuracy": 0.01, "mean_accuracy": 0.01, "area": 0.01}


@dataclass(frozen=True)
class Judgement:
    """Of one comparison."""

    finding: Finding
    verdict: str
    seen: str = NOT_RUN  # what the numbers alone would say
    reason: str = ""  # why the verdict is withheld, or else how the runs depart from the paper's


def reading(finding: Finding, metric: str) -> str:
    """What a difference says of the claim, whatever the runs behind it were like."""
    expected, sign, found = finding.comparison.expected, finding.sign, finding.difference
    if expected == "open":
        return (BEHIND, UNCLEAR, AHEAD)[1 + sign]
    if expected in ("more", "less"):
        return (CONTRADICTED, UNCLEAR, HOLDS)[1 + (sign if expected == "more" else -sign)]
    if found is None or found.low is None or found.high is None:
        return UNCLEAR
    margin = TIE_MARGINS[metric]
    ceiling = margin if expected == "tie" else float("inf")
    if -margin <= found.low and found.high <= ceiling:
        return HOLDS
    return CONTRADICTED if sign and (found.high < -margin or found.low > ceiling) else UNCLEAR


def judgement(results: Results, claim: Claim, finding: Finding) -> Judgement:
    if finding.difference is None:
        return Judgement(finding, NOT_RUN)
    comparison, seen = finding.comparison, reading(finding, claim.metric)
    runs = [results.of(claim.study, comparison.dataset, each) for each in comparison.methods]
    stopped = finding.too_small or " ".join(filter(None, map(fidelity.unfinished, runs)))
    departures = " ".join(filter(None, map(fidelity.departing, runs)))
    # A run that is not the paper's own may support it, but cannot refute it.
    withheld = stopped or (departures and seen == CONTRADICTED)
    return Judgement(finding, TOO_SMALL if withheld else seen, seen, stopped or departures)


def with_agent_at_hand(results: Results, comparison: Comparison) -> Comparison:
    """Where the poster's agent ran only without its HPC, that one meets its rivals."""
    if comparison.first != FULL_AGENT or comparison.expected == "open":
        return comparison
    return replace(comparison, first=results.full_agent(comparison.dataset))


def judge(results: Results, claim: Claim) -> dict[str, list[Judgement]]:
    """The claim's comparisons by dataset, with Holm's correction over all of them."""
    comparisons = [with_agent_at_hand(results, each) for each in claim.comparisons]
    cells: dict[str, list[Judgement]] = {}
    for finding in compare(results, claim.study, claim.metric, comparisons):
        cells.setdefault(finding.comparison.dataset, []).append(judgement(results, claim, finding))
    return cells


def together(verdicts: list[str]) -> str:
    """A cell's verdict: one comparison can contradict a claim, and it takes all to hold."""
    if {AHEAD, BEHIND} <= set(verdicts):
        return MIXED
    order = (CONTRADICTED, NOT_RUN, TOO_SMALL, AHEAD, BEHIND, UNCLEAR, HOLDS)
    return min(verdicts, key=order.index)


def summed_up(verdicts: list[str]) -> str:
    """A claim's cells in a line, as in "holds on 2 of 3; 1 too small to judge; 2 not run"."""
    counts = Counter(verdicts)
    judged = len(verdicts) - counts[TOO_SMALL] - counts[NOT_RUN]
    order = (HOLDS, CONTRADICTED, AHEAD, BEHIND, MIXED, UNCLEAR)
    found = [f"{word} on {counts[word]}" for word in order if counts[word]]
    parts = [f"{found[0]} of {judged}", *found[1:]] if found else []
    parts += [f"{counts[TOO_SMALL]} too small to judge"] * bool(counts[TOO_SMALL])
    parts += [f"{counts[NOT_RUN]} not run"] * bool(counts[NOT_RUN])
    return "; ".join(parts)
