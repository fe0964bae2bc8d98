"""The level and the power of a promise's test on weighted rows, by simulation of the test alone."""

import numpy as np
import pytest

from cwcf import InputError
from cwcf.core.rows import Rows
from cwcf.fit.holding_back import heaviest_group, hold_back
from cwcf.runtime.promise import Promise


def passing(recall, weights, missed):
    """The share of tables (t, n) that pass, with the first half of each held back."""
    promise, held = Promise([1], recall, 0.9), np.arange(weights.shape[1] // 2)
    tables = zip(weights, missed, strict=True)
    return np.mean(
        [promise.counted(lost[held], own[held], held, own.max()).passed for own, lost in tables]
    )


@pytest.mark.parametrize("rows", [120, 300])
def test_it_keeps_its_level_if_just_the_heavy_rows_are_missed(rows):
    heavy = np.random.default_rng(100).random((1000, rows)) < 0.02
    assert passing(0.98 / 1.18, np.where(heavy, 10.0, 1), heavy) <= 0.1


def test_it_keeps_its_power_with_mild_weights():
    random = np.random.default_rng(100)
    weights, luck = random.uniform(1, 6, (300, 300)), random.random((300, 300))
    assert passing(0.9, weights, luck < 0.03) > 0.9 and passing(0.9, weights, luck < 0.1) <= 0.1


@pytest.mark.parametrize("rows", [1, 22, 60, 4600])
def test_equal_weights_count_as_themselves(rows):
    for misses in {0, 1, rows // 10, rows // 2, rows - 1, rows}:
        missed, weights = np.arange(rows) < misses, np.full(rows, 0.3)
        found = Promise([1], 0.9, 0.9).counted(missed, weights, np.arange(rows), 0.3)
        assert (found.rows, found.misses) == (rows, misses)


@pytest.mark.parametrize("seed", range(4))
def test_the_heaviest_row_is_known_whether_held_back_or_not(seed):
    y, promise = np.arange(800) % 2, Promise([1], 0.9, 0.9)
    rows = Rows(np.zeros((800, 1)), y, np.r_[50.0, 4, np.ones(798)])
    train, held = hold_back(rows, [promise], [0, 1], seed)
    assert heaviest_group(promise, train, held) / held.weight.min() == pytest.approx(4)


@pytest.mark.parametrize(
    ("weight", "group"), [(np.r_[40.0, np.ones(239)], None), (None, np.arange(240).clip(60))]
)
def test_rows_too_uneven_for_the_promise_are_refused(weight, group):
    rows = Rows(np.zeros((240, 1)), 1 - np.arange(240) % 2, weight, group)
    with pytest.raises(InputError, match=r"count as only \d+\. The heaviest"):
        hold_back(rows, [Promise([1], 0.9, 0.9)], [0, 1], 0)
