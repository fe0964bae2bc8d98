"""What a model predicts, as users give it and read it: a class, or a score (a number).

`Classes` and `Score` have the same methods, so code that reads labels or shows answers through them
serves classification and regression alike. The methods are documented on `Classes`.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.intervals import Intervals
from cwcf.core.loss import Loss
from cwcf.core.policy import Answer
from cwcf.core.rounding import FEW_ROWS, round_between, round_range
from cwcf.core.rows import Rows
from cwcf.core.squared_error import SquaredError
from cwcf.errors import InputError, suggest
from cwcf.files.tables.columns import kind_of, numbers
from cwcf.files.tables.labels import class_numbers, read_labels, with_outcomes
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.numbers import to_number
from cwcf.files.tables.table import Table

# Limits on a score's size and spread, so that squares stay finite.
LARGEST, SMALLEST = 1e100, 1e-100
FOR_CLASSES = "For classes, use CostAwareClassifier (on the command line, --target)."
TRUTHS = {"true": 1.0, "false": 0.0}
SLACK = 0.03  # a stratum may grow by this share of the rows, to end on a round number


@dataclass(frozen=True, eq=False)
class Classes:
    """The target of a classifier. It converts between users' labels and class indices."""

    MISTAKE: ClassVar[str] = "a mistake"  # what the error cost is the cost of
    ESTIMATOR: ClassVar[str] = "CostAwareClassifier"
    FIELDS: ClassVar[tuple[str, ...]] = ("label",)
    # Words for the warnings about a shift in the shares of `classes`.
    GET: ClassVar[str] = "get"
    MOVED: ClassVar[str] = "classes' shares have moved"
    RESTS_ON: ClassVar[str] = (
        "The stated probabilities, and what is worth buying, rest on the old shares"
    )

    loss: ClassVar[None] = None  # classes do not settle the loss: the user's error costs do

    classes: Array
    answers: Array  # the classes, then any extra answers such as "refer"

    def rows(self, x: Array, labels: Any) -> Rows:
        return Rows(x, class_numbers(labels, self.classes))

    def read(self, table: Table, column: Any) -> tuple[Table, Array]:
        """Returns the rows that have an outcome, and their labels. An unknown class is an error."""
        classes = self.classes.tolist()
        table = with_outcomes(table, column, classes)
        return table, known_labels(table, column, classes)

    def places(self, label: Array) -> Array:
        """Returns each answer's index in `answers`. A classifier's `label` (n,) already is that."""
        return label

    def labels(self, label: Array) -> Array:
        """Converts the policy's answer indices to the user's labels."""
        return self.answers[label]

    def fields(self, label: Array, proba: Array) -> dict[str, Array]:
        """Returns the answers as named output columns: `label`, or a score's value and interval."""
        return {"label": self.labels(label)}

    def chances(self, proba: Array) -> dict[Any, Array]:
        """Maps each class to its (n,) column of probabilities."""
        return dict(zip(self.classes.tolist(), proba.T, strict=True))

    def estimate(self, answer: Answer) -> dict[str, float] | None:
        """Returns None, since only a score has an estimate: a dict of value, low and high."""
        return None

    def cells(self, field: Array) -> list[Any]:
        """Converts one output column (n,) to a list of plain values, to be written to a file."""
        return list(field.tolist())

    def in_words(self, fields: dict[str, Any]) -> dict[str, str]:
        """Formats one row's output columns for a person, as in {"Answer": "mild"}."""
        return {"Answer": str(fields["label"])}

    def naming(self, place: int) -> str:
        """Returns the words for one of `answers`, to follow "these rows are"."""
        return repr(self.answers.tolist()[place])

    def purpose(self, column: str | None, answers: str) -> str:
        """Says what a model does, given the name of its target and its `answers` in words."""
        return f"Decides{'' if column is None else f' {column}'}: {answers}"

    def converted(self, answer: Answer, theirs: Self, name: str) -> Answer:
        """Re-indexes another model's labels and probabilities to this model's order of classes.

        That lets the two be compared. `theirs` is the other model's target, and `name` names it in
        errors. It raises if their classes differ, or if it has an answer that this model lacks.
        """
        known, count = Levels(self.answers.tolist()), len(theirs.classes)
        found = [known.find(own) for own in theirs.answers.tolist()]
        if set(found[:count]) != set(range(len(self.classes))):
            raise InputError(
                f"The classes of {name} are {theirs.classes.tolist()}, and this model's are"
                f" {self.classes.tolist()}. Compare models of the same classes."
            )
        if None in found:
            raise InputError(
                f"This model has no error cost for {theirs.naming(found.index(None))}, which is an"
                f" answer of {name}. Evaluate that model, and compare it with this one."
            )
        places = np.array(found)
        return Answer(places[answer.label], answer.proba[:, places[:count].argsort()])

    def exported(self) -> dict[str, Any]:
        """Returns the keys that this kind of target sets in a model's exported JSON: none here."""
        return {}

    def __str__(self) -> str:
        return f"{len(self.classes)} classes"


