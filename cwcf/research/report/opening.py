"""What we found, in the ten sentences or fewer that open the report."""

from collections import Counter

from cwcf.evidence.pages.tables import Cell
from cwcf.research.report import against_published, judging
from cwcf.research.report.against_published import AGREES, HIGHER, LOWER
from cwcf.research.report.claims import STATIC_AND_FULL, TRAININGS
from cwcf.research.report.comparisons import MEAN
from cwcf.research.report.judging import CONTRADICTED, HOLDS, NOT_RUN, SAME, TOO_SMALL, UNCLEAR
from cwcf.research.report.results import FEWEST_SEEDS, RFE, TRANSFORMER_AGENT, Results
from cwcf.research.report.verdicts import Verdict

Sentence = list[Cell | str]  # a Cell is a link
TABLES = {
    "3.1": (
        "returns of the DQN and its baselines",
        "costly",
        "return",
        ["all_features", RFE, "dqn"],
    ),
    "4.2": (
        "accuracy with holes",
        "missing",
        "accuracy",
        [*TRAININGS, *(static for static, _ in STATIC_AND_FULL)],
    ),
    "5.1": ("returns of the transformer agent", "costly", "return", [TRANSFORMER_AGENT]),
}


def in_words(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def table_sentence(results: Results, number: str) -> Sentence:
    """Whether one of the thesis's tables was reproduced, from its figures that we have too."""
    subject, study, metric, methods = TABLES[number]
    counts: Counter[str] = Counter()
    for dataset in results.datasets_of(study):
        for method in (results.available(study, dataset, name) for name in methods):
            runs = results.of(study, dataset, method)
            if pair := against_published.pair(results, dataset, method, study, metric):
                is_small = len(runs) < FEWEST_SEEDS or any(run["cut_short"] for run in runs)
                counts[TOO_SMALL if is_small else against_published.side(*pair, metric)] += 1
    link = f"table_{number.replace('.', '_')}" if counts else "absent"
    start: Sentence = [Cell(f"Table {number}", link=link), f" ({subject}) "]
    if not counts:
        return [*start, "was not run."]
    if counts.pop(TOO_SMALL, 0) >= counts.total():  # half of them or more
        return [*start, "cannot be judged from so small a run."]
    if not counts[LOWER]:
        answer = "reproduced or exceeded" if counts[HIGHER] else "reproduced"
    else:
        answer = "partly reproduced" if counts[LOWER] < counts.total() else "not reproduced"
    return [
        *start,
        f"was {answer}: our figures agree with the published ones in {counts[AGREES]} of"
        f" {counts.total()}, with {counts[HIGHER]} higher and {counts[LOWER]} lower.",
    ]


def claims_sentence(
    results: Results, lead: str, verdicts: list[Verdict], word: str | None
) -> Sentence:
    """Lists claims, each with the datasets on which its verdict is `word`, if one is given."""
    sentence: Sentence = []
    for verdict in verdicts:
        link = Cell(verdict.claim.label, link=f"claim_{verdict.claim.name}")
        sentence += ["; " if sentence else f"{lead}: ", link]
        places = [
            # A contradiction is marked if it may come from our own departure from the paper.
            ("in the mean" if name == MEAN else results.title(name))
            + "†" * (word == CONTRADICTED and "†" in verdict.cells[name].text)
            for name, said in verdict.words.items()
            if said == word
        ]
        sentence += [f" ({', '.join(places)})"] * bool(places)
    return sentence and [*sentence, "."]


def basis_sentence(judgements: list[judging.Judgement]) -> Sentence:
    """What the verdicts rest on."""
    if not judgements:
        return []
    seeds = sorted({len(judgement.finding.by_seed) for judgement in judgements})
    span = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"{seeds[0]}"
    new = [judgement for judgement in judgements if judgement.on_new_seeds]
    agreeing = sum(judgement.on_new_seeds == judgement.verdict for judgement in new)
    support = (
        f"new seeds alone agree in {agreeing} of the {len(new)} comparisons that have enough"
        if new
        else "no new seeds have checked them yet"
    )
    tried = any(judgement.moved is not None for judgement in judgements)
    untried = "" if tried else ", with no trial of a longer training"
    return [
        f"These verdicts rest on {span} seeds{untried},"
        " and † marks a smaller network or another departure from the paper; ",
        Cell("their rule", link="found"),
        f" was changed after results had been seen, and {support}.",
    ]


def sentences(results: Results, verdicts: list[Verdict]) -> list[Sentence]:
    def with_word(word: str) -> list[Verdict]:
        return [verdict for verdict in verdicts if word in verdict.words.values()]

    always = [
        verdict
        for verdict in with_word(HOLDS)
        if set(verdict.words.values()) <= {HOLDS, TOO_SMALL, NOT_RUN}
    ]
    sometimes = [verdict for verdict in with_word(HOLDS) if verdict not in always]
    counts = Counter(word for verdict in verdicts for word in verdict.words.values())
    judged = [
        judgement
        for verdict in verdicts
        for cell in verdict.judgements.values()
        for judgement in cell
        if judgement.verdict not in (NOT_RUN, TOO_SMALL)
    ]
    named = dict.fromkeys(name for verdict in verdicts for name in verdict.words if name != MEAN)
    lacking = in_words([results.title(name) for name in named if not results.facts(name)])
    jobs_left = len(results.summary["not_run"]) + sum(run["stale"] for run in results.runs)
    found: list[Sentence] = [
        *(table_sentence(results, number) for number in TABLES),
        claims_sentence(results, "These claims hold wherever we could judge them", always, None),
        claims_sentence(results, "These hold on some datasets", sometimes, HOLDS),
        claims_sentence(results, "These are contradicted", with_word(CONTRADICTED), CONTRADICTED),
        claims_sentence(
            results, "These find no difference where one is claimed", with_word(SAME), SAME
        ),
        [
            f"Of the {counts.total() - counts[NOT_RUN]} cells of the grid that were run,"
            f" {counts[UNCLEAR]} show no clear difference,"
            f" and {counts[TOO_SMALL]} are too small a run to judge."
        ],
        basis_sentence(judged),
        [
            Cell("Not run", link="absent"),
            f": {counts[NOT_RUN]} cells",
            f", with everything on {lacking}" * bool(lacking),
            f"; {jobs_left:,} jobs of this preset are yet to be trained" * bool(jobs_left),
            ".",
        ],
    ]
    return [sentence for sentence in found if sentence]
