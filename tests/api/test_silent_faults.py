"""Input that must not be lost or misread in silence."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils import get_tags

import cwcf
from cwcf.cli import main
from toys import clinic

pytestmark = [pytest.mark.brief("teacher"), pytest.mark.slow]

X, Y = clinic(120)
FIT = "fit past.csv --target outcome --method protocol --effort 0.05 --folds 0 -o m.cwcf"


def quick(**terms):
    return cwcf.CostAwareClassifier(**{"method": "protocol", "effort": 0.05} | terms)


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(outcome=Y).to_csv("past.csv", index=False)
    return tmp_path


def test_a_reader_that_leaves_early_loses_no_file(folder):
    command = f"{FIT} --report page.html --no-rivals".replace("--folds 0", "--folds 2").split()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-m", "cwcf", *command], **pipes) as process:
        process.stdout.close()
    assert process.returncode == 0 and (folder / "page.html").exists()
    assert cwcf.Model.load("m.cwcf").unseen_recall


@pytest.mark.parametrize(
    "flag",
    ["--error-cost 100,1000", "--error-cost 1000,100", "--error-cost 100,25", "--budget 5,10"],
)
def test_two_numbers_are_not_read_as_one(folder, capsys, flag):
    assert main(f"{FIT} {flag}".split()) == 2
    assert "takes one number" in capsys.readouterr().err


@pytest.mark.parametrize("flags", ["--target pain", "--budget 1 --budget 2", "-o other.cwcf"])
def test_a_flag_is_not_taken_twice(folder, capsys, flags):
    with pytest.raises(SystemExit):
        main(f"{FIT} {flags}".split())
    assert "is given twice" in capsys.readouterr().err


def test_next_passes_over_a_column_that_it_does_not_need(folder, capsys, model):
    model.save("m.cwcf")
    (folder / "open.csv").write_text("age,ward\n50,east\n")
    assert main(["next", "m.cwcf", "open.csv"]) == 0
    due = model.new_case({"age": 50}).ask()
    (folder / "open.csv").write_text(f"age,{due}{due[-1]}\n50,1\n")
    assert main(["next", "m.cwcf", "open.csv"]) == 2
    assert f"Did you mean '{due}'" in capsys.readouterr().err


def test_an_index_in_another_order_is_refused(model):
    shuffled = Y.sample(frac=1, random_state=0)
    for call in [
        lambda: quick().fit(X, shuffled),
        lambda: quick().fit(X, Y, sample_weight=(shuffled == "ill") + 1),
        lambda: quick().fit(X, Y, validation=(X, shuffled)),
        lambda: model.score(X, shuffled),
        lambda: cwcf.cost_scorer(model, X, shuffled),
        lambda: cwcf.evaluate(model, X, shuffled),
    ]:
        with pytest.raises(cwcf.InputError, match="same index in another order"):
            call()
    assert model.score(X, Y.set_axis(Y.index + 1000)) == model.score(X, Y)


@pytest.mark.parametrize("method", ["panel", "protocol", "mixture", "lookahead"])
def test_the_largest_numbers_are_numbers_like_any(method, tmp_path):
    wild = X.assign(
        age=np.r_[1.7e308, -1.7e308, X["age"][2:]], größe=np.where(Y == "ill", 1.7e308, -1.7e308)
    )
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        model = quick(method=method).fit(wild, Y, sample_weight=np.full(len(Y), 1e307))
        model.save(tmp_path / "m.cwcf")
        assert cwcf.load(tmp_path / "m.cwcf").score(wild, Y, np.full(len(Y), 1e307)) > 0.9


def test_the_scorer_takes_weights_and_a_frozen_estimator(model):
    ill = (Y == "ill").to_numpy()
    expected = cwcf.cost_scorer(model, X[ill], Y[ill])
    assert cwcf.cost_scorer(FrozenEstimator(model), X, Y, ill * 3.0) == pytest.approx(expected)


def test_whole_number_classes_with_an_answer_that_is_no_class():
    y = (Y == "ill") * 1
    costs = pd.DataFrame([[0, 100, 5], [100, 0, 5]], columns=[0, 1, "refer"])
    model = quick(prices=20, error_cost=costs).fit(X, y)
    with pytest.raises(cwcf.InputError, match="acquire"):
        model.predict(X)
    assert set(model.acquire(X).label) == {"refer"} and model.score(X, y) == 0
    numbered = quick(prices=20, error_cost=costs.rename(columns={"refer": -1})).fit(X, y)
    assert accuracy_score(y, numbered.predict(X)) == 0


@pytest.mark.parametrize("estimator", [quick(), cwcf.MissingValueClassifier()])
def test_the_tags_say_that_text_and_categories_are_taken(estimator):
    tags = get_tags(estimator).input_tags
    assert tags.string and tags.categorical
