"""The transformer classifier of the thesis's chapter 4, which attends to known values only."""

from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.supervised import validator
from cwcf.learners.training.task import Run
from cwcf.research.methods.classifiers import MaskingTransformerSettings as Settings
from cwcf.research.networks.transformer_classifier import fit_transformer


def fit(task: MissingTask, settings: Settings, run: Run) -> Classifier:
    validate = validator(task.validation_sample)
    train = task.train(settings.holes)
    return fit_transformer(train, task.classes, settings.holes, settings, validate, run)
