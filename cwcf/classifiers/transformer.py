"""The transformer of the thesis's chapter 4, which masks or trims what is missing."""

from dataclasses import dataclass

from cwcf.classical.subsets import Classifier
from cwcf.networks.transformer_classifier import TransformerSettings, fit_transformer
from cwcf.training.missing_task import MissingTask
from cwcf.training.supervised import validation_loss
from cwcf.training.task import Run

METHODS = {
    "transformer_full": {"holes": "full"},
    "transformer_static": {"holes": "static"},
    "transformer_epoch": {"holes": "epoch"},
    "transformer_batch": {"holes": "batch"},
}
CHOICES = {"holes": ["full", "static", "epoch", "batch"]}


@dataclass(frozen=True)
class Settings(TransformerSettings):
    holes: str = "batch"


def fit(task: MissingTask, settings: Settings, run: Run) -> Classifier:
    valid = task.validation_sample

    def validate(model: Classifier) -> float:
        return validation_loss(model.predict_proba(valid.x), valid)

    train = task.train(settings.holes)
    return fit_transformer(train, task.classes, settings.holes, settings, validate, run)
