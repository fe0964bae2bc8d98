"""XGBoost, which sends a missing value down a default branch that it learns at each split.

Trained on complete rows, it has no missing values to learn that from: this is the thesis's Full
baseline. `xgboost_masked`, a control of ours, trains on several copies of the rows with different
values missing.
"""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.learners.training.missing_task import MissingTask, at_random
from cwcf.learners.training.task import Run
from cwcf.research.methods.classifiers import XgboostSettings as Settings

try:
    import xgboost
except ValueError as error:  # its XGBoostError, when its compiled library does not load
    raise InputError(
        "XGBoost cannot load its library. It needs OpenMP: on macOS, run `brew install libomp`."
    ) from error


@dataclass(frozen=True)
class Boosted:
    booster: xgboost.Booster

    def predict_proba(self, x: Array) -> Array:
        return self.booster.inplace_predict(x).astype(float)


def fit(task: MissingTask, settings: Settings, run: Run) -> Boosted:
    """Boosts at each depth with early stopping, and keeps the best on validation rows."""
    train, valid = task.train(settings.holes), task.validation_sample
    if settings.holes == "masked":
        copies = np.clip(settings.masked_rows // len(train), 3, 50)
        train = train[np.tile(np.arange(len(train)), copies)]
        train = train.hiding(at_random(train.x.shape, np.random.default_rng([run.seed, 5])))
    rows = xgboost.QuantileDMatrix(train.x, train.y, weight=train.weight, max_bin=64, nthread=1)
    judge = xgboost.DMatrix(valid.x, valid.y, weight=valid.weight, nthread=1)
    parameters = {
        "objective": "multi:softprob",
        "num_class": task.classes,
        "eta": settings.rate,
        "subsample": 0.8,
        "colsample_bynode": 0.5,
        "max_bin": 64,
        "nthread": 1,
        "seed": run.seed,
    }
    boosters = []
    for depth in settings.depths:
        boosters.append(
            xgboost.train(
                parameters | {"max_depth": depth}, rows, settings.rounds, evals=[(judge, "valid")],
                early_stopping_rounds=25, verbose_eval=False,
            )
        )  # fmt: skip
        run.on_progress(len(boosters) / len(settings.depths))
    best = min(boosters, key=lambda booster: booster.best_score)
    return Boosted(best[: best.best_iteration + 1])
