"""The grid of claims by datasets, and the evidence behind each of its cells."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report import fidelity, judging
from cwcf.research.report.against_published import standing
from cwcf.research.report.cells import digits, ours
from cwcf.research.report.claims import POSTER, Claim
from cwcf.research.report.comparisons import MEAN, SEEDS_FOR_BCA, Comparison, Finding, differences
from cwcf.research.report.confirmation import CONFIRMED, EXPLORATORY, Confirmation
from cwcf.research.report.judging import (
    CONTRADICTED,
    HOLDS,
    NOT_RUN,
    SAME,
    TOO_SMALL,
    UNCLEAR,
    Judgement,
)
from cwcf.research.report.results import FEWEST_SEEDS, STAND_INS, THESIS, Results

MEASURES = {
    "return": "test return",
    "accuracy": "test accuracy",
    "features": "the number of features that a test row buys",
    "mean_accuracy": "test accuracy, as a mean over every number of missing features",
    "complete_accuracy": "test accuracy with no feature missing",
    "early_answers": "the share of test rows that buy at most two features",
    "objective": "the poster's objective, accuracy less lambda times spending, as a mean over the"
    " lambdas",
    "selectivity": "the share of rows buying feature 1 inside the overlap less the share outside."
    " That is 1 for the best policy, and 0 for one that ignores the overlap. We ask that it exceed"
    ' 0.5, which is weaker than the word "only"',
    "settling": "mean validation reward early in training",
}
BRIEF = {TOO_SMALL: "too small", UNCLEAR: "unclear", SAME: "same"}
LEANINGS = {HOLDS: " +", CONTRADICTED: " −"}
LEGEND = (
    "Same: within 2 points of return or 0.01 of accuracy. Ahead, behind: the answer to an open"
    " question, for the method that is named first. Mixed: the comparisons of one cell differ."
    " Unclear: not settled. Too small: too small a run to judge, with + or − where it leans for or"
    " against. † At our size, or with another departure from the paper. A cell that is marked"
    " confirmed was judged once, by a plan made beforehand, on seeds that nobody had seen. All"
    " others are exploratory."
)


class Judged(NamedTuple):
    """The judgements of one claim on one dataset, and the runs that they rest on."""

    results: Results
    judgements: list[Judgement]
    basis: str  # confirmed or exploratory


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    judgements: dict[str, list[Judgement]]  # by dataset, as are the next two
    words: dict[str, str]
    cells: dict[str, Cell]
    evidence: Table
    # For each cell that is confirmed, what the exploratory runs had given.
    before: dict[str, list[Judgement]]

    @property
    def summary(self) -> str:
        return judging.summed_up(list(self.words.values()))


def word_of(judgements: list[Judgement]) -> str:
    return judging.together([judgement.verdict for judgement in judgements])


def title_of(results: Results, dataset: str) -> str:
    return "their mean" if dataset == MEAN else results.title(dataset)


def departures(results: Results, claim: Claim, finding: Finding) -> list[str]:
    """Sentences on how the runs behind a finding differ from the paper's."""
    found = []
    if finding.comparison.dataset == MEAN and 0 < len(finding.parts) < len(THESIS):
        titles = ", ".join(results.title(part.dataset) for part in finding.parts)
        found.append(f"The mean is over {titles}, where the thesis has six datasets.")
    for part in finding.parts:
        for claimed, method in zip(finding.comparison.methods, part.methods, strict=True):
            found += [f"{method} stands in for {claimed}."] * (method != claimed)
            found.append(fidelity.departing(results.of(claim.study, part.dataset, method)))
    return list(dict.fromkeys(filter(None, found)))


def with_our_variants(results: Results, claim: Claim, part: Comparison) -> str:
    """Returns a sentence with a comparison's result if our variants replace the paper's methods.

    A variant differs in one setting, as rfe_mlp does from rfe_mlp_unit. The result is "" if the
    comparison has no variant that was run.
    """
    second = (
        STAND_INS.get(part.second, part.second) if isinstance(part.second, str) else part.second
    )
    variant = Comparison(part.dataset, STAND_INS.get(part.first, part.first), second)
    found = differences(results, claim.study, claim.metric, variant)
    if claim.study != "costly" or variant.methods == part.methods or not found:
        return ""
    mean = f"{fmean(found.values()):+.{digits(claim.metric)}f}"
    return f"Our variant, {variant.first} - {variant.second}, gives {mean}."


