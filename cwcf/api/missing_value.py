"""The estimator that answers from whatever is there."""

import os
from typing import Any, Self

import numpy as np

from cwcf.api import saving
from cwcf.api.base import TableClassifier
from cwcf.arrays import Array
from cwcf.data.missingness import at_random
from cwcf.errors import InputError
from cwcf.training.missing_task import MissingTask

FEWEST_VALIDATION_ROWS = 1000  # few validation rows are repeated under other holes


class MissingValueClassifier(TableClassifier):
    """A classifier for rows that may lack any feature, even one never missing in training.

    Parameters
    ----------
    method : str, default "mlp_masked"
        Or any method of the pipeline's `missing` study, at its `quick` size.
    random_state : int, RandomState or None, default 0
    categorical : list of columns, optional
        Columns of numeric codes. Text columns need no naming.
    effort : number, default 1
        Scales the training.
    device : "cpu" or "cuda", default "cpu"
        Where it trains.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = MissingValueClassifier(effort=0.3).fit(X, y)
    >>> X[:, ::2] = float("nan")
    >>> model.score(X, y) > 0.85
    True
    """

    def __init__(
        self,
        method: str = "mlp_masked",
        random_state: Any = 0,
        categorical: Any = None,
        effort: float = 1.0,
        device: str = "cpu",
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.categorical = categorical
        self.effort = effort
        self.device = device

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Learn from rows that may have holes. Arguments are as for `CostAwareClassifier.fit`."""
        (method, settings), seed = self._method(agent=False), self._seed()
        train, valid = self._learn_table(X, y, sample_weight, validation, seed)
        random, classes = np.random.default_rng([seed, 4]), len(self.classes_)
        valid = valid[
            np.resize(
                np.arange(len(valid)), max(len(valid), min(FEWEST_VALIDATION_ROWS, 10 * len(valid)))
            )
        ]
        valid = valid.hiding(at_random(valid.x.shape, random))
        task = MissingTask(
            train, at_random(train.x.shape, random), valid, classes, self._schema.categories
        )
        with self._run(seed) as run:
            model = method.fit(task, settings, run)
        if self.method == "mlp_masked":
            model.network.cpu().double()  # so that a row alone and in a batch get the same answer
        self._prior, self._learnable = train.prior(classes), train.measured
        self._fitted = model
        return self

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities (n, C). A row with nothing in it gets the classes' shares."""
        x = self._encode(X)
        x[:, ~self._learnable] = np.nan
        proba = self._fitted.predict_proba(x)
        proba[np.isnan(x).all(1)] = self._prior
        return proba / proba.sum(1, keepdims=True)

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, with no pickle inside, that `cwcf.load` reads."""
        self._require_fit()
        if self.method != "mlp_masked":
            raise InputError(
                f"The method {self.method!r} can only be pickled. To save, use method='mlp_masked'."
            )
        saving.save_missing_value(self, path)
