"""What the two estimators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from tqdm.auto import tqdm

from cwcf.api import inputs
from cwcf.arrays import Array
from cwcf.data.labels import class_numbers, number_classes
from cwcf.data.partition import stratified
from cwcf.data.rows import Rows
from cwcf.data.schema import Schema
from cwcf.data.tables.frames import as_table, has_names
from cwcf.errors import InputError, suggest
from cwcf.methods import Method, methods
from cwcf.training.task import Run

VALIDATION_SHARE, MOST_VALIDATION_ROWS = 0.15, 10_000


class TableClassifier(ClassifierMixin, BaseEstimator):
    method: str
    effort: float
    categorical: Any
    random_state: Any
    device: str

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict`. A class that was not seen in training counts as missed."""
        answers = class_numbers(self.predict(X), self.classes_)
        truth = class_numbers(inputs.as_labels(y, len(answers)), self.classes_, lenient=True)
        weights = inputs.as_weights(sample_weight, len(answers))
        return float(np.average(answers == truth, weights=weights))

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit(X, y) first."
            )

    def _method(self, agent: bool) -> tuple[Method, dict[str, Any]]:
        """The method, and the setting that `effort` scales."""
        valid = {name: each for name, each in methods().items() if each.is_agent == agent}
        if self.method not in valid:
            raise InputError(f"There is no method {self.method!r}. {suggest(self.method, valid)}")
        if not isinstance(self.effort, int | float | np.number) or not 0 < self.effort < np.inf:
            raise InputError(f"effort is {self.effort!r}. Give a number above 0; 1 is the default.")
        return valid[self.method], valid[self.method].at_effort(self.effort)

    def _seed(self) -> int:
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**31))
        if isinstance(self.random_state, np.random.RandomState):
            return self.random_state.randint(2**31)
        if isinstance(self.random_state, Integral) and 0 <= int(self.random_state) < 2**32:
            return int(self.random_state)
        raise InputError(
            f"random_state is {self.random_state!r}. Give a whole number, 0 or more, or None."
        )

    @contextmanager
    def _run(self, seed: int) -> Iterator[Run]:
        """With a progress bar, on a terminal only."""
        import torch

        if self.device not in ("cpu", "cuda") or (
            self.device == "cuda" and not torch.cuda.is_available()
        ):
            raise InputError(
                f"device is {self.device!r}. Give 'cpu', or 'cuda' where torch sees a GPU."
            )
        layout = "Fitting {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=1, disable=None, leave=False, bar_format=layout) as bar:
            yield Run(
                seed, self.device, on_progress=lambda share: bar.update(min(share, 1) - bar.n)
            )

    def _learn_table(
        self, X: Any, y: Any, sample_weight: Any, validation: Any, seed: int
    ) -> tuple[Rows, Rows]:
        """Learns the columns and classes; returns the training and the validation rows."""
        self.__dict__.pop("_fitted", None)
        table = as_table(X)
        labels, weights = (
            inputs.as_labels(y, len(table)),
            inputs.as_weights(sample_weight, len(table)),
        )
        named, features = has_names(table), list(table.columns)
        schema = Schema.infer(table, features, inputs.declared_columns(self.categorical, features))
        classes, numbers = number_classes(labels, "y")
        self._describe(schema, named, classes)
        rows = Rows(schema.encode(table), numbers, weights)
        if weights is not None:
            rows = rows[weights > 0]
            if len(np.unique(rows.y)) < 2:
                raise InputError(
                    "Only one class has rows with a weight above zero. Give at least two."
                )
        inputs.warn_if_holes_tell(rows, features, len(classes))
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) != 2:
                raise InputError("validation must be a pair (X, y).")
            return rows, self._labelled(*validation)
        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(rows))
        train, valid = stratified(rows.y, (1 - share, share), np.random.default_rng(seed))
        if not len(valid) or len(np.unique(rows.y[train])) < len(np.unique(rows.y)):
            return rows, rows  # too few to spare any
        return rows[train], rows[valid]

    def _describe(self, schema: Schema, named: bool, classes: Array) -> None:
        self._schema, self._named, self.classes_ = schema, named, classes
        self.n_features_in_ = len(schema.features)
        self.__dict__.pop("feature_names_in_", None)
        if named and all(isinstance(name, str) for name in schema.features):
            self.feature_names_in_ = np.array(schema.features, object)

    def _encode(self, X: Any) -> Array:
        self._require_fit()
        return self._schema.encode_rows(X, self._named, type(self).__name__)

    def _labelled(self, X: Any, y: Any) -> Rows:
        x = self._schema.encode_rows(X, self._named, type(self).__name__)
        return Rows(x, class_numbers(inputs.as_labels(y, len(x)), self.classes_))
