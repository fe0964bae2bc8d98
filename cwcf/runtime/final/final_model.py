"""A user's own classifier as a model's last step.

A policy only says which rows it hands over. The classifier is called from here, so that no search
and no what-if ever shows it a value that was not bought.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer
from cwcf.core.rows import UNASKED, Rows
from cwcf.core.squared_error import SquaredError
from cwcf.errors import FinalModelError, InputError
from cwcf.files.tables.labels import class_numbers
from cwcf.files.tables.schema import Schema
from cwcf.files.targets import Score, as_values
from cwcf.runtime.final.final_inputs import Cells, Column, as_given


@dataclass(frozen=True, eq=False)
class FinalModel:
    STORED_AS: ClassVar[str] = "final_model"

    classifier: Any  # anything with `predict`; None in a file
    kind: str  # the name of its type
    columns: list[Column]  # in its own order
    takes_frame: bool  # or else an array
    imitated: bool  # the earlier steps learn its answers, and not the labels
    probe_answers: Array | None = None  # (PROBES, 1 + C): its class and proba for made-up rows
    checked: bool = True  # on loading, the classifier must reproduce `probe_answers`
    gives_proba: bool = False  # its `predict` gives probabilities, and the likeliest is its answer

    def reads(self, features: int) -> Array:
        """(F,) bool: the features that the classifier takes."""
        return np.isin(np.arange(features), [column.feature for column in self.columns])

    def predict(self, x: Array, cells: Cells, schema: Schema) -> tuple[Array, Array | None]:
        """Returns the output of the classifier's `predict`, and of `predict_proba` if it has one.

        A cell is withheld from it wherever `x` (n, F) is NaN.
        """
        rows, proba = as_given(self.columns, x, cells, schema, self.takes_frame), None
        # An XGBoost Booster's `predict` takes only its own kind of table.
        predict = getattr(self.classifier, "inplace_predict", self.classifier.predict)
        try:
            said = np.asarray(predict(rows))
            if all(hasattr(self.classifier, name) for name in ("predict_proba", "classes_")):
                proba = np.asarray(self.classifier.predict_proba(rows), float)
        except Exception as error:
            raise FinalModelError(
                f"final_model raised {type(error).__name__}: {error}\nIt must take these columns,"
                " with NaN where a value is unavailable."
            ) from error
        if said.shape[:1] != (len(x),) or said.ndim > 2:
            raise _misshapen(said, len(x))
        return said.ravel() if said.size == len(x) else said, proba

    def own_classes(self, count: int) -> Array:
        """Returns the class of each of the classifier's `count` probability columns.

        They are its `classes_`, or else 0, 1, 2, ...
        """
        return np.asarray(getattr(self.classifier, "classes_", range(count)))

    def labelled(self, said: Array, proba: Array | None) -> tuple[Array, Array | None]:
        """Returns a label for each row, and the probabilities or None.

        `said` and `proba` are the result of `predict`. If the classifier's own `predict` gives
        probabilities, the label is the likeliest class.
        """
        if self.gives_proba:
            proba = np.column_stack([1 - said, said]) if said.ndim == 1 else said
            return self.own_classes(proba.shape[1])[proba.argmax(1)], proba
        if said.ndim > 1:
            raise _misshapen(said, len(said))
        return said, proba

    def numbered(self, said: Array, proba: Array | None, classes: Array) -> Answer:
        """Converts the output of `predict` to an `Answer`, with classes in the order of `classes`.

        If the classifier gives no probabilities, its answer gets a probability of 1.
        """
        labels, proba = self.labelled(said, proba)
        try:
            numbers = class_numbers(labels, classes)
            if proba is None:
                return Answer(numbers, np.eye(len(classes))[numbers])
            places = class_numbers(self.own_classes(proba.shape[1]), classes)
        except InputError as error:
            raise FinalModelError(f"final_model gave an unknown class. {error}") from None
        return Answer(numbers, proba @ np.eye(len(classes))[places])

    def answer(self, x: Array, cells: Cells, schema: Schema, classes: Array) -> Answer:
        return self.numbered(*self.predict(x, cells, schema), classes)

    def labels_to_use(self, y: Any) -> Any:
        """Returns the labels to fit to, which for a classifier are the user's `y`.

        The subclass for a numeric model returns None, since that model's own output is the target.
        """
        return y

    def comparable(self, label: Array) -> Array:
        """Returns the model's answers on a scale where one tolerance can compare them.

        Class numbers stay as they are. The subclass for a numeric model scales its values from 0 to
        1.
        """
        return label

    def rows(self, x: Array, y: Array | None, asked: Array, answer: Answer) -> Rows:
        """Returns the rows `x`, with its `answer` for those that the mask `asked` (n,) marks.

        With no `y`, its answers are the labels too. A row that it was not asked about then gets a
        placeholder label.
        """
        classes = answer.proba.shape[1]
        final, proba = np.full(len(x), UNASKED), np.full((len(x), classes), 1 / classes)
        final[asked], proba[asked] = answer
        return Rows(x, final.clip(0) if y is None else y, final=final, final_proba=proba)


@dataclass(frozen=True, eq=False, kw_only=True)
class FinalScore(FinalModel):
    """A user's own model whose number, or probability, is itself the target."""

    STORED_AS: ClassVar[str] = "final_score"

    scale: SquaredError

    def numbered(self, said: Array, proba: Array | None, classes: Array) -> Answer:
        values = estimates(said, proba)
        return Answer(values, self.scale.of_normal(values))

    def labels_to_use(self, y: Any) -> None:
        return None

    def comparable(self, label: Array) -> Array:
        return self.scale.on_scale(label)

    def rows(self, x: Array, y: Array | None, asked: Array, answer: Answer) -> Rows:
        every = np.full(len(x), self.scale.cuts[0])
        every[asked] = answer.label
        rows = Score(self.scale).rows(x, every)
        final = np.where(asked, rows.y, UNASKED)
        return replace(rows, final=final, final_proba=self.scale.mass(rows))


def estimates(said: Array, proba: Array | None) -> Array:
    """Returns (n,) the number that the user's model gives for each row.

    `said` and `proba` are the result of `FinalModel.predict`. The number is a regressor's value, or
    a classifier's probability of the second of two classes.
    """
    given = said if proba is None else proba
    if given.ndim > 1 and not _are_two_probabilities(given):
        raise FinalModelError(
            f"final_model gives {given.shape[1]} numbers for each row, and a score is one. Wrap it"
            " in a class whose predict gives the one that you need."
        )
    try:
        return as_values(given[:, 1] if given.ndim > 1 else given, "What final_model gives")
    except InputError as error:
        raise FinalModelError(str(error)) from None


def _are_two_probabilities(given: Array) -> bool:
    """Tells a classifier's output (n, K) from that of a regressor with several targets."""
    is_numeric = given.shape[1] == 2 and given.dtype.kind in "biuf"
    return is_numeric and not ((given < 0).any() or (abs(given.sum(1) - 1) > 0.01).any())


def _misshapen(said: Array, rows: int) -> FinalModelError:
    return FinalModelError(
        f"final_model gave an array of shape {said.shape} for {rows} row(s). Its predict must give"
        " one class for each row."
    )
