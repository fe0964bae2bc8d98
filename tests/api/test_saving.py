import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import cwcf
from toys import clinic

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parent.parent / "fixtures"
X, Y = clinic(50, seed=2)


def test_format_1_always_loads_and_gives_the_same_answers():
    """These files must never be made again: they stand for what users have stored."""
    rows = pd.read_csv(FIXTURES / "format_1_rows.csv")
    expected = json.loads((FIXTURES / "format_1_answers.json").read_text("utf-8"))
    out = cwcf.load(FIXTURES / "format_1_cost_aware.cwcf").acquire(rows)
    assert (out.label.tolist(), out.order, out.spent.tolist()) == tuple(
        expected[key] for key in ("label", "order", "spent")
    )
    np.testing.assert_allclose(out.proba, expected["proba"], atol=1e-8)
    proba = cwcf.load(FIXTURES / "format_1_missing_value.cwcf").predict_proba(rows)
    np.testing.assert_allclose(proba, expected["missing_value_proba"], atol=1e-8)


def test_a_format_3_missing_value_classifier_gives_the_same_answers():
    """It is the format 1 file, saved again by the release that wrote format 3."""
    rows = pd.read_csv(FIXTURES / "format_1_rows.csv")
    first, third = (cwcf.load(FIXTURES / f"format_{own}_missing_value.cwcf") for own in (1, 3))
    np.testing.assert_allclose(third.predict_proba(rows), first.predict_proba(rows), atol=1e-8)


def test_a_wide_format_1_model_gives_the_same_answers():
    expected = json.loads((FIXTURES / "format_1_wide_answers.json").read_text())
    model = cwcf.Model.load(FIXTURES / "format_1_wide.cwcf")
    out = model.acquire(pd.read_csv(FIXTURES / "format_1_wide_rows.csv"))
    assert (out.label.tolist(), out.order) == (expected["label"], expected["order"])
    np.testing.assert_allclose(out.proba, expected["proba"], atol=1e-6)


@pytest.mark.parametrize("method", ["panel", "protocol", "lookahead"])
def test_format_2_always_loads_and_gives_the_same_answers(method):
    """These files must never be made again either."""
    expected = json.loads((FIXTURES / "format_2_answers.json").read_text("utf-8"))[method]
    model = cwcf.Model.load(FIXTURES / f"format_2_{method}.cwcf")
    out = model.acquire(rows := pd.read_csv(FIXTURES / "format_2_rows.csv"))
    np.testing.assert_allclose(out.proba, expected.pop("proba"), atol=1e-6)
    assert {key: list(getattr(out, key)) for key in expected} == expected
    if method == "protocol":  # the one that is not frozen
        with pytest.warns(cwcf.CwcfWarning, match="no longer holds"):
            assert 0 < model.with_terms(budget=10).acquire(rows).spent.max() <= 10


class Checker:
    def predict(self, X):
        return np.where(X["check"] > 0.5, "fraud", "fine")


@pytest.mark.parametrize("name", ["cascade", "stakes", "promised_stakes", "own_model", "unfrozen"])
def test_format_3_always_loads_and_gives_the_same_answers(name, tmp_path):
    """Nor may these. Their fingerprints must stay, or their saved cases would not open."""
    expected = json.loads((FIXTURES / "format_3_answers.json").read_text("utf-8"))[name]
    final, rows = Checker() if name == "own_model" else None, pd.read_csv(FIXTURES / "format_3.csv")
    model = cwcf.Model.load(FIXTURES / f"format_3_{name}.cwcf", final)
    model.save(tmp_path / "again.cwcf")
    for own in (model, cwcf.Model.load(tmp_path / "again.cwcf", final)):
        out = own.acquire(rows)
        np.testing.assert_allclose(out.proba, expected["proba"], atol=1e-6)
        assert (out.label.tolist(), out.spent.tolist()) == (expected["label"], expected["spent"])
        assert own.open_case(expected["case"]).label == expected["label"][0]
    if name in ("promised_stakes", "unfrozen"):
        assert 0 < model.with_terms(budget=10).acquire(rows).spent.max() <= 10
        assert 0 < model.with_terms(mean_budget=6).acquire(rows).spent.mean() < 9


def test_a_format_3_cascade_with_a_prerequisite_keeps_its_fingerprint():
    """Its answer for those who cannot have the test has changed, but its cases must still open."""
    assert cwcf.Model.load(FIXTURES / "format_3_prerequisite.cwcf").fingerprint == "0e8acd1abd59"


