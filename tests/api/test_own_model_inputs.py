"""A user's classifier gets the table that it was fitted on, by every route."""

import warnings
import zipfile
from types import SimpleNamespace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import cwcf
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.fit.training_data import TrainingData

RANDOM, ROWS = np.random.default_rng(100), 300
X = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)), columns=["pulse rate", "body mass", "Age"])
SCORE = 2 * X["pulse rate"] - X["body mass"]
Y = (SCORE > 0).to_numpy().astype(int)
TURNED = X[X.columns[::-1]]


def boosted():
    return lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)


def booster(y=Y, **settings):
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1} | settings
    return lightgbm.train(settings, lightgbm.Dataset(X, y), 5)


class LikeCatBoost:
    """Keeps its names where CatBoost does, and takes its columns by position."""

    def __init__(self, names):
        self.feature_names_, self.n_features_in_ = names, 0

    def predict(self, rows):
        return (np.asarray(rows) @ [2, -1, 0] > 0) * 1


class Wrapper:
    def __init__(self, inner):
        self.models = {"main": inner}

    def predict(self, rows):
        return (self.models["main"].predict(rows) > 0.5) * 1


def closure(inner):
    return SimpleNamespace(predict=lambda rows: inner.predict(rows))


def answers(classifier, rows, y=None):
    """What it says of `rows` when a fit asks it."""
    data = TrainingData.read(rows, y, None, None, None, "it", None, None, classifier, True)
    return data.classes[data.rows.final]


def fitted(classifier, rows):
    return cwcf.CostAwareClassifier(final_model=classifier, min_agreement=0.9, effort=0.1).fit(rows)


def saved(classifier, rows, path):
    fitted(classifier, rows).save(path := path / "m.cwcf")
    return path


def handed(model, rows):
    """The classifier's answers by way of the model, to cases that are given every test."""
    out = model.acquire(rows, audit=1)
    assert out.handed_over.all()
    return out.label


NAMED = {
    "lightgbm": lambda: boosted().fit(X, Y),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, Y),
    "catboost": lambda: LikeCatBoost(list(X.columns)),
    "pipeline": lambda: make_pipeline("passthrough", boosted()).fit(X, Y),
    "search": lambda: GridSearchCV(boosted(), {"num_leaves": [7]}, cv=2).fit(X, Y),
    "calibrated": lambda: CalibratedClassifierCV(FrozenEstimator(boosted().fit(X, Y))).fit(X, Y),
    "voting": lambda: VotingClassifier([("a", boosted()), ("b", LogisticRegression())]).fit(X, Y),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", NAMED.values(), ids=NAMED)
def test_columns_go_by_name_or_are_refused(make):
    own = make()
    assert (answers(own, TURNED.assign(other=SCORE)) == own.predict(X)).all()
    with pytest.raises(cwcf.InputError, match="'body.mass', which X lacks"):
        answers(own, X.rename(columns={"body mass": "weight"}))


@pytest.mark.filterwarnings("error")
def test_a_model_inside_a_class_of_ones_own_gets_its_order():
    for own in Wrapper(booster()), closure(boosted().fit(X, Y)):
        assert (answers(own, TURNED) == own.predict(X)).all()


def test_a_name_in_other_letters_is_given_as_the_classifier_has_it():
    own = LogisticRegression().fit(X, Y)
    assert (answers(own, TURNED.rename(columns=str.upper)) == own.predict(X)).all()


def test_columns_that_are_named_by_numbers_go_by_name():
    numbered = X.set_axis([2, 0, 1], axis=1)
    own = boosted().fit(numbered, Y)
    assert (answers(own, numbered[[0, 1, 2]]) == own.predict(numbered)).all()


def test_two_columns_that_lightgbm_spells_alike_are_refused():
    with pytest.raises(cwcf.InputError, match="two columns"):
        answers(boosted().fit(X, Y), X.assign(body_mass=SCORE))