@dataclass(frozen=True, eq=False)
class Score:
    """The target of a regressor.

    Wherever rows are stratified or counted by class, three strata of the score (low, middle and
    high) are used in place of classes.
    """

    MISTAKE: ClassVar[str] = "a squared error of 1"
    ESTIMATOR: ClassVar[str] = "CostAwareRegressor"
    FIELDS: ClassVar[tuple[str, ...]] = ("value", "low", "high")
    GET: ClassVar[str] = "get an estimate that is"
    MOVED: ClassVar[str] = "scores have moved"
    RESTS_ON: ClassVar[str] = "The estimates, the intervals and any promise rest on the old scores"

    loss: SquaredError

    @staticmethod
    def of(values: Array, coverage: float, where: str) -> "Score":
        """Builds the target from the training `values` (n,).

        It keeps their range, standard deviation and tertiles as rounded numbers, so that a saved
        model reveals no row's own value. With fewer than `FEW_ROWS` rows the range is exact.
        `coverage` is that of the prediction intervals, and `where` names the values in errors.
        """
        ordered = np.sort(values)
        if len(values) == 1:
            raise InputError(f"{where} has only 1 sample, and nothing can be learned from that.")
        if np.ptp(ordered) < SMALLEST:
            raise InputError(
                f"{where} is constant: it is {ordered[0]:g} in every row, so there is nothing to"
                " estimate. Is that the right column?"
            )
        low, high = round_range(ordered) if len(values) >= FEW_ROWS else ordered[[0, -1]].tolist()
        shares = np.array([1, 2]) / 3
        starts = np.quantile(ordered, shares, method="lower")
        starts = np.minimum(starts, ordered[ordered < ordered[-1]][-1])
        following = ordered[ordered.searchsorted(starts, "right")]
        ends = np.maximum(following, np.quantile(ordered, shares + SLACK, method="lower"))
        spread, cuts = float(f"{values.std():.2g}"), np.sort(round_between(starts, ends))
        intervals = Intervals.normal(coverage)
        return Score(SquaredError(np.ones((1, 1)), None, low, high, intervals, spread, cuts))

    @property
    def coverage(self) -> float:
        return self.loss.intervals.coverage

    @property
    def answers(self) -> Array:
        return self.classes

    @property
    def classes(self) -> Array:
        """The names of the three strata, such as "at most 10", "10 to 20" and "above 20"."""
        low, high = (f"{cut:.15g}" for cut in self.loss.cuts)
        return np.array([f"at most {low}", f"{low} to {high}", f"above {high}"])

    def rows(self, x: Array, labels: Any) -> Rows:
        values = as_values(labels, "y")
        return Rows(x, self.places(values), value=values)

    def read(self, table: Table, column: Any) -> tuple[Table, Array]:
        return read_scores(table, column)

    def places(self, label: Array) -> Array:
        """Returns the index of the stratum in which each score lies."""
        return self.loss.cuts.searchsorted(label)

    def labels(self, label: Array) -> Array:
        return label

    def fields(self, label: Array, proba: Array) -> dict[str, Array]:
        low, high = self.loss.interval(label, self.loss.moments(proba)[1])
        return {"value": label, "low": low, "high": high}

    def chances(self, proba: Array) -> dict[Any, Array]:
        return {}

    def estimate(self, answer: Answer) -> dict[str, float] | None:
        return {name: own.item() for name, own in self.fields(*answer).items()}

    def cells(self, field: Array) -> list[Any]:
        # Fifteen digits hide rounding errors, and are enough for a score with a large offset.
        return [float(f"{own:.15g}") for own in field.tolist()]

    def in_words(self, fields: dict[str, Any]) -> dict[str, str]:
        rounded = {name: self.loss.rounded(own, more_digits=2) for name, own in fields.items()}
        return {name.capitalize(): f"{own:.15g}" for name, own in rounded.items()}

    def naming(self, place: int) -> str:
        return str(self.classes[place])

    def purpose(self, column: str | None, answers: str) -> str:
        score = "a score" if column is None else column
        return f"Estimates {score}, with a {self.loss.intervals.name}"

    def converted(self, answer: Answer, theirs: Self, name: str) -> Answer:
        return Answer(answer.label, self.loss.of_normal(*theirs.loss.moments(answer.proba)))

    def exported(self) -> dict[str, Any]:
        score = {"low": self.loss.low, "high": self.loss.high}
        score |= {name: np.asarray(own).tolist() for name, own in vars(self.loss.intervals).items()}
        return {"classes": [], "answers": [], "score": score}

    def __str__(self) -> str:
        return "a score"


