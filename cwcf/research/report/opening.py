"""What we found: a few plain sentences that open the report, and the lists that follow them."""

import re
from collections import Counter
from typing import NamedTuple

from cwcf.evidence.pages.tables import Cell
from cwcf.research.report import against_published, judging, own
from cwcf.research.report.against_published import AGREES, HIGHER, LOWER
from cwcf.research.report.claims import STATIC_AND_FULL, TRAININGS
from cwcf.research.report.comparisons import MEAN
from cwcf.research.report.judging import CONTRADICTED, HOLDS, NOT_RUN, SAME, TOO_SMALL, UNCLEAR
from cwcf.research.report.results import (
    RFE,
    STAND_INS,
    THESIS,
    TRANSFORMER_AGENT,
    Results,
    thesis_figures,
)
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
    """Joins items as "a, b and c". An item with a comma, as "CIFAR, 2 classes", uses brackets."""
    items = [re.sub(", (.*)", r" (\1)", item) for item in items]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


class Opening(NamedTuple):
    overview: list[Sentence]  # for a reader who has not read the papers
    details: list[Sentence]


def marks_in(results: Results, number: str) -> Counter[str]:
    """Counts our figures that agree with the thesis's table `number`, or are higher or lower.

    Figures from runs that are too small to judge are counted apart.
    """
    _, study, metric, methods = TABLES[number]
    counts: Counter[str] = Counter()
    for dataset in results.datasets_of(study):
        for method in (results.available(study, dataset, name) for name in methods):
            if against_published.pair(results, dataset, method, study, metric):
                mark = against_published.mark(results, study, dataset, method, metric)
                counts[mark or TOO_SMALL] += 1
    return counts


def published_in(number: str) -> int:
    """How many figures the thesis prints in that table, on all its datasets."""
    _, _, metric, methods = TABLES[number]
    names = [STAND_INS.get(method, method) for method in methods]
    return sum((dataset, name, metric) in thesis_figures() for dataset in THESIS for name in names)


def tally(counts: Counter[str], published: int) -> str:
    compared = counts.total() - counts[TOO_SMALL]
    return (
        f"We can compare {compared} of its {published} figures: ours agree in {counts[AGREES]},"
        f" are higher in {counts[HIGHER]} and are lower in {counts[LOWER]}."
    )


def table_sentence(results: Results, number: str) -> Sentence:
    """Returns a sentence on whether the thesis's table `number` was reproduced."""
    counts = marks_in(results, number)
    link = f"table_{number.replace('.', '_')}" if counts else "absent"
    start: Sentence = [Cell(f"Table {number}", link=link), f" ({TABLES[number][0]}) "]
    if not counts:
        return [*start, "was not run."]
    compared, published = counts.total() - counts[TOO_SMALL], published_in(number)
    if counts[TOO_SMALL] >= compared:
        return [*start, "cannot be judged from so small a run."]
    if not counts[LOWER]:
        answer = "reproduced or exceeded" if counts[HIGHER] else "reproduced"
        answer += " as far as it was run" * (compared < published)
    else:
        answer = "partly reproduced" if counts[LOWER] < compared else "not reproduced"
    return [*start, f"was {answer}. {tally(counts, published)}"]


def claims_sentence(
    results: Results, lead: str, verdicts: list[Verdict], word: str | None
) -> Sentence:
    """Returns a sentence that begins with `lead` and links to each claim of `verdicts`.

    After a claim come the datasets on which its verdict is `word`, if one is given.
    """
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
    """Returns a sentence on the rule and the number of seeds behind the verdicts, if any."""
    if not judgements:
        return []
    seeds = sorted({len(judgement.finding.by_seed) for judgement in judgements})
    span = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"{seeds[0]}"
    tried = any(judgement.moved is not None for judgement in judgements)
    untried = "" if tried else ", with no trial of a longer training"
    return [
        "These verdicts follow ",
        Cell("one rule", link="found"),
        f" and rest on {span} seeds{untried}. † marks a smaller network or another departure from"
        " the paper.",
    ]


def confirmation_sentence(verdicts: list[Verdict]) -> Sentence:
    """Returns a sentence on how many verdicts were pre-registered, the rest being exploratory."""
    words = [verdict.words[dataset] for verdict in verdicts for dataset in verdict.before]
    changes = Cell("changed some settings, and the rule for verdicts,", link="hindsight")
    if not words:
        return ["Every verdict of this run is exploratory: we ", changes, " after seeing results."]
    return [
        f"Of these checks, {len(words)} were ",
        Cell("planned beforehand and run once", link="confirmed"),
        f" on unseen splits. There the claim holds in {words.count(HOLDS)} and is contradicted in"
        f" {words.count(CONTRADICTED)}. The unplanned checks are exploratory: we ",
        changes,
        " after seeing results.",
    ]


