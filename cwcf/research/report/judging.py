"""The rule that turns paired differences into a verdict on a paper's claim.

A claim is judged on each dataset apart. That pair is a cell, as it is one in the report's grid.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import numpy as np
from scipy.stats import norm, t

from cwcf.research.report.claims import Claim
from cwcf.research.report.comparisons import Comparison, Finding, corrected, finding_of, parts_of
from cwcf.research.report.results import FEWEST_SEEDS, STAND_INS, Results
from cwcf.research.stats import ALPHA

HOLDS, CONTRADICTED, SAME, UNCLEAR = "holds", "contradicted", "the same", "no clear difference"
NOT_RUN, TOO_SMALL = "not run", "too small a run to judge"
AHEAD, BEHIND = "ahead", "behind"  # the answers to an open question
MIXED = "mixed"  # of a cell whose comparisons are all settled, but differently
# `seeds_to_settle` tries up to this many seeds, and asks for this power.
MOST_SEEDS, LIKELY = 1000, 0.8
# The metric to use in place of each of these on validation rows, which have only one random mask
# and no return.
ON_VALIDATION = {
    "return": "total_cost",
    "mean_accuracy": "accuracy",
    "complete_accuracy": "accuracy",
}
# How many reporting seeds, from 0, had been seen when this rule was written.
USUALLY_SEEN = 5
SEEN_ON_WINE = {"dqn": 10, "transformer_dqn": 10, "rfe_mlp": 20, "all_features": 20}


@dataclass(frozen=True)
class Judgement:
    """The verdict on one comparison, with what qualifies it."""

    finding: Finding
    verdict: str
    seen: str = NOT_RUN  # what the numbers alone would say
    too_small: str = ""  # why the verdict is withheld
    moved: float | None = None  # how far twice the training moves the difference, if tried
    on_new_seeds: str | None = None  # the verdict from new seeds alone, if enough


def margin_of(metric: str) -> float:
    """Returns the equivalence margin: a smaller difference in this metric counts as none.

    It is 2 points of return, or 0.01 of accuracy.
    """
    return {"return": 2.0, "features": 2 / 3}.get(metric, 0.01)  # a feature costs 3 points


def reading(expected: str, interval: tuple[float, float] | None, sign: int, margin: float) -> str:
    """Returns a verdict, such as "holds" or "contradicted", from a difference's interval.

    `expected` is what the paper claims of the difference: "more", "less", "tie" or "at least", or
    "open" if it claims nothing. `sign` is the sign of the difference if that is significant, and
    otherwise 0. A difference within `margin` of 0 counts as none.
    """
    if interval is None:
        return UNCLEAR
    low, high = interval
    if expected in ("tie", "at least"):
        ceiling = margin if expected == "tie" else math.inf
        if -margin <= low and high <= ceiling:
            return HOLDS
        return CONTRADICTED if sign and (high < -margin or low > ceiling) else UNCLEAR
    if not sign:
        return SAME if -margin <= low and high <= margin else UNCLEAR
    if expected == "open":
        return AHEAD if sign > 0 else BEHIND
    return HOLDS if (sign > 0) == (expected == "more") else CONTRADICTED


def reading_of(finding: Finding, metric: str) -> str:
    return reading(finding.comparison.expected, finding.interval, finding.sign, margin_of(metric))


def seeds_to_settle(finding: Finding, metric: str) -> int | None:
    """Estimates how many seeds would give a verdict with 80% power, or None if over `MOST_SEEDS`.

    It assumes that the mean and the spread of the differences stay as observed.
    """
    values = list(finding.by_seed.values())
    mean, counts = fmean(values), np.arange(len(values) + 1, MOST_SEEDS + 1)
    errors = t.ppf(1 - ALPHA / 2 / finding.family, counts - 1) + norm.ppf(LIKELY)
    for count, half in zip(counts, errors * stdev(values) / np.sqrt(counts), strict=True):
        sign = int(np.sign(mean)) if abs(mean) > half else 0
        interval = mean - half, mean + half
        if reading(finding.comparison.expected, interval, sign, margin_of(metric)) != UNCLEAR:
            return int(count)
    return None


def moved_by_doubling(results: Results, claim: Claim, parts: list[Comparison]) -> float | None:
    """Returns how far doubling the training changes a claim's difference, or None if not tried.

    The result is an absolute value. It is measured on the validation rows of a development seed,
    and averaged over `parts`, the comparison on each dataset. A method that was not tried at twice
    the length counts as unchanged.
    """
    metric = ON_VALIDATION.get(claim.metric, claim.metric)
    usual, twice = (
        results.side_run(name, "validation") for name in ("usual_length", "twice_the_length")
    )
    moves = []
    for part in parts:
        for method, sign in zip(part.methods, (1, -1), strict=False):
            before, after = (
                runs.scores(claim.study, part.dataset, method, metric) for runs in (usual, twice)
            )
            if seeds := before.keys() & after.keys():
                moves.append(sign * fmean(after[seed] - before[seed] for seed in seeds))
    return abs(sum(moves)) / len(parts) if moves else None


def seeds_seen(claim: Claim, part: Comparison) -> int:
    """Returns how many seeds of a comparison had been seen when the rule for verdicts was set.

    Those seeds may have shaped the rule, so only later ones are a clean test.
    """
    counts = SEEN_ON_WINE if (claim.study, part.dataset) == ("costly", "wine") else {}
    return min(counts.get(STAND_INS.get(method, method), USUALLY_SEEN) for method in part.methods)


def on_new_seeds(claim: Claim, finding: Finding) -> Finding:
    """Returns the finding with only the seeds that were unseen when the rule was written."""
    seen = min((seeds_seen(claim, part) for part in finding.parts), default=0)
    new = {seed: value for seed, value in finding.by_seed.items() if seed >= seen}
    return replace(finding, by_seed=new)


def judge_cell(results: Results, claim: Claim, comparisons: list[Comparison]) -> list[Judgement]:
    study, metric, judgements = claim.study, claim.metric, []
    findings = corrected(
        [
            finding_of(results, study, metric, claimed, parts_of(results, study, metric, claimed))
            for claimed in comparisons
        ]
    )
    new_findings = corrected([on_new_seeds(claim, finding) for finding in findings])
    for finding, new in zip(findings, new_findings, strict=True):
        if not finding.by_seed:
            judgements.append(Judgement(finding, NOT_RUN))
            continue
        seen, too_small = reading_of(finding, metric), finding.too_small
        moved = moved_by_doubling(results, claim, finding.parts)
        if moved is not None and moved > margin_of(metric):
            too_small = too_small or "The difference depends on the length of the training."
        alone = reading_of(new, metric) if len(new.by_seed) >= FEWEST_SEEDS else None
        verdict = TOO_SMALL if too_small else seen
        judgements.append(Judgement(finding, verdict, seen, too_small, moved, alone))
    return judgements


def judge(results: Results, claim: Claim) -> dict[str, list[Judgement]]:
    """Judges each of a claim's comparisons, and returns the judgements by dataset.

    Holm's correction is applied to the comparisons of one dataset together.
    """
    cells: dict[str, list[Comparison]] = {}
    for comparison in claim.comparisons:
        cells.setdefault(comparison.dataset, []).append(comparison)
    return {dataset: judge_cell(results, claim, cell) for dataset, cell in cells.items()}


def together(verdicts: list[str]) -> str:
    """Combines the verdicts on a claim's comparisons on one dataset into a single verdict.

    One contradicted comparison contradicts the claim, and the claim holds only if all of them hold.
    """
    if {AHEAD, BEHIND} <= set(verdicts) or set(verdicts) == {HOLDS, SAME}:
        return MIXED
    order = (CONTRADICTED, NOT_RUN, TOO_SMALL, AHEAD, BEHIND, UNCLEAR, SAME, HOLDS)
    return min(verdicts, key=order.index)


def summed_up(verdicts: list[str]) -> str:
    """Counts a claim's verdicts over the datasets, as in "holds on 2 of 3; 2 not run"."""
    counts = Counter(verdicts)
    judged = len(verdicts) - counts[TOO_SMALL] - counts[NOT_RUN]
    order = (HOLDS, CONTRADICTED, AHEAD, BEHIND, MIXED, SAME, UNCLEAR)
    found = [f"{word} on {counts[word]}" for word in order if counts[word]]
    parts = [f"{found[0]} of {judged}", *found[1:]] if found else []
    parts += [f"{counts[TOO_SMALL]} too small to judge"] * bool(counts[TOO_SMALL])
    parts += [f"{counts[NOT_RUN]} not run"] * bool(counts[NOT_RUN])
    return "; ".join(parts)
