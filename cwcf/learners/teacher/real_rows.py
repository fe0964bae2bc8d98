"""Preparing the real rows of a task for the candidates."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows, stratified
from cwcf.core.rules import ruled_out
from cwcf.learners.missing.filling import filled
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.plain_tree import PlainTree
from cwcf.learners.training.task import Task

FEWEST_VALUES = 8  # a feature with fewer, among many more rows, is never bought
SORTED_COLUMNS = 100  # rows are put in a fixed order by at most this many columns, for speed
RARE_SHARE, MOST_COPIES = 0.01, 12  # a rarer class's real rows are repeated, up to so many times
DRAWS = 0  # the seed of the population, and of the unseen rows, which all candidates share
# The share of rows that is set aside for validation, and a cap so that a large table loses few. The
# user's own validation rows are used if there are `FEWEST_UNSEEN`, or as many as that share.
UNSEEN_SHARE, MOST_UNSEEN, FEWEST_UNSEEN = 0.15, 8000, 300
FEWEST_JUDGED = 25  # held-out people of a class that it takes to judge a model on that class
FEW_SHARE = 0.02  # a class with a smaller share of the rows is rare
# A class matters if always missing it costs this share of what answering with nothing bought does.
WEIGHTY_SHARE = 0.1
ROWS_A_CLASS = 120  # a tree is grown on at least this many rows times the number of classes
TREE_CELLS = 1_000_000  # a large table's plain decision tree is fitted to this many, for speed
LEAST_MISS = 1e-3  # of the dearest mistake: a class that is free to miss still weighs something


def prepared(task: Task) -> Task:
    """Returns the task with its training rows in a canonical order, so that theirs is irrelevant.

    Features with too few values to learn from are set to NaN.
    """
    train = task.train.hiding(scarce_features(task.train))
    train = train[in_fixed_order(train)]
    if train.group is not None:  # numbered anew, as the user's order numbered them
        train = replace(train, group=np.unique(train.groups, return_index=True)[1][train.groups])
    return replace(task, train=train)


def with_unseen_rows(task: Task, random: np.random.Generator) -> Task:
    """Returns the task with validation rows: the user's if enough, or else some set aside."""
    share = min(UNSEEN_SHARE, MOST_UNSEEN / len(task.train))
    if len(task.valid) >= min(FEWEST_UNSEEN, share * len(task.train)):
        return replace(task, valid=task.valid.at_most(MOST_UNSEEN, task.classes))
    train, valid = task.train.split((1 - share, share), random)
    if not len(valid) or not len(train):  # one group holds nearly all rows
        train, valid = stratified(task.train.y, (1 - share, share), random)
    return replace(task, train=task.train[train], valid=task.train[valid if len(valid) else train])


def with_holes_filled(rows: Rows, task: Task, random: np.random.Generator) -> Rows:
    if not np.isnan(rows.x).any():
        return rows
    encoding = Encoding.fit(rows, task.categories)
    guesses = encoding.snapped(filled(encoding.scaler(rows.x), rows, task.categories, random))[0]
    return replace(rows, x=np.where(np.isnan(rows.x), guesses, rows.x))


def as_in_use(task: Task, random: np.random.Generator) -> Task:
    """Returns the task with the training tests that nobody ordered filled in by random imputation.

    In use such tests can be bought, so a policy must not learn that they are often missing.
    """
    blank = np.isnan(task.train.x) & task.unmeasured & task.learnable
    if not blank.any():
        return task
    x = np.where(blank, with_holes_filled(task.train, task, random).x, task.train.x)
    return replace(task, train=replace(task.train, x=x))


