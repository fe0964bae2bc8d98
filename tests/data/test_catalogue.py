import importlib
import io
import pickle
import runpy
import tarfile

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from cwcf.data.catalogue import cifar, cube, heart_elsewhere, miniboone, synthetic
from cwcf.data.download import Downloader, OutOfReach
from cwcf.data.rows import Dataset
from cwcf.data.source import sources
from harness import ROOT

pytestmark = pytest.mark.slow


def read(name):
    try:
        files = Downloader().locate(name)
    except OutOfReach:
        pytest.skip(f"{name} is in no mirror")
    return importlib.import_module(sources()[name].module).read(name, files)


@pytest.mark.parametrize(
    "name",
    [
        "cube",
        "cube_nm",
        "synthetic",
        "wine",
        "pendigits",
        "beans",
        "yeast",
        "heart",
        "thyroid",
        "forest2",
        "mnist",
    ],
)
def test_real_files_have_their_published_shape(name):
    dataset = read(name)
    assert (*dataset.x.shape, len(np.unique(dataset.y))) == sources()[name].shape
    assert (len(dataset.features), len(dataset.classes)) == sources()[name].shape[1:]


def test_a_cholesterol_of_zero_is_missing_but_a_flag_of_zero_is_not(tmp_path):
    (file := tmp_path / "va.data").write_text(
        "60,0,4,0,0,0,1,110,0,0,?,?,?,2\n50,1,2,130,240,1,0,150,1,1.5,2,0,3,0\n"
    )
    x = heart_elsewhere.read("heart_long_beach", [file]).x
    assert np.isnan(x[0]).nonzero()[0].tolist() == [3, 4, 10, 11, 12]
    assert x[1, 3:5].tolist() == [130, 240]


def test_heart_has_turneys_prices(tmp_path):
    read("heart").save(tmp_path / "heart.npz")
    heart = Dataset.load(tmp_path / "heart.npz")
    assert heart.terms.bill(np.isin(heart.features, ["thalach", "thal"])) == pytest.approx(
        102.9 + 1
    )
    assert heart.terms.full_price == pytest.approx(323.97)
    assert (np.isnan(heart.x).sum(), heart.y.sum(), heart.categories.sum()) == (6, 139, 10)


def test_thyroid_has_turneys_prices_and_one_fee_for_its_blood_tests():
    thyroid = read("thyroid")
    assert thyroid.features[-4:] == ["TSH", "T3", "TT4", "T4U"]
    alone = [thyroid.terms.bill(np.isin(thyroid.features, name)) for name in ("age", "TSH", "T3")]
    assert alone == pytest.approx([1, 22.78, 11.41])
    assert thyroid.terms.bill(np.isin(thyroid.features, ["TSH", "T3"])) == pytest.approx(
        22.78 + 9.31
    )
    assert np.bincount(thyroid.y).tolist() == [166, 368, 6666]


def test_miniboone_drops_empty_and_wild_events(tmp_path):
    x = np.arange(6)[:, None] + np.zeros(50)
    x[1], x[4, 19] = -999, 1.6e7
    lines = ["  ".join(f"{value:.6E}" for value in row) for row in x]
    (path := tmp_path / "MiniBooNE_PID.txt").write_text(" 3 3\n  " + "\n  ".join(lines) + "\n")
    dataset = miniboone.read("miniboone", [path])
    assert dataset.x[:, 0].tolist() == [0, 2, 3, 5]
    assert [dataset.classes[each] for each in dataset.y] == ["signal"] * 2 + ["background"] * 2


def test_cifar_becomes_grey_and_small(tmp_path):
    images = np.zeros((2, 3, 32, 32), np.uint8)
    images[0, 0, :16], images[1] = 200, 50  # a red upper half; an even grey
    with tarfile.open(path := tmp_path / "cifar.tar.gz", "w:gz") as archive:
        for batch in cifar.BATCHES:
            content = pickle.dumps({"data": images.reshape(2, -1), "labels": [4, 5]}, 2)
            member = tarfile.TarInfo(f"cifar-10-batches-py/{batch}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    dataset = cifar.read("cifar2", [path])
    assert dataset.x[0] == pytest.approx([0.299 * 200] * 200 + [0] * 200, abs=1e-3)
    assert dataset.x[1] == pytest.approx([50] * 400, abs=1e-3)
    assert (dataset.y.tolist(), dataset.test_rows) == ([0, 1] * 6, 2)


def test_the_best_policy_on_synthetic_by_quadrature():
    axis = np.arange(-20, 80, 0.1)
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij"), -1)
    pairs = zip(synthetic.MEANS, synthetic.COVARIANCES, strict=True)
    mass = np.array([multivariate_normal(*pair).pdf(grid) for pair in pairs]) * 0.01 / 2
    stop, go_on = 200 * mass.sum(2).min(0), 200 * mass.min(0).sum(1) + 3 * mass.sum((0, 2))
    assert axis[go_on < stop][[0, -1]] == pytest.approx(synthetic.OVERLAP, abs=0.2)
    assert 100 - 3 - np.minimum(stop, go_on).sum() == pytest.approx(
        synthetic.SOURCES["synthetic"].best_return[0], abs=0.01
    )


def test_cube_holds_a_classs_bits_from_its_own_place_on():
    dataset = read("cube")
    rows = dataset.x[dataset.y == 6]  # 011, from the least significant bit
    assert rows.mean(0) == pytest.approx([0.5] * 6 + [0, 1, 1] + [0.5] * 11, abs=0.03)
    assert rows.std(0) == pytest.approx([0.3] * 6 + [0.1] * 3 + [0.3] * 11, abs=0.02)


def test_cube_nms_context_says_where_the_class_is_coded_and_nothing_of_it():
    dataset = read("cube_nm")
    context, blocks = dataset.x[:, 0], dataset.x[:, 1:].reshape(-1, 5, 10)
    expected = np.full((5, 10), 0.5)
    expected[3, 1:4] = [1, 0, 0]
    assert blocks[(context == 3) & (dataset.y == 1)].mean(0) == pytest.approx(expected, abs=0.06)
    assert np.bincount(dataset.y[context == 3]) / (context == 3).sum() == pytest.approx(
        1 / 8, abs=0.02
    )
    assert dataset.categories.tolist() == [5] + [0] * 50


def test_coarser_bounds_on_cubes_best_return_enclose_the_stated_ones():
    best_return = runpy.run_path(str(ROOT / "benchmarks" / "cube_optimum.py"))["best_return"]
    low, high = cube.SOURCES["cube"].best_return
    assert (
        low - 1.5
        < best_return(2, spread=False)
        < low
        < high
        < best_return(2, spread=True)
        < high + 1.5
    )
    assert cube.SOURCES["cube_nm"].best_return == pytest.approx((low - 3, high - 3))
