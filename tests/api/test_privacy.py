"""No row's value and no rare name leaves in a file that is made by default."""

import base64
import io
import json
import re
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest

import cwcf
from cwcf.cli import main
from cwcf.core.categories import safe_to_name
from cwcf.core.rounding import round_quantiles, round_range
from cwcf.files.tables.schema import OTHER
from service import serving

pytestmark = [
    pytest.mark.brief("teacher"),
    pytest.mark.slow,
    pytest.mark.usefixtures("shared_teachers"),
]

FIXTURES = Path(__file__).parent.parent / "fixtures"
PRICES = {"marker": 2, "weight": 1, "ward": 1, "surname": 400, "street": 1}
NAMES = re.compile(r"Surname\d|Street\d|Hospice")
NUMBER = re.compile(r"\d+\.\d+")


@cache
def planted(rows=600):
    """Every number is one row's own. Streets and the hospice have few rows; surnames are dear."""
    random = np.random.default_rng(0)
    ward = random.choice(["east", "west"], rows).astype(object)
    X = pd.DataFrame(
        {
            "marker": random.normal(50, 10, rows),
            "weight": random.lognormal(4, 0.5, rows),
            "ward": np.where(np.arange(rows) < 2, "Hospice", ward),
            "surname": [f"Surname{row % 30}" for row in range(rows)],
            "street": [f"Street{row // 3}" for row in range(rows)],
        }
    )
    X.loc[5, "weight"] = 987654.321
    ill = X["marker"] + 12 * (ward == "east") + random.normal(0, 2, rows) > 56
    return X, np.where(ill, "ill", "well")


def contents(path):
    """A file's text and its numbers, whatever it is packed in."""
    numbers = []
    if path.suffix == ".cwcf":
        archive = zipfile.ZipFile(path)
        text = archive.read("model.json").decode()
        arrays = (name for name in archive.namelist() if name.endswith(".npy"))
        numbers = [np.load(io.BytesIO(archive.read(name))).ravel() for name in arrays]
        numbers = [array for array in numbers if array.dtype == float]  # not the weights
    elif path.suffix == ".pdf":
        text = " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)
        )
    else:
        text = path.read_text("utf-8")
        pictures = re.findall(r"base64,([\w+/=]+)", text)
        labels = (re.findall(rb"<!--(.*?)-->", base64.b64decode(svg)) for svg in pictures)
        text += " ".join(label.decode() for own in labels for label in own)
    return text, np.concatenate([*numbers, np.array(NUMBER.findall(text), float)])


def leaks(path, X, digits=6):
    """The planted names, and the planted values to so many digits, that the file holds."""
    text, numbers = contents(path)
    held = {f"{number:.{digits}g}" for number in numbers.tolist()}
    values = {f"{value:.{digits}g}" for value in X[["marker", "weight"]].to_numpy().ravel()}
    values = {value for value in values if len(value) > digits}  # a short one may be met by chance
    return set(NAMES.findall(text)) | (held & values if path.suffix != ".svg" else set())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = planted()
    X.assign(outcome=y).to_csv("past.csv", index=False)
    pd.Series(PRICES, name="price").rename_axis("feature").to_csv("prices.csv")
    return tmp_path


def cwcf_fit(flags):
    terms = "--target outcome --prices prices.csv --error-cost 200 --effort 0.1 -o m.cwcf"
    assert main(f"fit past.csv {terms} {flags}".split()) == 0


@pytest.mark.parametrize(
    "method", ["panel", "protocol", "running_score", "mixture", "cascade", "lookahead"]
)
def test_no_artefact_holds_a_planted_value_or_name(folder, method):
    X, y = planted()
    cwcf_fit(f"--method {method} --folds 2 --no-rivals --report fit.html")
    wild = X.assign(outcome=y, marker=X["marker"].where(X.index != 9, 123456.789))
    wild.to_csv("new.csv", index=False)
    assert main("evaluate m.cwcf new.csv --no-rivals --report evaluate.html".split()) == 0  # noqa: SIM905
    assert "far outside" in Path("evaluate.html").read_text("utf-8")
    cwcf_fit(f"--method {method} --folds 0 --no-frozen")  # what is made from it is as safe
    Path("m.cwcf").rename("unfrozen")
    with pytest.warns(cwcf.CwcfWarning, match="as private as its data"):
        cwcf.load("unfrozen").save("private.cwcf", frozen=False)
    assert len(leaks(Path("private.cwcf"), X)) > 100
    cwcf.load("unfrozen").save("m.cwcf")
    for ending in ("svg", "pdf", "html", "json") * (method in ("panel", "protocol")):
        assert main(["export", "unfrozen", "-o", f"export.{ending}"]) == 0
    with serving(folder / "unfrozen") as service:
        Path("served.json").write_text(json.dumps(service.call("/api/model")[1]))
    made = set(folder.glob("*.*")) - set(folder.glob("*.csv")) - {folder / "private.cwcf"}
    assert len(made) >= 4
    assert {path.name: leaks(path, pd.concat([X, wild])) for path in made} == {
        path.name: set() for path in made
    }