def by_dataset(results: Results, claim: Claim, parts: list[Comparison]) -> str:
    """Returns a sentence with each dataset's difference, since they may cancel in the mean."""
    means = (
        fmean(differences(results, claim.study, claim.metric, part).values()) for part in parts
    )
    listed = ", ".join(
        f"{results.title(part.dataset)} {mean:+.{digits(claim.metric)}f}"
        for part, mean in zip(parts, means, strict=True)
    )
    return f"By dataset: {listed}."


def remarks(results: Results, claim: Claim, judgement: Judgement) -> str:
    """What a reader needs to weigh a verdict, such as why it is withheld."""
    finding, part = judgement.finding, judgement.finding.parts[0]
    sentences = [judgement.too_small]
    if judgement.verdict == UNCLEAR:
        if finding.sign:
            sentences.append("There is a difference, but it may lie within the margin.")
        count = judging.seeds_to_settle(finding, claim.metric)
        sentences.append(
            f"About {count} seeds would be likely to settle it."
            if count
            else f"Even {judging.MOST_SEEDS:,} seeds would be unlikely to settle it."
        )
    if judgement.moved is not None:
        sentences.append(
            f"Twice the training moves it by {judgement.moved:.{digits(claim.metric)}f}."
        )
    if judgement.on_new_seeds:
        sentences.append(f"The new seeds alone say: {judgement.on_new_seeds}.")
    sentences += departures(results, claim, finding)
    if claim.metric == "selectivity":
        runs = results.of(claim.study, part.dataset, part.first)
        inside, outside = (
            fmean(run["second_purchases"][where] for run in runs) for where in ("inside", "outside")
        )
        sentences.append(f"It buys for {inside:.0%} of the rows inside and {outside:.0%} outside.")
    if len(finding.parts) > 1:
        sentences.append(by_dataset(results, claim, finding.parts))
    else:
        sentences.append(with_our_variants(results, claim, part))
        if judgement.seen == CONTRADICTED and claim.metric == "return":
            sentences += [standing(results, part.dataset, method) for method in part.methods]
    return " ".join(filter(None, sentences))


def difference_cells(finding: Finding, metric: str) -> list[Cell | str]:
    """Returns two table cells for a finding's mean difference.

    The first has the interval that decides the verdict. If that is Student's t, the second has the
    BCa interval.
    """
    bca = ours(finding.difference, metric, signed=True)
    if not FEWEST_SEEDS <= len(finding.by_seed) < SEEDS_FOR_BCA or finding.interval is None:
        return [bca, ""]
    low, high = (f"{end:+z.{digits(metric)}f}" for end in finding.interval)
    return [Cell(bca.text, f"[{low}, {high}]"), Cell("", bca.note)]


def evidence(claim: Claim, cells: dict[str, Judged]) -> Table:
    rows: list[list[Cell | str]] = []
    for dataset, (results, judgements, basis) in cells.items():
        made = [judgement for judgement in judgements if judgement.finding.by_seed]
        for place, judgement in enumerate(made):
            finding, part = judgement.finding, judgement.finding.parts[0]
            anchor = f"claim-{claim.name}-{dataset}" * (place == 0)
            rows.append(
                [
                    Cell(title_of(results, dataset), anchor=anchor),
                    Cell(f"{part.first} - {part.second}", f"claimed: {part.expected}"),
                    str(len(finding.by_seed)),
                    *difference_cells(finding, claim.metric),
                    f"{finding.p_value:.3f}" if len(finding.by_seed) > 1 else "",
                    judgement.verdict,
                    basis,
                    Cell(remarks(results, claim, judgement), style="prose"),
                ]
            )
    caption = f"{claim.text} Differences in {MEASURES[claim.metric]}."
    if any(cell.basis == CONFIRMED for cell in cells.values()):
        caption += (
            " The confirmed rows have their own seeds, and all their agents have one discount and"
            " the thesis's length of training. So their figures differ from the chapters' tables."
        )
    header = ["dataset", "comparison", "seeds", "difference", "BCa", "p, after Holm", "verdict"]
    return Table(
        f"claim_{claim.name}", f"Claim {claim.name}", caption, [*header, "basis", "remarks"], rows
    )


