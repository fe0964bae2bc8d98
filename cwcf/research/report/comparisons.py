"""Paired comparisons of two methods on shared splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from cwcf.research import stats
from cwcf.research.report.results import FEWEST_SEEDS, THESIS, Results
from cwcf.research.statistics import holm, paired_p_value, t_interval

MEAN = "mean"  # in place of a dataset: the mean over those of the thesis that were run
SEEDS_FOR_BCA = 10  # over five seeds, a BCa interval covers the truth 83% of the time


@dataclass(frozen=True)
class Comparison:
    dataset: str
    first: str
    second: str | float  # a method, or a number to exceed
    # First minus second is claimed "more", "less", "tie" or "at least"; "open" is a question.
    expected: str = "open"

    @property
    def methods(self) -> list[str]:
        return [side for side in (self.first, self.second) if isinstance(side, str)]


@dataclass(frozen=True)
class Finding:
    """The measured result of a comparison: the paired differences by seed, and their test."""

    comparison: Comparison
    parts: list[Comparison] = field(default_factory=list)  # as they were run: one a dataset
    by_seed: dict[int, float] = field(default_factory=dict)  # first less second
    p_value: float = 1  # after Holm's correction
    family: int = 1  # how many comparisons that correction is over
    too_small: str = ""  # why the runs allow no verdict, if they do not

    @cached_property
    def difference(self) -> stats.Estimate | None:
        """The mean difference with its BCa interval, or None if the two methods share no seed."""
        return stats.bca(list(self.by_seed.values())) if self.by_seed else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval that verdicts go by: Student's t under 10 seeds, and else BCa."""
        found = self.difference
        if found is None or found.low is None or found.high is None:
            return None
        is_few = len(found.values) < SEEDS_FOR_BCA
        return t_interval(found.values) if is_few else (found.low, found.high)

    @property
    def sign(self) -> int:
        """1 or -1 if the first method is significantly above or below the second, and otherwise 0.

        The interval must exclude 0. If several comparisons were made, the corrected p-value must
        also be under 0.05.
        """
        if self.interval is None or (self.family > 1 and self.p_value >= stats.ALPHA):
            return 0
        return (self.interval[0] > 0) - (self.interval[1] < 0)


def differences(results: Results, study: str, metric: str, part: Comparison) -> dict[int, float]:
    """Returns the first method's score minus the second's on one dataset, by seed."""
    if part.dataset not in results.datasets:
        return {}
    if isinstance(part.second, str):
        return results.leads(study, part.dataset, (part.first, part.second), metric)
    scores = results.scores(study, part.dataset, part.first, metric)
    return {seed: score - part.second for seed, score in scores.items()}


def mean_differences(
    results: Results, study: str, metric: str, parts: list[Comparison]
) -> dict[int, float]:
    """Returns each seed's paired difference, averaged over the comparisons in `parts`.

    There is one part for each dataset. A seed that lacks any part is left out.
    """
    by_part = [differences(results, study, metric, part) for part in parts]
    seeds = sorted(set.intersection(*map(set, by_part))) if parts else []
    return {seed: fmean(found[seed] for found in by_part) for seed in seeds}


def parts_of(results: Results, study: str, metric: str, claimed: Comparison) -> list[Comparison]:
    """Expands a paper's comparison into one for each dataset on which it was run.

    A claim about the mean over datasets gives one for each dataset of the thesis, or none if fewer
    than two were run. Any other gives at most one. If a method has too few runs, a close variant of
    it may take its place, such as rfe_mlp for rfe_mlp_unit.
    """
    parts = []
    for dataset in THESIS if claimed.dataset == MEAN else [claimed.dataset]:
        first, second = results.available(study, dataset, claimed.first), claimed.second
        second = results.available(study, dataset, second) if isinstance(second, str) else second
        part = Comparison(dataset, first, second, claimed.expected)
        if first != second and differences(results, study, metric, part):
            parts += [part] * results.is_original(dataset)
    return parts if claimed.dataset != MEAN or len(parts) > 1 else []


def why_too_small(results: Results, study: str, parts: list[Comparison], seeds: int) -> str:
    """Returns why these runs allow no verdict, or "" if they do."""
    if seeds < FEWEST_SEEDS:
        return f"Under {FEWEST_SEEDS} seeds."
    for part in parts:
        for method in part.methods:
            if any(run["cut_short"] for run in results.of(study, part.dataset, method)):
                return f"{method} had under half the training of the standard preset."
    return ""


def finding_of(
    results: Results, study: str, metric: str, comparison: Comparison, parts: list[Comparison]
) -> Finding:
    by_seed = mean_differences(results, study, metric, parts)
    too_small = why_too_small(results, study, parts, len(by_seed))
    return Finding(comparison, parts, by_seed, too_small=too_small)


def corrected(findings: Sequence[Finding]) -> list[Finding]:
    """Returns the findings with p-values, Holm-corrected over those of them that have runs."""
    made = [finding for finding in findings if finding.by_seed]
    p_values = iter(holm([paired_p_value(list(finding.by_seed.values())) for finding in made]))
    return [
        replace(finding, p_value=next(p_values), family=len(made)) if finding.by_seed else finding
        for finding in findings
    ]