def test_nor_does_a_model_of_a_large_table_or_for_missing_values(tmp_path):
    X, y = planted(21_000)
    X = X.drop(columns="street")
    cwcf.CostAwareClassifier([2, 1, 1, 400], 200, method="protocol").fit(X, y).save(
        tmp_path / "a.cwcf"
    )
    assert not leaks(tmp_path / "a.cwcf", X, 8)  # so many values fill all six digits
    X, y = planted()
    cwcf.MissingValueClassifier(effort=0.05).fit(X.drop(columns="surname"), y).save(
        tmp_path / "b.cwcf"
    )
    assert not leaks(tmp_path / "b.cwcf", X)


def test_real_cases_are_shown_when_asked_for(folder):
    cwcf_fit("--method protocol --folds 2 --no-rivals --report page.html --real-cases")
    assert "marker = " in Path("page.html").read_text("utf-8")


def test_a_model_of_an_earlier_release_loses_its_quantiles_when_it_is_frozen(tmp_path):
    old, rows = (
        cwcf.Model.load(FIXTURES / "format_1_wide.cwcf"),
        pd.read_csv(FIXTURES / "format_2_rows.csv"),
    )
    with pytest.raises(cwcf.InputError, match="frozen=False"):
        old.save(tmp_path / "wide.cwcf")
    old = cwcf.Model.load(FIXTURES / "format_2_lookahead.cwcf")
    with pytest.warns(cwcf.CwcfWarning, match="earlier release"):
        old.save(tmp_path / "new.cwcf")
    new = cwcf.Model.load(tmp_path / "new.cwcf")
    before, after = (set(model.acting_policy.scaler.knots[-1]) for model in (old, new))
    assert len(before & after) < len(before) / 3
    assert np.array_equal(old.acquire(rows).label, new.acquire(rows).label)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    estimator = cwcf.CostAwareClassifier(PRICES, 200, method="protocol", effort=0.2).fit(*planted())
    estimator.save(path := tmp_path_factory.mktemp("frozen") / "m.cwcf")
    return estimator, cwcf.load(path)


@pytest.mark.filterwarnings("error")
def test_a_frozen_model_answers_rare_and_withheld_categories_alike(fitted):
    X = planted()[0].drop(5)
    before, after = (estimator.acquire(X) for estimator in fitted)
    assert before.order == after.order and np.array_equal(before.proba, after.proba)
    case = fitted[1].new_case(bought={"surname": "Surname3"})
    with pytest.warns(cwcf.CwcfWarning, match="'Hospice', which counts as .any other"):
        case.tell("ward", "Hospice")
    assert case.spent == 401


def test_a_frozen_model_takes_new_terms_with_its_rows(fitted):
    (X, y), (in_memory, frozen) = planted(), fitted
    with pytest.raises(cwcf.InputError, match="--training.*--no-frozen"):
        frozen.with_terms(budget=2)
    expected = in_memory.with_terms(budget=2)
    refit = frozen.with_terms(budget=2, training=(X, y)).acquire(X)
    assert refit.order == expected.acquire(X).order and (refit.label == expected.predict(X)).all()
    assert frozen.tradeoff(X, y, training=(X, y)).equals(in_memory.tradeoff(X, y))


def test_new_terms_bring_back_a_category_that_the_file_withheld(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"blood": random.choice(list("ABO"), 300), "noise": random.random(300)})
    y = X["blood"] == "B"
    cwcf.CostAwareClassifier([500, 1], 100, method="protocol", effort=0.1).fit(X, y).save(
        tmp_path / "m"
    )
    cheap = cwcf.load(tmp_path / "m").with_terms(prices=1, training=(X, y))
    assert cheap.score(X, y) == 1


