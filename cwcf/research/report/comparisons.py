"""Paired comparisons of two methods on shared splits."""

from collections.abc import Sequence
from dataclasses import dataclass

from cwcf import stats
from cwcf.research.report.results import FEWEST_SEEDS, Results
from cwcf.research.statistics import holm, paired_p_value


@dataclass(frozen=True)
class Comparison:
    dataset: str
    first: str
    second: str | float  # a method, or a number to exceed
    expected: str = "open"  # of first less second: more, less, tie, at least; or open, a question

    @property
    def methods(self) -> list[str]:
        return [each for each in (self.first, self.second) if isinstance(each, str)]


@dataclass(frozen=True)
class Finding:
    comparison: Comparison
    difference: stats.Estimate | None = None  # None if the two share no seed
    p_value: float = 1  # after Holm's correction
    too_small: str = ""  # why the runs allow no verdict, if they do not

    @property
    def sign(self) -> int:
        """1 or -1 if the first method is clearly above or below the second, and else 0."""
        found = self.difference
        if found is None or found.low is None or found.high is None or self.p_value >= stats.ALPHA:
            return 0
        return (found.low > 0) - (found.high < 0)


def differences(results: Results, study: str, metric: str, comparison: Comparison) -> list[float]:
    dataset, first, second = comparison.dataset, comparison.first, comparison.second
    if dataset not in results.datasets or (
        comparison.expected != "open" and not results.is_original(dataset)
    ):
        return []
    if isinstance(second, str):
        return list(results.leads(study, dataset, (first, second), metric).values())
    return [value - second for value in results.scores(study, dataset, first, metric).values()]


def why_too_small(results: Results, study: str, comparison: Comparison, seeds: int) -> str:
    if seeds < FEWEST_SEEDS:
        return f"Under {FEWEST_SEEDS} seeds."
    for method in comparison.methods:
        if any(run["cut_short"] for run in results.of(study, comparison.dataset, method)):
            return f"{method} had under half the training of the standard preset."
    return ""


def compare(
    results: Results, study: str, metric: str, comparisons: Sequence[Comparison]
) -> list[Finding]:
    """A finding for each comparison, with Holm's correction over those that ran."""
    findings = [Finding(comparison) for comparison in comparisons]
    made = {
        place: found
        for place, each in enumerate(comparisons)
        if (found := differences(results, study, metric, each))
    }
    corrected = holm([paired_p_value(found) for found in made.values()])
    for (place, found), p_value in zip(made.items(), corrected, strict=True):
        reason = why_too_small(results, study, comparisons[place], len(found))
        findings[place] = Finding(comparisons[place], stats.bca(found), p_value, reason)
    return findings
