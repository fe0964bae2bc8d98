"""What was found, in sentences made from the numbers."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from cwcf.report import claims
from cwcf.report.claims import Claim, Comparison, Finding
from cwcf.report.results import Results
from cwcf.report.tables import Cell, Table, digits, ours

MEASURES = {
    "return": "test return",
    "accuracy": "test accuracy",
    "area": "area under the curve",
    "selectivity": "the share of rows buying feature 1 inside the overlap less the share outside",
    "settling": "mean validation reward early in training",
}


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    word: str
    sentence: str
    evidence: Table


def against(comparison: Comparison) -> str:
    second = comparison.second
    return second if isinstance(second, str) else f"our bar of {second}"


def evidence(results: Results, claim: Claim, findings: list[Finding]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            results.title(each.comparison.dataset),
            f"{each.comparison.first} - {against(each.comparison)}",
            each.comparison.expected,
            ours(each.difference, claim.metric, signed=True),
            f"{each.p_value:.3f}" if len(each.difference.values) > 1 else "",
            each.verdict,
        ]
        for each in findings
        if each.difference
    ]
    caption = (
        f"Differences in {MEASURES[claim.metric]}, with 95% BCa intervals from resampling the"
        " shared seeds."
    )
    header = ["dataset", "comparison", "claimed", "difference", "p, after Holm", "verdict"]
    return Table(f"claim_{claim.name}", f"Claim {claim.name}", caption, header, rows)


def narrower_scope(results: Results, findings: list[Finding]) -> str:
    """The datasets behind a verdict, where they are fewer than the claim names."""
    judged = dict.fromkeys(
        each.comparison.dataset
        for each in findings
        if each.verdict not in (claims.NOT_RUN, claims.TOO_SMALL)
    )
    if len(judged) in (0, len({each.comparison.dataset for each in findings})):
        return ""
    *others, last = map(results.title, judged)
    return f"{', '.join(others)} and {last}" if others else last


def verdict(results: Results, claim: Claim) -> Verdict:
    findings = claims.judge(results, claim)
    word, tally = claims.overall(claim, findings), Counter(each.verdict for each in findings)
    counts = ", ".join(f"{count} {name}" for name, count in tally.most_common())
    sentence = f"Of {len(findings)} comparison{'s' * (len(findings) > 1)}: {counts}."
    if word != claims.TOO_SMALL and (scope := narrower_scope(results, findings)):
        sentence += f" Judged only on {scope}."
    made = [(each, each.difference) for each in findings if each.difference]
    telling = [pair for pair in made if pair[0].verdict == word] or made
    if telling:
        finding, difference = min(telling, key=lambda pair: pair[0].p_value)
        comparison = finding.comparison
        sentence += (
            f" {'Clearest: on' if len(made) > 1 else 'On'} {results.title(comparison.dataset)},"
            f" {comparison.first} differs from {against(comparison)} by"
            f" {ours(difference, claim.metric, signed=True)} in {MEASURES[claim.metric]}."
        )
    return Verdict(claim, word, sentence, evidence(results, claim, findings))


def verdicts_table(verdicts: list[Verdict]) -> Table:
    rows: list[list[Cell | str]] = [
        [each.claim.name, each.claim.text, each.word, each.sentence] for each in verdicts
    ]
    return Table(
        "verdicts",
        "The claims",
        "A verdict covers only the comparisons that ran: one can contradict the claim,"
        " and it takes all to reproduce it. A claimed tie holds where no difference is clear.",
        ["claim", "text", "verdict", "evidence"],
        rows,
    )


def leaders(results: Results) -> list[str]:
    sentences = []
    for study, subject in [("costly", "When features cost"), ("missing", "With holes")]:
        clauses = []
        for dataset in results.datasets_of(study):
            metric = results.headline(dataset) if study == "costly" else "accuracy"
            found = {
                method: results.scores(study, dataset, method, metric)
                for method in results.methods_of(study, dataset)
                if not method.startswith("lookahead_")
            }
            # A method with more seeds than the others must not win by the luck of its splits.
            if len(found) > 1 and (seeds := set.intersection(*map(set, found.values()))):
                means = {
                    method: fmean(scores[seed] for seed in seeds)
                    for method, scores in found.items()
                }
                best = (min if metric == "total_cost" else max)(means, key=means.__getitem__)
                clauses.append(
                    f"{best} on {results.title(dataset)} ({metric.replace('_', ' ')}"
                    f" {means[best]:.{digits(metric)}f})"
                )
        if clauses:
            sentences.append(
                f"{subject}, the best mean over the seeds that all methods share is that of"
                f" {'; '.join(clauses)}."
            )
    return sentences
