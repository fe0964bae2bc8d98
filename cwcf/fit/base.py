"""What the estimators share."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from cwcf.core.arrays import Array
from cwcf.files.tables.labels import class_numbers
from cwcf.fit import inputs
from cwcf.fit.records.grouping import as_weights
from cwcf.fit.training_data import TrainingData
from cwcf.runtime.model import Model


class TableEstimator(BaseEstimator):
    method: str
    effort: float
    categorical: Any
    random_state: Any
    model_: Model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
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
    def n_features_in_(self) -> int:
        return len(self._model.features)

    @property
    def feature_names_in_(self) -> Array:
        names = self._model.features
        if not self._model.named or not all(isinstance(name, str) for name in names):
            raise AttributeError("The training table's columns had no names.")
        return np.array(names, object)

    def save(self, path: str | os.PathLike[str], frozen: bool = True) -> None:
        """Write one file, which `cwcf.load` and `Model.load` read. See `Model.save`."""
        self._model.save(path, frozen)

    @classmethod
    def _around(cls, model: Model) -> Self:
        """Returns a fitted estimator that wraps `model`, with the arguments of its fit."""
        arguments = {
            key: value for key, value in model.fitted_with.items() if key in cls._get_param_names()
        }
        coded = zip(model.features, model.schema.levels, strict=True)
        estimator = cls(**arguments)
        estimator.categorical = [name for name, levels in coded if levels is not None] or None
        estimator.model_ = model
        return estimator

    def _read(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        validation: Any,
        groups: Any,
        time: Any = None,
        **about_final_model: Any,
    ) -> TrainingData:
        """Forgets any earlier fit, and returns the arguments of `fit` checked and encoded."""
        self.__dict__.pop("model_", None)
        name = type(self).__name__
        return TrainingData.read(
            X,
            y,
            sample_weight,
            validation,
            self.categorical,
            name,
            groups,
            time,
            **about_final_model,
        )


class TableClassifier(ClassifierMixin, TableEstimator):
    @property
    def classes_(self) -> Array:
        return self._model.classes

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict`. A class that was not seen in training counts as missed."""
        inputs.check_same_order(X, y=y, sample_weight=sample_weight)
        answers = class_numbers(self._answers(X), self._model.answers)
        truth = class_numbers(inputs.as_labels(y, len(answers)), self.classes_, lenient=True)
        weights = as_weights(sample_weight, len(answers))
        return float(np.average(answers == truth, weights=weights))

    def _answers(self, X: Any) -> Array:
        return self.predict(X)