Target = Classes | Score


def target_for(loss: Loss | None, classes: Array, answers: Array | None = None) -> Target:
    if isinstance(loss, SquaredError):
        return Score(loss)
    return Classes(classes, classes if answers is None else answers)


def known_labels(table: Table, column: Any, classes: list[Any]) -> Array:
    labels, known = read_labels(table, column, classes), Levels(classes)
    for label in dict.fromkeys(labels.tolist()):
        if known.find(label) is None:
            message = f"the model knows no class {label!r}. {suggest(label, classes)}"
            raise table.error((labels == label).argmax(), table.name(column), message)
    return labels


def read_scores(table: Table, column: Any) -> tuple[Table, Array]:
    """The rows of a file that have a score, and those scores."""
    name = table.name(column)
    table = with_outcomes(table, name)
    if kind_of(table, name) in ("date", "time"):
        raise InputError(
            f"{table.source}, column {name!r}, holds dates or times. Give the score as a number,"
            " such as a count of days."
        )
    values = numbers(table, name, _to_score, f"A score is a number. {FOR_CLASSES}")
    for row in np.flatnonzero(~(abs(values) <= LARGEST))[:1]:
        raise table.error(row, name, f"the score is {_fault(values[row])}")
    return table, values


def _to_score(cell: object, decimal: str) -> float | None:
    """Like `to_number`, but True and False count as 1 and 0, as they do in Python."""
    return TRUTHS.get(str(cell).strip().casefold(), to_number(cell, decimal))


def as_values(given: Any, where: str) -> Array:
    """Converts scores that were given in Python to (n,) floats, or raises if one is unusable."""
    cells = np.asarray(given)
    if cells.dtype.kind in "mMc":
        kind = "complex numbers" if cells.dtype.kind == "c" else "dates or durations"
        raise InputError(f"{where} holds {kind}. Give the score as a plain number.")
    if cells.dtype.kind not in "biuf":
        read = [_to_score(cell, ".") for cell in cells.tolist()]
        if None in read:
            raise InputError(
                f"{where} holds text such as {cells.tolist()[read.index(None)]!r}, and a score is a"
                f" number. {FOR_CLASSES}"
            )
        cells = np.array(read)
    values = cells.astype(float)
    for row in np.flatnonzero(~(abs(values) <= LARGEST))[:1]:
        raise InputError(f"{where}, in row {row}, is {_fault(values[row])}")
    return values


def _fault(value: float) -> str:
    if np.isnan(value):
        return "missing (NaN). Fill it in or remove the row."
    size = "infinite (infinity)" if np.isinf(value) else f"{value:g}, which is too large to square"
    return f"{size}. Correct it, or remove the row."
