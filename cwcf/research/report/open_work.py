"""The three next steps that the thesis proposes in its section 6.1, each against a control."""

from collections.abc import Sequence
from dataclasses import dataclass

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research import stats
from cwcf.research.report import judging, parts
from cwcf.research.report.cells import ours
from cwcf.research.report.comparisons import Comparison, Finding, corrected, why_too_small
from cwcf.research.report.judging import AHEAD, BEHIND, NOT_RUN, SAME, TOO_SMALL, UNCLEAR
from cwcf.research.report.opening import in_words
from cwcf.research.report.results import Results
from cwcf.research.report.sweeps import TRANSFER

ENCODER, NORMALISED, DECODER = "transformer_dqn", "transformer_dqn_normalised", "decoder_dqn"
NAMED = "transformer_named"
ANSWERS = {
    AHEAD: "it helps",
    BEHIND: "it does harm",
    SAME: "it makes no difference",
    UNCLEAR: "there is no clear difference",
    TOO_SMALL: "the run is too small to judge",
}


@dataclass(frozen=True)
class Arm:
    """One side of a comparison: a method's main runs, or its runs in the extra experiment named."""

    method: str
    side_run: str | None = None

    def among(self, results: Results) -> Results:
        return results.side_run(self.side_run) if self.side_run else results


@dataclass(frozen=True)
class Trial:
    label: str
    tried: Arm
    control: Arm


@dataclass(frozen=True)
class Question:
    name: str  # of its table, as is the title
    title: str
    text: str
    study: str
    trials: Sequence[Trial]
    caption: str

    def findings(self, results: Results, dataset: str) -> list[Finding]:
        """Returns how much each trial's proposed change gains over its control on a dataset.

        The gains are paired by seed, and their p-values are Holm-corrected over the trials.
        """
        metric, found = results.measure(self.study, dataset), []
        sign = -1 if metric == "total_cost" else 1
        for trial in self.trials:
            tried, control = (
                arm.among(results).scores(self.study, dataset, arm.method, metric)
                for arm in (trial.tried, trial.control)
            )
            gains = {
                seed: sign * (tried[seed] - control[seed]) for seed in tried if seed in control
            }
            pair = Comparison(dataset, trial.tried.method, trial.control.method)
            too_small = why_too_small(trial.tried.among(results), self.study, [pair], len(gains))
            found.append(Finding(pair, [pair], gains, too_small=too_small))
        return corrected(found)

    def table(self, results: Results) -> Table:
        rows: list[list[Cell | str]] = []
        for dataset in results.datasets_of(self.study):
            metric = results.measure(self.study, dataset)
            for trial, finding in zip(self.trials, self.findings(results, dataset), strict=True):
                if finding.by_seed:
                    means = (
                        self._mean(results, arm, finding, metric)
                        for arm in (trial.tried, trial.control)
                    )
                    gain = ours(finding.difference, metric, signed=True)
                    label = Cell(trial.label, style="prose")
                    rows.append(
                        [results.title(dataset), label, *means, gain, word(finding, metric)]
                    )
        caption = (
            f"{self.caption} Means are over the seeds that both sides share, and the gain has a 95%"
            " BCa interval. A verdict also takes a paired t-test with Holm's correction within the"
            " dataset, so an interval can leave out 0 with no clear difference. All are"
            " exploratory."
        )
        header = ["dataset", "trial", "tried", "control", "gain", "verdict"]
        return Table(self.name, self.title, caption, header, rows)

    def _mean(self, results: Results, arm: Arm, finding: Finding, metric: str) -> Cell:
        scores = arm.among(results).scores(
            self.study, finding.comparison.dataset, arm.method, metric
        )
        return Cell(ours(stats.bca([scores[seed] for seed in finding.by_seed]), metric).text)

    def answer(self, results: Results) -> str:
        """Returns a paragraph with the question, and each trial's verdict on each dataset."""
        found = {name: self.findings(results, name) for name in results.datasets_of(self.study)}
        sentences = []
        for place, trial in enumerate(self.trials):
            where: dict[str, list[str]] = {}
            for name, findings in found.items():
                said = word(findings[place], results.measure(self.study, name))
                where.setdefault(said, []).append(results.title(name))
            where.pop(NOT_RUN, None)
            clauses = [f"{ANSWERS[said]} on {in_words(titles)}" for said, titles in where.items()]
            sentences += [f"{trial.label}: {', and '.join(clauses)}."] * bool(clauses)
        return " ".join([self.text, *(sentences or ["This was not run."])])


def word(finding: Finding, metric: str) -> str:
    if not finding.by_seed:
        return NOT_RUN
    return TOO_SMALL if finding.too_small else judging.reading_of(finding, metric)


def _against_equal_weights(discount: str, side_run: str) -> list[Trial]:
    control = Arm(ENCODER, side_run)
    return [
        Trial(f"Normalised, with {discount}", Arm(NORMALISED, side_run), control),
        Trial(f"A weight of 10, with {discount}", Arm(ENCODER, f"{side_run}_weighted"), control),
    ]


QUESTIONS = [
    Question(
        "open_titles",
        "Titles in place of indices",
        "Do pretrained embeddings of the features' titles help on a new table?",
        "transfer",
        [
            Trial(f"Against {control}", Arm(NAMED), Arm(method))
            for control, method in [
                ("indices", "transformer_indexed"),
                ("shuffled titles", "transformer_named_shuffled"),
                ("random vectors", "transformer_named_random"),
                ("columns matched beforehand", "transformer_named_matched"),
                ("no pretraining", "transformer_batch"),
                ("XGBoost", "xgboost_masked"),
            ]
        ],
        f"Test accuracy with holes of {NAMED}, as a mean over the numbers of rows. It is pretrained"
        " on Heart in Cleveland and on Thyroid, whose headers are worded otherwise.",
    ),
    Question(
        "open_losses",
        "Normalised losses",
        "Does normalising the transformer agent's two losses help?",
        "costly",
        [
            *_against_equal_weights("no discount", "losses_100"),
            *_against_equal_weights("a discount of 0.8", "losses_80"),
            Trial("Normalised, with a discount of 0.95", Arm(NORMALISED), Arm(ENCODER)),
        ],
        "Test return. The control weighs its two losses equally, as the thesis does, and has the"
        " same discount and steps. The weight is that of the measurement loss.",
    ),
    Question(
        "open_decoder",
        "A decoder in place of the encoder",
        "Is an autoregressive decoder a better agent than the encoder?",
        "costly",
        [
            Trial("At equal steps", Arm(DECODER), Arm(ENCODER)),
            Trial("At equal CPU time", Arm(DECODER, "equal_time"), Arm(ENCODER)),
        ],
        f"Test return of {DECODER} against {ENCODER}. On a CPU a step of the decoder takes twice as"
        " long, so at equal time it has half the steps. That was timed on one day; the table of"
        " times to fit mixes days on which the machine's speed differed.",
    ),
]


def section(results: Results) -> parts.Section:
    paragraphs = [
        "The thesis ends with three proposals that it does not try.",
        *(question.answer(results) for question in QUESTIONS),
    ]
    items = [TRANSFER.table(results), *(question.table(results) for question in QUESTIONS)]
    return parts.Section("open-work", "Open work: the thesis's next steps", paragraphs, items)