def has_original(results: Results, dataset: str) -> bool:
    """Tells whether the run has the papers' `dataset`, and not just a table of that name."""
    return bool(results.facts(dataset)) and results.is_original(dataset)


def works_sentence(results: Results, verdicts: list[Verdict]) -> Sentence:
    """Introduces the two works, and says on which of their datasets the run was made."""
    named = dict.fromkeys(name for verdict in verdicts for name in verdict.words if name != MEAN)
    lacking = [results.title(name) for name in named if not has_original(results, name)]
    start = (
        "Two works, a thesis by Baruque (2024) and a poster by Janisch, Pevný and Lisý (2019),"
        " train programs that buy a case's features one at a time and stop when they can"
        " answer. We wrote their methods again."
    )
    if len(lacking) == len(named):
        return [f"{start} This run has none of their datasets."]
    not_run: Sentence = [" We did ", Cell("not run", link="absent"), f" {in_words(lacking)}."]
    return [
        f"{start} This run has {len(named) - len(lacking)} of their {len(named)} datasets.",
        *(not_run if lacking else []),
    ]


def users_tables_sentence(results: Results) -> Sentence:
    """Names the best agent on each of the user's own tables, if the run has any."""
    tables = [
        name for name in results.datasets_of("costly") if results.datasets[name]["user_supplied"]
    ]
    if not (best := own.leaders(results, tables)):
        return []
    return [*best, " See ", Cell("every agent's figures", link="agent_returns"), "."]


def figures_sentence(results: Results) -> Sentence:
    """Counts our figures that agree with the thesis's, if the run has any of them."""
    marks = sum((marks_in(results, number) for number in TABLES), Counter[str]())
    if not marks:
        return []
    if marks.total() == marks[TOO_SMALL]:
        found = "This run is too small to compare with them."
    else:
        found = tally(marks, sum(map(published_in, TABLES)))
    return [f"The thesis has three main tables of results. {found}"]


def checks_sentences(verdicts: list[Verdict]) -> list[Sentence]:
    """Counts the verdicts on the works' claims, if the run has any."""
    words = Counter(word for verdict in verdicts for word in verdict.words.values())
    if not (run := words.total() - words[NOT_RUN]):
        return []
    unsettled = words[UNCLEAR] + words[TOO_SMALL]
    open_questions = run - words[HOLDS] - words[CONTRADICTED] - words[SAME] - unsettled
    return [
        [
            f"The two works also make claims, such as that one method beats another. We made {run}"
            f" checks, each of one claim on one dataset. The claim holds in {words[HOLDS]} and is"
            f" contradicted in {words[CONTRADICTED]}. In {words[SAME]} we find no difference where"
            f" one is claimed, and {unsettled} are unsettled.",
            f" The other {open_questions} answer open questions or are mixed."
            * bool(open_questions),
        ],
        confirmation_sentence(verdicts),
    ]


def overview(results: Results, verdicts: list[Verdict]) -> list[Sentence]:
    found = [
        works_sentence(results, verdicts),
        users_tables_sentence(results),
        figures_sentence(results),
        *checks_sentences(verdicts),
    ]
    return [sentence for sentence in found if sentence]


def details(results: Results, verdicts: list[Verdict]) -> list[Sentence]:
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
    jobs_left = len(results.summary["not_run"]) + sum(run["stale"] for run in results.runs)
    run = counts.total() - counts[NOT_RUN]
    unsettled = (
        f"Of the {run} cells of the grid that were run, {counts[UNCLEAR]} show no clear difference,"
        f" and {counts[TOO_SMALL]} are too small a run to judge."
    )
    found: list[Sentence] = [
        *(table_sentence(results, number) for number in TABLES),
        claims_sentence(results, "These claims hold wherever we could judge them", always, None),
        claims_sentence(results, "These hold on some datasets", sometimes, HOLDS),
        claims_sentence(results, "These are contradicted", with_word(CONTRADICTED), CONTRADICTED),
        claims_sentence(
            results, "These find no difference where one is claimed", with_word(SAME), SAME
        ),
        [unsettled] if run else [],
        basis_sentence(judged),
        [
            Cell("Not run", link="absent"),
            f": {counts[NOT_RUN]} cells",
            f"; {jobs_left:,} jobs of this preset are yet to be trained" * bool(jobs_left),
            ".",
        ],
    ]
    return [sentence for sentence in found if sentence]
