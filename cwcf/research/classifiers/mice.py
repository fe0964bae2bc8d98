"""The thesis's imputing baselines: MICE, then a transformer or an MLP, pooled over imputations."""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.supervised import validation_loss
from cwcf.learners.training.task import Run
from cwcf.research.imputer import IMPUTATIONS, Imputer
from cwcf.research.methods.classifiers import MiceSettings as Settings
from cwcf.research.networks.plain_mlp import fit_mlp
from cwcf.research.networks.transformer_classifier import fit_transformer

VALIDATION_ROWS = 1000  # each is answered once for every imputation


def pooled(model: Classifier, copies: Array) -> Array:
    """(n, C): the model's probabilities, averaged over the imputed `copies` (M, n, F)."""
    return np.mean([model.predict_proba(copy) for copy in copies], 0)


@dataclass(frozen=True)
class Imputing:
    """Imputes each row's missing values several times, and averages the model's probabilities.

    A row with no value at all gets the classes' `prior`.
    """

    imputer: Imputer
    model: Classifier
    prior: Array
    seed: int

    def predict_proba(self, x: Array) -> Array:
        proba = pooled(self.model, self.imputer.impute(x, self.seed))
        proba[np.isnan(x).all(1)] = self.prior
        return proba


def fit(task: MissingTask, settings: Settings, run: Run) -> Imputing:
    train, valid = task.train(settings.holes), task.valid.at_most(VALIDATION_ROWS, task.classes)
    imputer = Imputer(**task.imputer) if task.imputer else Imputer.fit(train.x, run.seed)
    # One network learns from all the completed copies, stacked.
    stacked = Rows(
        np.concatenate(imputer.impute(train.x, run.seed)),
        np.tile(train.y, IMPUTATIONS),
        np.tile(train.weights, IMPUTATIONS),
    )
    copies = imputer.impute(valid.x, run.seed)

    def validate(model: Classifier) -> float:
        return validation_loss(pooled(model, copies), valid)

    if settings.network == "mlp":
        model = fit_mlp(stacked, task.classes, settings.hidden, settings.steps, validate, run)
    else:
        model = fit_transformer(stacked, task.classes, "full", settings, validate, run)
    return Imputing(imputer, model, train.prior(task.classes), run.seed)