def test_a_column_that_a_pipeline_drops_may_be_absent():
    kept = make_column_transformer(("passthrough", list(X.columns)))
    own = make_pipeline(kept, LogisticRegression()).fit(X.assign(visit=range(ROWS)), Y)
    assert (answers(own, TURNED) == own.predict(X)).all()
    with pytest.raises(cwcf.InputError, match="Age"):
        answers(own, X.drop(columns="Age"))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_positions_are_never_used_in_silence():
    array = X.to_numpy()
    for own, rows in [
        (LogisticRegression().fit(array, Y), X),
        (boosted().fit(array, Y), X),
        (LikeCatBoost(["0", "1", "2"]), X),
        (closure(boosted().fit(array, Y)), X),
        (boosted().fit(X, Y), array),
    ]:
        with pytest.warns(cwcf.CwcfWarning, match="pulse.rate, body.mass, Age"):
            assert (answers(own, rows) == own.predict(array)).all()


def test_a_booster_answers_its_likeliest_class():
    three = np.digitize(SCORE, [-1, 1])
    several = booster(three, objective="multiclass", num_class=3)
    other = xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(X, Y), 3)
    for own, y, expected in [
        (booster(), None, booster().predict(X) > 0.5),
        (booster(), Y, booster().predict(X) > 0.5),
        (several, three, several.predict(X).argmax(1)),
        (other, None, other.predict(xgboost.DMatrix(X)) > 0.5),
    ]:
        with pytest.warns(cwcf.CwcfWarning, match="probabilities"):
            assert (answers(own, TURNED, y) == expected).all()
    with pytest.raises(cwcf.InputError, match="gave probabilities.*Wrap it"):
        answers(booster(), X, np.where(Y, "ill", "well"))
    with pytest.raises(cwcf.InputError, match="gave scores.*Wrap it"):
        answers(booster(SCORE, objective="regression"), X)


def one_hot(rows, y, **options):
    encoder = make_column_transformer((OneHotEncoder(**options), ["ward"]), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression()).fit(rows, y)


def with_wards(wards, dtype=None):
    """Rows, and labels that the last of the wards sets apart."""
    which = np.arange(ROWS) % len(wards)
    rows = X.assign(ward=pd.Series([wards[at] for at in which], dtype=dtype))
    return rows, np.where(which == len(wards) - 1, 1, SCORE > 2)


@pytest.mark.parametrize(
    ("wards", "dtype"),
    [
        (["east", "west", "N/A"], None),
        (["east", "null", "?"], "category"),
        (["1", "2", "n/a"], object),
        ([" east", " West", " WEST"], None),
        ([1, "2b", 3], None),
    ],
)
def test_cells_are_given_as_they_stand(wards, dtype, tmp_path):
    rows, y = with_wards(wards, dtype)
    if 1 in wards:  # no encoder takes numbers among text
        own = SimpleNamespace(predict=lambda rows: (rows["ward"] == 3) * 1)
    else:
        own = one_hot(rows, y)
    model, expected = cwcf.Model.load(saved(own, rows, tmp_path), own), own.predict(rows)
    assert model.promises[0].rows == ROWS / 2 and (handed(model, rows) == expected).all()
    live = [model.new_case(bought=row).label for row in rows[:9].to_dict("records")]
    assert live == list(expected[:9])


@pytest.mark.parametrize("blank", [None, ""])
def test_a_blank_is_given_as_the_fit_had_it(blank):
    rows, y = with_wards(["east", "west", blank], object)
    own = one_hot(rows, y)
    estimator = cwcf.CostAwareClassifier(final_model=own, blanks="unavailable", effort=0.1)
    assert (handed(estimator.fit(rows).model_, rows) == own.predict(rows)).all()


