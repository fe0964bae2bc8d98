"""Chapter 4's transformer, which tells features apart by their titles and not by their indices.

The thesis proposes this in its section 6.1. A pretrained language model gives each title a vector,
and the network learns one projection of such vectors. So what it has learnt of "maximum heart rate"
in one table may carry over to "peak pulse" in another. It is pretrained on the task's source tables
and then fine-tuned on the task's own rows, both times with values hidden anew in every batch.
"""

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.learners.training.device import GraphedStep, isolated
from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.optimiser import Optimiser, cosine
from cwcf.learners.training.scaling import unit_scaler
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.supervised import Batches, validator
from cwcf.learners.training.task import Run
from cwcf.research.methods.classifiers import NamedTransformerSettings as Settings
from cwcf.research.networks.transformer import Encoder
from cwcf.research.networks.transformer_classifier import Network, Training, fit_transformer


class TitleEncoder(Encoder):
    """An encoder whose feature embeddings are a learnt projection of fixed vectors."""

    vectors: Tensor

    def __init__(self, vectors: Array, settings: Settings) -> None:
        super().__init__(vectors.shape[1], settings)  # `embed_feature` (D, width) is the projection
        self.register_buffer("vectors", torch.tensor(vectors, dtype=torch.float32))
        # From zero, it learns only the directions in which titles have been seen to differ. A
        # random start would turn the rest of a new title into noise. Indices start as the thesis's.
        if settings.titles != "indices":
            nn.init.zeros_(self.embed_feature)

    def feature_embeddings(self) -> Tensor:
        return self.vectors @ self.embed_feature


def vectors_of(task: MissingTask, titles: str, random: np.random.Generator) -> Array:
    """Returns a vector of length 1 for each of the task's features, and then for each source's.

    `titles` is "own", or one of the controls:

    - "shuffled": the task's titles are dealt out among its features at random.
    - "random": all vectors are noise.
    - "indices": each column of each table has its own embedding, as in the thesis.
    - "matched": the task's columns take the titles of the first source's, as if someone had
      matched them by hand. No language model could do better.
    """
    if task.title_vectors is None:
        raise InputError(
            "This method needs embeddings of the features' titles, which only the pipeline's study"
            " transfer gives. Run it there, or use transformer_batch."
        )
    own, theirs = task.title_vectors, [source.title_vectors for source in task.sources]
    if titles == "shuffled":
        own = random.permutation(own)
    if titles == "matched":
        if len(own) != len(theirs[0]):
            raise InputError(
                "transformer_named_matched needs a table with the columns of the first source"
                " table. Leave it out of `methods`."
            )
        own = theirs[0]
    vectors = np.vstack([own, *theirs])
    if titles == "indices":
        return np.eye(len(vectors))
    if titles == "random":
        vectors = random.normal(size=vectors.shape)
    vectors = vectors - vectors[len(own) :].mean(0)  # all medical titles share one direction
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def pretrain(encoder: Encoder, task: MissingTask, settings: Settings, device: str) -> None:
    """Trains `encoder` on the source tables in turn, with a head for each."""
    first, trainings = task.complete.x.shape[1], []
    for source in task.sources:
        x = unit_scaler(source.rows.x)(source.rows.x)
        network = Network(encoder, source.classes).to(device)
        batches = Batches(x, source.rows, settings.batch, device)
        trainings.append(Training(network, batches, "batch", first))
        first += x.shape[1]
    optimiser = Optimiser(nn.ModuleList(each.network for each in trainings), settings.decay)

    def step(turn: int, kept: int) -> None:
        optimiser.step(nn.functional.cross_entropy(*trainings[turn].batch(kept)))

    replayed = GraphedStep(step, device)
    for done in range(settings.pretraining_steps):
        optimiser.rate.fill_(settings.pretraining_rate * cosine(done / settings.pretraining_steps))
        turn = done % len(trainings)
        replayed(turn, *trainings[turn].prepare(done))


def fit(task: MissingTask, settings: Settings, run: Run) -> Classifier:
    vectors = vectors_of(task, settings.titles, np.random.default_rng(run.seed))
    validate = validator(task.validation_sample)
    with isolated(run):
        encoder = TitleEncoder(vectors, settings)
        pretrain(encoder, task, settings, run.device)
    return fit_transformer(task.complete, task.classes, "batch", settings, validate, run, encoder)