def plain_tree_of(complete: Rows, task: Task) -> PlainTree:
    some = complete.at_most(
        max(TREE_CELLS // task.features, ROWS_A_CLASS * task.classes), task.classes
    )
    return PlainTree.fit(some.x, some.y, task.categories, task.classes)


def scarce_features(rows: Rows) -> Array:
    """Returns an (F,) mask of the features with too few values to learn from."""
    return (~np.isnan(rows.x)).sum(0) < min(FEWEST_VALUES, len(rows) / 2)


def weighty_classes(task: Task) -> Array:
    """Returns a mask (C,) of the classes that matter much to the total cost.

    Always missing such a class would cost over `WEIGHTY_SHARE` of the most that tests could save.
    """
    loss = task.terms.loss
    return task.prior * loss.misses > WEIGHTY_SHARE * loss.at_stake(task.prior)


def class_boost(misses: Array, prior: Array, rows: int, unrelated: list[int]) -> Array:
    """Returns (C,) how much more than its share each class should weigh in training.

    It grows with the square root of the class's rarity, and of the cost `misses` (C,) of missing
    it. The `unrelated` classes get the least, as more weight on their members would teach nothing.
    """
    boost = np.sqrt((misses / misses.max() + LEAST_MISS) / (prior + 1 / rows))
    boost[unrelated] = boost.min()
    return boost / (boost @ prior)


def rare_weighty_classes(task: Task) -> Array:
    """Returns a (C,) mask of the classes that have few rows, yet matter much to the total cost."""
    shares = np.bincount(task.train.y, minlength=task.classes) / len(task.train)
    return weighty_classes(task) & (shares < FEW_SHARE)


def scarce_classes(unseen: Rows, task: Task) -> Array:
    """Returns a (C,) mask of the costly classes with too few people in held-out rows `unseen`.

    A model cannot be judged on such a class.
    """
    pairs = np.unique(unseen.persons * task.classes + unseen.y)
    people = np.bincount(pairs % task.classes, minlength=task.classes)
    return (people < FEWEST_JUDGED) & weighty_classes(task)


def hole_rates(task: Task) -> Array:
    """Returns (F,) how often each feature will be unavailable in use, where it applies."""
    allowed = ~ruled_out(task.train.x, task.terms)
    rates = (np.isnan(task.train.x) & allowed).sum(0) / allowed.sum(0).clip(1)
    return np.where(task.unmeasured, 0, rates)


def in_fixed_order(rows: Rows) -> Array:
    """Returns row numbers in an order that does not depend on the one that they came in."""
    columns = columns_in_fixed_order(rows)[:SORTED_COLUMNS]
    return np.lexsort([rows.weights, *rows.x.T[columns], rows.truth])


def columns_in_fixed_order(rows: Rows) -> Array:
    """Returns feature numbers in an order that depends on neither the columns' nor the rows'.

    Columns are sorted by a hash of their ranks and the labels, so their units do not matter either.
    Each row's other cells enter the hash too, or two flags that are on equally often would tie.
    """
    labels = _hashed(rows.y.astype(np.uint64))

    def cells(column: Array) -> Array:
        own = _hashed(labels + np.unique(column, return_inverse=True)[1].astype(np.uint64))
        return _hashed(own + own.sum())

    whole_rows = sum(map(cells, rows.x.T))
    return np.argsort([_hashed(cells(own) ^ whole_rows).sum() for own in rows.x.T], stable=True)


def _hashed(numbers: Array) -> Array:
    """The mixing step of SplitMix64, for an array of uint64."""
    numbers = numbers + 0x9E3779B97F4A7C15
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> shift)) * factor
    return numbers ^ (numbers >> 31)


def with_rare_classes_repeated(rows: Rows, random: np.random.Generator) -> Rows:
    """Shuffles `rows`, and oversamples rare classes. Copies share the weight of their row."""
    sizes = np.bincount(rows.y)
    enough = min(RARE_SHARE, 0.5 / len(sizes)) * len(rows)
    copies = np.ceil(enough / sizes[rows.y]).clip(max=MOST_COPIES).astype(int)
    shared = replace(rows, weight=rows.weights / copies)
    return shared[random.permutation(np.arange(len(rows)).repeat(copies))]
