"""What the two estimators share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from tqdm.auto import tqdm

from cwcf.arrays import Array
from cwcf.errors import InputError, suggest
from cwcf.fit import inputs
from cwcf.fit.training_data import TrainingData
from cwcf.methods import Method, methods
from cwcf.model.model import Model
from cwcf.problem.rows import Rows
from cwcf.tables.labels import class_numbers
from cwcf.training.task import Run


class TableClassifier(ClassifierMixin, BaseEstimator):
    method: str
    effort: float
    categorical: Any
    random_state: Any
    device: str
    model_: Model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit(X, y) first."
            )
        return self.model_

    @property
    def classes_(self) -> Array:
        return self._model.classes

    @property
    def n_features_in_(self) -> int:
        return len(self._model.features)

    @property
    def feature_names_in_(self) -> Array:
        names = self._model.features
        if not self._model.named or not all(isinstance(name, str) for name in names):
            raise AttributeError("The training table's columns had no names.")
        return np.array(names, object)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict`. A class that was not seen in training counts as missed."""
        answers = class_numbers(self.predict(X), self._model.answers)
        truth = class_numbers(inputs.as_labels(y, len(answers)), self.classes_, lenient=True)
        weights = inputs.as_weights(sample_weight, len(answers))
        return float(np.average(answers == truth, weights=weights))

    def save(self, path: str | os.PathLike[str], frozen: bool = False) -> None:
        """Write one file, with no pickle inside, that `cwcf.load` and `Model.load` read.

        A `frozen` file holds no row, real or derived, and so cannot take new terms.
        """
        self._model.save(path, frozen)

    @classmethod
    def _around(cls, model: Model) -> Self:
        """The fitted estimator that a saved model came from."""
        arguments = {key: each for key, each in model.fitted_with.items() if key != "estimator"}
        coded = zip(model.features, model.schema.levels, strict=True)
        estimator = cls(**arguments)
        estimator.categorical = [name for name, levels in coded if levels is not None] or None
        estimator.model_ = model
        return estimator

    def _fitted_with(self, estimator: str) -> dict[str, Any]:
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        arguments = {"method": self.method, "effort": self.effort, "random_state": seed}
        return {"estimator": estimator} | arguments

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
        _check_device(self.device)
        layout = "Fitting {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=1, disable=None, leave=False, bar_format=layout) as bar:
            yield Run(
                seed, self.device, on_progress=lambda share: bar.update(min(share, 1) - bar.n)
            )

    def _read(self, X: Any, y: Any, sample_weight: Any, validation: Any) -> TrainingData:
        self.__dict__.pop("model_", None)
        name = type(self).__name__
        return TrainingData.read(X, y, sample_weight, validation, self.categorical, name)

    def _labelled(self, X: Any, y: Any) -> Rows:
        x = self._model.encode(X)
        return Rows(x, class_numbers(inputs.as_labels(y, len(x)), self.classes_))


def _check_device(device: str) -> None:
    if device not in ("cpu", "cuda"):
        raise InputError(f"device is {device!r}. Give 'cpu', or 'cuda' where torch sees a GPU.")
    if device == "cuda":
        from cwcf.training.device import gpu_fault  # torch takes seconds to import

        if fault := gpu_fault():
            raise InputError(f"device is 'cuda', but {fault}. Give device='cpu'.")
