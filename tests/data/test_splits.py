import numpy as np
import pytest

from cwcf.core.rows import Rows
from cwcf.data import missingness, partition
from cwcf.data.catalogue import synthetic
from cwcf.data.rows import Dataset
from cwcf.data.split import PARTS, Split, normalisation
from cwcf.research.studies.holes import with_holes


def test_a_split_is_stratified_whole_and_new_for_each_seed():
    y = np.repeat([0, 1, 2], [700, 299, 1])
    parts = partition.draw(y, 0, None, 0, None)
    assert sorted(np.concatenate(parts)) == list(range(1000))
    counts = np.array([np.bincount(y[part], minlength=3) for part in parts])
    assert np.abs(counts - [[420, 179, 1], [140, 60, 0], [140, 60, 0]]).max() <= 1
    assert counts[0, 2] == 1
    assert set(parts[2]) != set(partition.draw(y, 1, None, 0, None)[2])


def test_the_posters_split_keeps_the_publishers_test_set():
    train, valid, test = partition.draw(np.arange(100) % 2, 0, (50, 20, 10), 10, None)
    assert (len(set(train) | set(valid)), sorted(test)) == (70, list(range(90, 100)))
    assert max(*train, *valid) < 90


def test_scaling_comes_from_training_rows_and_clips_the_others():
    dataset = Dataset(np.array([[10.0], [20], [-5], [15], [99]]), np.zeros(5, int), ["a"], ["c"])
    parts = {"train": np.array([0, 1]), "valid": np.array([2]), "test": np.array([3, 4])}
    split = Split.of(dataset, normalisation(dataset, parts))
    assert [*split.valid.x[:, 0], *split.test.x[:, 0]] == [0, 0.5, 1]


def test_a_sample_keeps_rare_rows_and_the_prior():
    y = (np.arange(10_000) < 50).astype(int)
    sample = Rows(np.zeros((10_000, 1)), y).at_most(500, 2)
    assert sample.y.sum() == 50
    assert sample.prior(2)[1] == pytest.approx(0.005, rel=0.01)


def test_masks_follow_their_mechanisms():
    x = np.random.default_rng(0).random((6000, 6))
    masks = missingness.draw(x, x, x, 0, 100)
    for count in range(6):
        assert masks[str(count)].sum(1).tolist() == [count] * 100
    for kind in ("static", "valid", "random", "mar", "mnar"):
        assert np.bincount(masks[kind].sum(1)) == pytest.approx([1000] * 6, rel=0.1)
    assert x[masks["random"]].mean() == pytest.approx(0.5, abs=0.01)
    assert x[masks["mnar"]].mean() > 0.6
    (driver,) = np.flatnonzero(~masks["mar"].any(0))
    assert np.corrcoef(x[:, driver], masks["mar"].sum(1))[0, 1] > 0.9


def test_the_holes_study_empties_training_rows_by_its_share_and_leaves_test_rows_whole():
    dataset = synthetic.read("synthetic", [])
    parts = dict(zip(PARTS, partition.draw(dataset.y, 0, None, 0, None), strict=True))
    split = Split.of(dataset, normalisation(dataset, parts))
    few, many = (with_holes(split, share, seed=0) for share in (0.25, 0.75))
    shares = [np.isnan(rows.x).mean() for rows in (few.train, few.valid, many.train, many.test)]
    assert shares == pytest.approx([0.25, 0.25, 0.75, 0], abs=0.015) and shares[-1] == 0
    assert np.isnan(many.train.x[np.isnan(few.train.x)]).all()