def test_every_command_takes_new_terms_with_the_training_table(folder, capsys, monkeypatch):
    cwcf_fit("--method protocol --folds 0")
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 9))
    for command in [
        "predict m.cwcf past.csv",
        "next m.cwcf past.csv",
        "ask m.cwcf",
        "export m.cwcf -o m.json",
        "evaluate m.cwcf past.csv --no-rivals",
    ]:
        assert main(f"{command} --budget 2".split()) == 2
        assert "--training" in capsys.readouterr().err
        assert main(f"{command} --budget 2 --training past.csv".split()) == 0
    assert json.loads(Path("m.json").read_text())["terms"]["budget"] == 2


def test_rare_categories_keep_their_names_only_where_they_settle_the_class():
    codes = np.arange(300.0) // 3
    assert safe_to_name(codes, np.arange(300) // 3 % 7, 100).all()
    assert not safe_to_name(codes, np.random.default_rng(0).integers(7, size=300), 100).any()


@pytest.mark.parametrize(
    ("values", "ends"),
    [
        ([*range(20, 60), 97], (15, 100)),
        ([0] * 5 + [3, 4] + [10] * 5, (0, 10)),
        ([-3.3, *np.linspace(-1, 1, 50), 987654.321], (-5, 1e6)),
    ],
)
def test_a_range_ends_on_a_grid_that_hides_its_last_rows(values, ends):
    assert round_range(np.array(values, float)) == ends


def test_round_quantiles_are_no_rows_values():
    values = np.sort(np.random.default_rng(0).normal(size=200))
    quantiles = round_quantiles(values, 254)
    assert len(quantiles) == 49 and (np.diff(quantiles) > 0).all()
    assert not np.isin(quantiles, values).any()


@pytest.mark.parametrize(
    "method", ["protocol", "mixture", "cascade", "lookahead", "missing values"]
)
def test_a_value_that_one_person_has_at_every_visit_is_not_saved(tmp_path, method):
    X, y = planted(100)
    X = X[["marker", "weight"]]
    person = np.arange(100).repeat(8)
    estimator = cwcf.MissingValueClassifier(effort=0.05)
    if method != "missing values":
        estimator = cwcf.CostAwareClassifier(1, 200, method=method, effort=0.05)
    estimator.fit(X.iloc[person], y[person]).save(tmp_path / "m.cwcf")
    assert not leaks(tmp_path / "m.cwcf", X)


@pytest.mark.parametrize("groups", [4, 20])
def test_a_category_of_one_among_few_people_is_not_named(groups):
    person = np.arange(groups).repeat(12)
    job = np.where(person == 0, "Astronaut", np.resize(["Baker", "Nurse"], len(person)))
    X = pd.DataFrame({"job": job, "noise": np.random.default_rng(0).random(len(job))})
    estimator = cwcf.CostAwareClassifier(1, 100, method="panel", effort=0.05)
    model = estimator.fit(X, job == "Baker", groups=person).model_
    assert set(model.schema.levels[0]) - {OTHER} == {"Baker", "Nurse"}


def test_a_frozen_models_rivals_may_use_a_category_that_it_withholds(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"blood": random.choice(list("ABO"), 400), "noise": random.random(400)})
    y = X["blood"] == "B"
    estimator = cwcf.CostAwareClassifier([500, 1], 100, method="protocol", effort=0.05)
    estimator.fit(X[:200], y[:200]).save(tmp_path / "m")
    frozen, past = cwcf.Model.load(tmp_path / "m"), (X[:200], y[:200])
    assert frozen.schema.levels[0] == [OTHER]
    for evidence in [
        cwcf.evaluate(frozen, X[200:], y[200:], ["blood"], past),
        cwcf.evaluate(frozen, X[200:], y[200:], ["blood"]),
        cwcf.cross_validate(frozen, *past, ["blood"], folds=2),
    ]:
        assert evidence.to_dict()["rivals"]["your panel"]["accuracy"] == 1


def test_a_refit_to_another_table_says_so(fitted):
    X, y = planted()
    with pytest.warns(cwcf.CwcfWarning, match="fitted to 600 rows, and is now fitted again to 50"):
        fitted[1].with_terms(budget=2, training=(X[:50], y[:50]))
    with pytest.raises(cwcf.InputError, match="Only one class"):
        fitted[1].with_terms(budget=2, training=(X[y == "ill"], y[y == "ill"]))