def grid_cell(claim: Claim, dataset: str, cell: Judged) -> Cell:
    results, judgements, basis = cell
    word = word_of(judgements)
    if word == NOT_RUN:
        return Cell(word, style="verdict not", link="absent")
    mark = "†" * any(departures(results, claim, judgement.finding) for judgement in judgements)
    if word == TOO_SMALL:
        mark = LEANINGS.get(judging.together([judgement.seen for judgement in judgements]), "")
    text = BRIEF.get(word, word)
    return Cell(
        text + mark,
        style=f"verdict {text.split()[0]}",
        link=f"claim-{claim.name}-{dataset}",
        mark=basis * (basis == CONFIRMED),
    )


def verdict(results: Results, claim: Claim) -> Verdict:
    """Judges a claim on each dataset, preferring the pre-registered runs where they are done."""
    explored, confirmation = judging.judge(results, claim), Confirmation.within(results)
    judged = {dataset: Judged(results, cell, EXPLORATORY) for dataset, cell in explored.items()}
    planned = confirmation.cells(claim)
    for dataset, comparisons in planned.items():
        found = judging.judge_cell(confirmation.results, claim, comparisons)
        found = [replace(judgement, on_new_seeds=None) for judgement in found]  # all are new
        judged[dataset] = Judged(confirmation.results, found, CONFIRMED)
    return Verdict(
        claim,
        {dataset: cell.judgements for dataset, cell in judged.items()},
        {dataset: word_of(cell.judgements) for dataset, cell in judged.items()},
        {dataset: grid_cell(claim, dataset, cell) for dataset, cell in judged.items()},
        evidence(claim, judged),
        {dataset: explored[dataset] for dataset in planned},
    )


def confirmed_table(results: Results, verdicts: list[Verdict]) -> Table:
    """Tabulates each pre-registered result beside what the earlier, exploratory runs had given."""

    def found(judgements: list[Judgement], metric: str) -> list[Cell | str]:
        shown = (ours(each.finding.difference, metric, signed=True) for each in judgements)
        texts = "; ".join(map(str, shown)), word_of(judgements)
        return [Cell(text, style="prose") for text in texts]

    rows: list[list[Cell | str]] = [
        [
            Cell(f"{row.claim.name} {row.claim.label}", link=f"claim-{row.claim.name}-{dataset}"),
            title_of(results, dataset),
            *found(before, row.claim.metric),
            *found(row.judgements[dataset], row.claim.metric),
        ]
        for row in verdicts
        for dataset, before in row.before.items()
    ]
    commits = sorted(
        {run.get("commit") or "?" for run in Confirmation.within(results).results.runs}
    )
    caption = (
        "The confirmatory run has ten unseen seeds, and one discount for the DQN and the"
        " transformer agent. In the exploratory runs the transformer agent has no discount. The"
        " thesis states none, and chapter 5's verdicts may differ at another. Confirmatory means"
        " are over Pen Digits and Beans, and exploratory ones over all the thesis's datasets that"
        " were run, so a mean can change for that reason alone. Differences have 95% BCa intervals."
        f" The confirmatory runs were made at commit {', '.join(commits)}."
    )
    header = ["claim", "dataset", "exploratory", "verdict then", "confirmatory", "verdict now"]
    return Table("confirmed", "The confirmed cells, before and after", caption, header, rows)


def grids(results: Results, verdicts: list[Verdict]) -> list[Table]:
    """Returns the grids of verdicts, with a row for each claim and a column for each dataset.

    A cell is empty where the claim says nothing about the dataset.
    """

    def grid(work: str, caption: str, datasets: tuple[str, ...]) -> Table:
        rows: list[list[Cell | str]] = [
            [
                Cell(f"{row.claim.name} {row.claim.label}", link=f"claim_{row.claim.name}"),
                *(row.cells.get(dataset, "") for dataset in datasets),
            ]
            for row in verdicts
            if (row.claim.study == "tradeoff") == (work == "poster")
        ]
        header = ["claim", *(title_of(results, dataset) for dataset in datasets)]
        return Table(f"grid_{work}", f"The {work}'s claims", caption, header, rows)

    return [
        grid("thesis", LEGEND, (*THESIS, MEAN)),
        grid("poster", "The words mean the same.", POSTER),
    ]


def verdicts_table(verdicts: list[Verdict]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(row.claim.name, link=f"claim_{row.claim.name}"),
            Cell(row.claim.text, style="prose"),
            Cell(row.summary, style="prose"),
        ]
        for row in verdicts
    ]
    caption = "Each is summed up by its cells of the grid, one for each dataset that it names."
    return Table("verdicts", "The claims", caption, ["claim", "text", "verdict"], rows)