@pytest.mark.parametrize("name", ["cost_aware", "missing_value"])
def test_format_1_is_saved_again_in_the_current_format_with_nothing_lost(tmp_path, name):
    rows, old = pd.read_csv(FIXTURES / "format_1_rows.csv"), FIXTURES / f"format_1_{name}.cwcf"
    cwcf.load(old).save(new := tmp_path / "new.cwcf", frozen=False)
    assert json.loads(zipfile.ZipFile(new).read("model.json"))["format"] == 4
    assert np.array_equal(cwcf.load(new).predict_proba(rows), cwcf.load(old).predict_proba(rows))
    assert repr(cwcf.load(new)) == repr(cwcf.load(old))


@pytest.mark.parametrize("labels", [Y, Y == "ill", (Y == "ill") * 5, (Y == "ill") * 1.0])
def test_labels_keep_their_type(tmp_path, labels):
    model = cwcf.MissingValueClassifier(effort=0.05).fit(X, labels)
    model.save(tmp_path / "model.cwcf")
    loaded = cwcf.load(tmp_path / "model.cwcf")
    assert loaded.classes_.dtype == model.classes_.dtype
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_loaded_model_keeps_its_terms_for_a_refit(clinic_model, tmp_path):
    costs = {"ill": {"well": 900}, "well": {"ill": 100}}
    clinic_model.with_terms(error_cost=costs, budget=9).save(tmp_path / "model.cwcf")
    refit = clone(cwcf.load(tmp_path / "model.cwcf")).set_params(effort=0.01).fit(X, Y)
    assert refit.error_cost_.loc["ill", "well"] == 900
    assert refit.new_case(bought={"iron": 1, "sugar": 1, "pain": "low"}).spent == 10


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("model.json", lambda old: old.replace(b'"format": 4', b'"format": 5'), "later cwcf"),
        ("model.json", lambda old: old.replace(b'"part": "', b'"part": "os.'), "damaged"),
        ("model.json", lambda old: b"[]", "damaged"),
        ("sample.npy", lambda old: as_npy(np.array([print], object)), "damaged"),
        ("acting_loss/amounts.npy", lambda old: as_npy(np.ones(3)), "damaged"),
        ("sample.npy", lambda old: as_npy(np.ones((2, 2))), "damaged"),
        ("sample.npy", lambda old: old[:-8], "damaged"),
    ],
)
def test_a_changed_file_is_refused(clinic_model, tmp_path, member, change, message):
    clinic_model.save(tmp_path / "good.cwcf", frozen=False)
    with (
        zipfile.ZipFile(tmp_path / "good.cwcf") as good,
        zipfile.ZipFile(tmp_path / "bad.cwcf", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == member else good.read(name))
    with pytest.raises(cwcf.InputError, match=message):
        cwcf.load(tmp_path / "bad.cwcf")


def test_a_cut_or_flipped_file_is_refused(clinic_model, tmp_path):
    clinic_model.save(path := tmp_path / "model.cwcf", frozen=False)
    whole = path.read_bytes()
    for content in (b"", whole[:-100], whole[:50_000] + bytes(8) + whole[50_008:]):
        path.write_bytes(content)
        with pytest.raises(cwcf.InputError, match="damaged"):
            cwcf.load(path)


def test_a_full_disk_leaves_the_old_file(clinic_model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.cwcf").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        clinic_model.save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_frozen_file_answers_alike_and_holds_no_rows(each_model, tmp_path):
    each_model.save(path := tmp_path / "model.cwcf", frozen=True)
    frozen = cwcf.load(path)
    assert np.array_equal(frozen.predict_proba(X), each_model.predict_proba(X))
    names = " ".join(zipfile.ZipFile(path).namelist())
    assert not any(part in names for part in ("sample", "population", "holdout"))
    with pytest.raises(cwcf.InputError, match="frozen"):
        frozen.with_terms(budget=3)


def test_max_leaves_is_remembered(tmp_path):
    estimator = cwcf.CostAwareClassifier(method="protocol", max_leaves=2, effort=0.1).fit(X, Y)
    estimator.save(tmp_path / "model.cwcf", frozen=False)
    loaded = cwcf.load(tmp_path / "model.cwcf")
    assert loaded.max_leaves == loaded.with_terms(error_cost=1e4).candidates_["size"].item() == 2