def test_a_word_in_a_file_is_a_blank_unless_the_classifier_lists_it(tmp_path):
    rows, y = with_wards(["east", "west", "N/A"])
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    file, read, typed = (
        read_table(path, Expected([]), Reading()),
        pd.read_csv(path),
        rows.astype({"ward": "category"}),
    )
    for own, table in [
        (one_hot(rows, y), rows),
        (one_hot(read, y), read),
        (boosted().fit(typed, y), typed),
    ]:
        estimator = cwcf.CostAwareClassifier(final_model=own, blanks="unavailable", effort=0.1)
        model = estimator.fit(file).model_
        assert (handed(model, file) == own.predict(table)).all()


@pytest.mark.parametrize("wards", [[1, 2, 4], [10, 200, 3000], [0.5, 1.0, 2.5]])
def test_a_file_notices_another_classifier_of_codes(wards, tmp_path):
    rows, y = with_wards(wards)
    path = saved(own := one_hot(rows, y), rows, tmp_path)
    cwcf.load(path, own)
    with pytest.raises(cwcf.InputError, match="differently"):
        cwcf.load(path, one_hot(rows, 1 - y))


def test_saving_says_if_the_file_cannot_notice_another_classifier(tmp_path):
    by_pulse = dict(zip(X["pulse rate"], Y, strict=True))
    own = SimpleNamespace(predict=lambda rows: [by_pulse[cell] for cell in rows["pulse rate"]])
    with pytest.warns(cwcf.CwcfWarning, match="cannot tell"):
        path = saved(own, X, tmp_path)
    assert (handed(cwcf.Model.load(path, own), X) == Y).all()


def with_rare_wards():
    rows, y = with_wards(["east", "north", "west"])
    rows.loc[[5, 6, 7], "ward"] = ["Addison", "Gaucher", "Gaucher"]
    return rows.astype({"ward": "category"}), y


def loaded_without_rare_wards(own, rows, tmp_path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        path = saved(own, rows, tmp_path)
    assert not any("cannot tell" in str(each.message) for each in caught)
    text = zipfile.ZipFile(path).read("model.json")
    assert b"Addison" not in text and b"Gaucher" not in text
    return cwcf.Model.load(path, own)


def test_a_classifier_that_reads_codes_loads_and_gets_the_right_ones(tmp_path):
    rows = with_rare_wards()[0]
    own = SimpleNamespace(predict=lambda rows: rows["ward"].cat.codes % 3)
    model, expected = loaded_without_rare_wards(own, rows, tmp_path), own.predict(rows)
    assert (handed(model, rows) == expected).all()
    assert (model.next_steps(rows[4:8]).label == expected[4:8]).all()
    assert (handed(model, rows[8:].to_dict("records")) == expected[8:]).all()
    with pytest.raises(cwcf.FinalModelError, match="reads the codes of 'ward'"):
        handed(model, rows[:8].to_dict("records"))
    model.save(again := tmp_path / "again.cwcf")
    assert (handed(cwcf.Model.load(again, own), rows) == expected).all()


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_one_that_reads_names_takes_rare_categories_by_any_route(library, tmp_path):
    rows, y = with_rare_wards()
    other = xgboost.XGBClassifier(n_estimators=5, n_jobs=1, enable_categorical=True)
    own = (boosted() if library == "lightgbm" else other).fit(rows, y)
    model = loaded_without_rare_wards(own, rows, tmp_path)
    assert (handed(model, rows.to_dict("records")) == own.predict(rows)).all()


def test_bands_of_a_number_are_saved_and_may_be_typed(tmp_path):
    rows = X.assign(ward=pd.cut(SCORE, [-20, -1, 1, 20]))
    own = SimpleNamespace(predict=lambda rows: rows["ward"].cat.codes)
    model = cwcf.Model.load(saved(own, rows, tmp_path), own)
    assert (handed(model, rows) == own.predict(rows)).all()
    assert model.new_case(bought=dict(X.iloc[0]) | {"ward": "(1, 20]"}).label == 2
