"""The transformer of the thesis's chapter 4, which masks or trims what is missing."""

from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.supervised import validation_loss
from cwcf.learners.training.task import Run
from cwcf.research.methods.classifiers import MaskingTransformerSettings as Settings
from cwcf.research.networks.transformer_classifier import fit_transformer


def fit(task: MissingTask, settings: Settings, run: Run) -> Classifier:
    valid = task.validation_sample

    def validate(model: Classifier) -> float:
        return validation_loss(model.predict_proba(valid.x), valid)

    train = task.train(settings.holes)
    return fit_transformer(train, task.classes, settings.holes, settings, validate, run)
