"""The grid of claims by datasets, and the evidence behind each of its cells."""

from dataclasses import dataclass
from statistics import fmean

from cwcf.pages.tables import Cell, Table
from cwcf.research.report import judging
from cwcf.research.report.against_published import standing
from cwcf.research.report.cells import ours
from cwcf.research.report.claims import FULL_AGENT, POSTER, THESIS, Claim
from cwcf.research.report.judging import CONTRADICTED, HOLDS, NOT_RUN, TOO_SMALL, UNCLEAR, Judgement
from cwcf.research.report.parts import AREA_ENDS
from cwcf.research.report.results import Results

MEASURES = {
    "return": "test return",
    "accuracy": "test accuracy",
    "mean_accuracy": "test accuracy, as a mean over every number of missing features",
    "area": "area under the curve",
    "selectivity": "the share of rows buying feature 1 inside the overlap less the share outside",
    "settling": "mean validation reward early in training",
}
MEASURE_NOTES = {
    "area": AREA_ENDS,
    "selectivity": "That is 1 for the best policy, and 0 for one that ignores the overlap. We ask"
    ' that it exceed 0.5, which is weaker than the word "only".',
}
BRIEF = {TOO_SMALL: "too small", UNCLEAR: "unclear"}
LEANINGS = {HOLDS: " +", CONTRADICTED: " −"}
LEGEND = (
    "Unclear: no clear difference. Too small: too small a run to judge, with + or − where it leans"
    " for or against. † The run lacks a setting of the original, such as its size."
)


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    cells: dict[str, Cell]  # by dataset
    summary: str
    evidence: Table


def grid_cell(claim: Claim, dataset: str, judgements: list[Judgement]) -> Cell:
    word = judging.together([each.verdict for each in judgements])
    mark = "†" * any(each.reason for each in judgements)
    if word == TOO_SMALL:
        mark = LEANINGS.get(judging.together([each.seen for each in judgements]), "")
    ran = any(each.finding.difference for each in judgements)
    link = f"claim-{claim.name}-{dataset}" if ran else "absent"
    text = BRIEF.get(word, word)
    return Cell(text + mark * (word != NOT_RUN), style=f"verdict {text.split()[0]}", link=link)


def remarks(results: Results, claim: Claim, judgement: Judgement) -> str:
    """What a reader needs to weigh a verdict, such as why it is withheld."""
    comparison = judgement.finding.comparison
    sentences = [judgement.reason]
    if comparison not in claim.comparisons:
        sentences.append(f"{comparison.first} stands in for {FULL_AGENT}, which was not run.")
    if claim.metric == "selectivity":
        runs = results.of(claim.study, comparison.dataset, comparison.first)
        inside, outside = (
            fmean(run["second_purchases"][where] for run in runs) for where in ("inside", "outside")
        )
        sentences.append(f"It buys for {inside:.0%} of the rows inside and {outside:.0%} outside.")
    if judgement.seen == CONTRADICTED and claim.study == "costly":
        sentences += [standing(results, comparison.dataset, each) for each in comparison.methods]
    return " ".join(filter(None, sentences))


def evidence(results: Results, claim: Claim, cells: dict[str, list[Judgement]]) -> Table:
    rows: list[list[Cell | str]] = []
    for dataset, judgements in cells.items():
        for place, each in enumerate(each for each in judgements if each.finding.difference):
            comparison, difference = each.finding.comparison, each.finding.difference
            assert difference is not None
            anchor = f"claim-{claim.name}-{dataset}" * (place == 0)
            rows.append(
                [
                    Cell(results.title(dataset), anchor=anchor),
                    f"{comparison.first} - {comparison.second}",
                    comparison.expected,
                    ours(difference, claim.metric, signed=True),
                    f"{each.finding.p_value:.3f}" if len(difference.values) > 1 else "",
                    each.verdict,
                    Cell(remarks(results, claim, each), style="prose"),
                ]
            )
    note = MEASURE_NOTES.get(claim.metric, "")
    caption = f"{claim.text} Differences in {MEASURES[claim.metric]}. {note}".strip()
    header = [
        "dataset",
        "comparison",
        "claimed",
        "difference",
        "p, after Holm",
        "verdict",
        "remarks",
    ]
    return Table(f"claim_{claim.name}", f"Claim {claim.name}", caption, header, rows)


def verdict(results: Results, claim: Claim) -> Verdict:
    judged = judging.judge(results, claim)
    words = [judging.together([each.verdict for each in cell]) for cell in judged.values()]
    cells = {dataset: grid_cell(claim, dataset, cell) for dataset, cell in judged.items()}
    return Verdict(claim, cells, judging.summed_up(words), evidence(results, claim, judged))


def grid(
    results: Results,
    name: str,
    title: str,
    caption: str,
    verdicts: list[Verdict],
    datasets: tuple[str, ...],
) -> Table:
    """A row a claim and a column a dataset. A cell is empty where the claim says nothing."""
    rows: list[list[Cell | str]] = [
        [
            Cell(f"{each.claim.name} {each.claim.label}", link=f"claim_{each.claim.name}"),
            *(each.cells.get(dataset, "") for dataset in datasets),
        ]
        for each in verdicts
    ]
    return Table(name, title, caption, ["claim", *map(results.title, datasets)], rows)


def grids(results: Results, verdicts: list[Verdict]) -> list[Table]:
    thesis = [each for each in verdicts if each.claim.study != "tradeoff"]
    poster = [each for each in verdicts if each.claim.study == "tradeoff"]
    return [
        grid(results, "grid_thesis", "The thesis's claims", LEGEND, thesis, THESIS),
        grid(results, "grid_poster", "The poster's claims", "", poster, POSTER),
    ]


def verdicts_table(verdicts: list[Verdict]) -> Table:
    rows: list[list[Cell | str]] = [
        [each.claim.name, Cell(each.claim.text, style="prose"), Cell(each.summary, style="prose")]
        for each in verdicts
    ]
    caption = "Each is summed up by its cells of the grid, one for each dataset that it names."
    return Table("verdicts", "The claims", caption, ["claim", "text", "verdict"], rows)
