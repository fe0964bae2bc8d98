"""Titles carry knowledge from one table to another, and a shared predictor scores any agent."""

from dataclasses import replace

import numpy as np
import pytest

from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.data import partition
from cwcf.data.rows import Dataset
from cwcf.data.split import PARTS, Split, normalisation
from cwcf.errors import InputError
from cwcf.learners.methods import methods
from cwcf.learners.training.missing_task import MissingTask, SourceTable
from cwcf.learners.training.task import Run, Task
from cwcf.research.classifiers.transformer_named import vectors_of
from cwcf.research.shared_predictor import SharedPredictor
from cwcf.research.studies import shared
from cwcf.research.studies.job import Job

FEATURES = 8
ORDER = np.array([3, 7, 0, 5, 1, 6, 2, 4])  # of the source's columns in the new table


def summed(count, seed):
    """The class is the sign of a sum in which half of the features count against the others."""
    x = np.random.default_rng(seed).uniform(-1, 1, (count, FEATURES))
    return Rows(x, (x @ np.tile([1, -1], 4) > 0).astype(int))


def reworded_task():
    """Twelve rows of a table with the source's columns, in another order and in other words."""
    vectors, noise = np.random.default_rng(0).normal(size=(2, FEATURES, 64))
    train, valid = (replace(rows, x=rows.x[:, ORDER]) for rows in (summed(12, 1), summed(40, 2)))
    source = SourceTable(summed(2000, 3), 2, vectors)
    no_holes, numbers = np.zeros(train.x.shape, bool), np.zeros(FEATURES, int)
    own = (vectors + 0.3 * noise)[ORDER]
    return MissingTask(train, no_holes, valid, 2, numbers, None, own, (source,))


@pytest.mark.slow
def test_true_titles_carry_a_rule_to_a_reworded_table_and_shuffled_ones_do_not():
    test = summed(500, 4)

    def accuracy(name):
        settings = {"pretraining_steps": 250, "steps": 40, "layers": 1}
        model = methods()[name].fit(reworded_task(), settings, Run())
        return (model.predict_proba(test.x[:, ORDER]).argmax(1) == test.y).mean()

    assert accuracy("transformer_named") > 0.85
    assert accuracy("transformer_named_shuffled") < 0.75


def test_each_control_has_the_vectors_that_its_name_says():
    task = reworded_task()

    def nearest_in_source(titles):
        vectors = vectors_of(task, titles, np.random.default_rng(0))
        likeness = vectors[:FEATURES] @ vectors[FEATURES:].T
        return likeness.argmax(1).tolist(), likeness.max()

    assert nearest_in_source("own")[0] == ORDER.tolist()
    assert nearest_in_source("matched") == ([*range(FEATURES)], pytest.approx(1))
    shuffled, _ = nearest_in_source("shuffled")
    assert shuffled != ORDER.tolist() and sorted(shuffled) == [*range(FEATURES)]
    assert nearest_in_source("random")[1] < 0.5 and nearest_in_source("indices")[1] == 0


def test_without_titles_it_says_where_to_run_it():
    task = replace(reworded_task(), title_vectors=None)
    with pytest.raises(InputError, match="study transfer"):
        methods()["transformer_named"].fit(task, {}, Run())


def test_the_shared_predictor_sees_only_what_was_bought_and_changes_only_the_answers():
    x = np.random.default_rng(0).random((200, 3))
    dataset = Dataset(x, (x[:, 1] > 0.5).astype(int), list("abc"), ["no", "yes"])
    parts = dict(zip(PARTS, partition.draw(dataset.y, 0, None, 0, None), strict=True))
    split, shown = Split.of(dataset, normalisation(dataset, parts)), []

    class AlwaysNo:
        def predict_proba(self, x):
            shown.append(x)
            return np.tile([1.0, 0.0], (len(x), 1))

    job = Job("greedy_subset", {"most_features": 1}, [], None)
    result = shared.run_job(job, split, Run(), AlwaysNo())
    found = {score["metric"]: score["value"] for score in result["test"]}
    assert (np.isnan(np.vstack(shown)) == [True, False, True]).all()
    assert found["accuracy"] > 0.9 and found["shared_spent"] == found["spent"] == 3
    assert found["shared_return"] == pytest.approx(200 * (split.test.y == 0).mean() - 103)


def test_the_shared_predictor_does_not_overfit_a_small_noisy_table():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=5000)
    x = rng.normal(size=(5000, 10))
    x[:, :4] += 0.8 * y[:, None]
    truth = 1 / (1 + np.exp(-0.8 * (x[:, :4] - 0.4).sum(1)))  # Bayes' rule
    train, valid = Rows(x[:360], y[:360]), Rows(x[360:480], y[360:480])
    task = Task(train, valid, Terms.plain(np.ones(10), 100, 2), {})
    proba = SharedPredictor.fit(task, 0).predict_proba(x[480:])
    assert np.abs(proba[:, 1] - truth[480:]).mean() < 0.1  # the longest training is off by 0.15
