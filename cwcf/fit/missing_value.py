"""`MissingValueClassifier`, which buys nothing and classifies from whichever values a row has."""

import datetime
from typing import Any, Self

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.unrelated import without_unrelated
from cwcf.errors import note
from cwcf.files.pricing.goal import Goal
from cwcf.fit.base import TableClassifier
from cwcf.fit.options import FitOptions
from cwcf.learners.missing.policy import EverythingPolicy
from cwcf.learners.teacher.unrelated_classes import unrelated_classes
from cwcf.learners.training.missing_task import MissingTask, at_random
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from cwcf.runtime.model import Model

FEWEST_VALIDATION_ROWS = 1000  # fewer are repeated, with other values hidden
MOST_REPEATS = 10  # of each of them, since a copy adds new holes but no new case


class MissingValueClassifier(TableClassifier):
    """A classifier for rows that may lack any feature, even one never missing in training.

    Parameters
    ----------
    method : str, default "mlp_masked"
        The default is a neural network that is trained with features hidden at random. Or name any
        method of the pipeline's `missing` study, which then has the settings of the preset `quick`.
    random_state : int, RandomState or None, default 0
    categorical : list of columns, optional
        Columns of numeric codes. Text columns need no naming.
    effort : number, default 1
        A factor on the amount of training or search. Below 1 is quicker and may be less accurate.
    device : "cpu" or "cuda", default "cpu"
        Where it trains.
    n_jobs : int, optional
        How many cores a fit may use; -1 is all. The result does not depend on it.
    verbose : int, default 0
        Above 0, progress is shown on standard error. A terminal always gets a progress bar.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    model_ : Model
        The fitted model, in which every feature is free.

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
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.categorical = categorical
        self.effort = effort
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None, groups: Any = None
    ) -> Self:
        """Learn from rows that may have NaN. Arguments are as for `CostAwareClassifier.fit`."""
        options = FitOptions.checked(
            self.method,
            self.effort,
            self.random_state,
            self.device,
            buys=False,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        data = self._read(X, y, sample_weight, validation, groups)
        goal = Goal.stated(data.schema, data.classes, prices=0, error_cost=1)
        data, goal = data.with_rare_categories_pooled(goal)
        train, valid = data.split(options.seed)
        random, classes = np.random.default_rng([options.seed, 4]), len(data.classes)
        prior, unrelated = (
            train.prior(classes),
            unrelated_classes(data.rows, data.schema.categories),
        )
        train = without_unrelated(train, prior, unrelated)
        valid = without_unrelated(valid, prior, unrelated) or valid
        valid = valid[
            np.resize(
                np.arange(len(valid)),
                max(len(valid), min(FEWEST_VALIDATION_ROWS, MOST_REPEATS * len(valid))),
            )
        ]
        valid = valid.hiding(at_random(valid.x.shape, random))
        task = MissingTask(
            train, at_random(train.x.shape, random), valid, classes, data.schema.categories
        )
        with options.run() as run:
            classifier = options.method.fit(task, options.settings, run)
        if hasattr(classifier, "to_numpy"):
            classifier = classifier.to_numpy()
        policy = EverythingPolicy(train.measured, classifier, prior, unrelated)
        self.model_ = Model(
            schema=data.schema,
            named=data.named,
            classes=data.classes,
            policy=policy,
            goal=goal,
            acting_loss=goal.terms(classes).loss,
            sample=None,
            monitor=DriftMonitor.of(data.rows.x, data.schema, data.rows.persons, data.rows.weights),
            fitted_with=options.record("MissingValueClassifier"),
            fitted_on=datetime.date.today().isoformat(),
        )
        return self

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities (n, C). A row with nothing in it gets the classes' shares."""
        model = self._model
        policy, x = model.policy, model.encode(X)
        assert isinstance(policy, EverythingPolicy)
        for text in model.monitor.about_batch(x, np.ones(x.shape, bool), model.schema):
            note(text)
        return policy.predict_proba(x)

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]
