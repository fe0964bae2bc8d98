"""Fits of a moment's length on made-up rows, whose results show a change in behaviour."""

from dataclasses import replace

import numpy as np

from cwcf.core.capabilities import Explains
from cwcf.core.evaluator import replay
from cwcf.core.policy import State
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.training.missing_task import MissingTask, SourceTable
from cwcf.learners.training.task import Task

# Few updates, so that the rounding of another processor has no time to grow.
TINY = {
    "episodes": 24,
    "steps": 20,
    "window": 8,
    "windows": 2,
    "pretraining_steps": 10,
    "effort": 0.01,
    "rounds": 4,
    "trees": 8,
    "forest_trees": 8,
    "most_features": 3,
}
CATEGORIES = np.array([0, 0, 0, 0, 3])
GROUP, FEE = np.array([[0.0], [1], [1], [0], [0]]), np.array([0.9])
TERMS = Terms(np.array([0.3, 0.7, 1.2, 4, 0.5]), 100 * (1 - np.eye(2)), GROUP, FEE)


def made_up_rows(count, seed):
    """Four numbers of rising worth, one of them with holes, and a category."""
    random = np.random.default_rng(seed)
    y = (random.random(count) < 0.45).astype(int)
    numbers = 0.4 + 0.1 * (np.outer(y, [0.3, 0.9, 1.2, 2]) + random.normal(size=(count, 4)))
    numbers[random.random(count) < 0.1, 1] = np.nan
    return Rows(np.column_stack([numbers, random.binomial(2, 0.3 + 0.3 * y)]), y)


TRAIN, VALID, TEST = (made_up_rows(count, seed) for seed, count in enumerate((160, 60, 20)))


def holes_in(rows):
    """One to a row. With more, rows come to be equal, and MICE would break the tie by rounding."""
    return np.random.default_rng(len(rows)).integers(5, size=(len(rows), 1)) == np.arange(5)


def with_titles(task):
    """Adds what the study `transfer` gives: made-up title vectors, and a table to pretrain on."""
    vectors = np.random.default_rng(0).normal(size=(2, task.complete.x.shape[1], 8))
    source = SourceTable(task.complete, task.classes, vectors[0] + 0.3 * vectors[1])
    return replace(task, title_vectors=vectors[0], sources=(source,))


def tiny_settings(method):
    return method.settings({key: TINY[key] for key in TINY.keys() & method.defaults})


def enough_to_learn(name):
    """Sizes, by setting, at which a method solves a task with one telling feature of three."""
    episodes = 700 if "_su_" in name or "softmax" in name else 200
    poster = {"window": 50, "windows": 4, "pretraining_steps": 50}
    return poster | {"episodes": episodes, "steps": 200, "effort": 0.35}


def behaviour(method, settings, run):
    """Numbers that a fit gives on the test rows: probabilities, purchases and their values."""
    holed = TEST.hiding(holes_in(TEST)).x
    if not method.is_agent:
        task = MissingTask(TRAIN, holes_in(TRAIN), VALID.hiding(holes_in(VALID)), 2, CATEGORIES)
        return method.fit(with_titles(task), settings, run).predict_proba(holed)[:, 1]
    terms = replace(TERMS, repeats=settings.get("repeats", False))
    policy = method.fit(Task(TRAIN, VALID, terms, CATEGORIES), settings, run)
    outcome = replay(policy, terms, TEST.x)
    parts = [outcome.proba[:, 1], outcome.step]
    # So short a training may leave an agent buying nothing, so it is also shown half-known rows.
    known = ~np.isnan(holed[:6]) & (np.arange(30).reshape(6, 5) % 3 > 0)
    values, bill = np.where(known, holed[:6], np.nan), TERMS.bill(known)
    state = State(values, known, np.zeros_like(known), bill, known.sum(1))
    if hasattr(policy, "q_values"):
        parts.append(policy.q_values(state))
    if isinstance(policy, Explains):
        parts.append(np.nan_to_num(policy.worth(state, TERMS)) / TERMS.mistake)
        parts.append(policy.classify(state, TERMS).proba[:, 1])
    return np.concatenate([np.ravel(part) for part in parts])
