"""Choosing a point on the curve."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import cwcf
from cwcf.cli import main

pytestmark = [
    pytest.mark.brief("teacher", "trees"),
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning"),
    pytest.mark.usefixtures("shared_teachers"),
]


def cases(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=["a", "b", "c"])
    outcome = np.where(X @ [2, 1, 1] > 0.5, "ill", "<well>")
    return X.assign(amount=random.integers(20, 40, rows), outcome=outcome)


PAST, NEW = cases(300, 0), cases(200, 1)
X, Y = PAST.drop(columns="outcome"), PAST["outcome"]
OURS = LogisticRegression().fit(X, Y)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PAST.to_csv("past.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    (tmp_path / "costs.csv").write_text("true,ill,<well>,refer\nill,0,9,2\n<well>,3,0,2\n")


def fit(terms):
    method = "" if "--final-model" in terms else "--method protocol"
    command = f"fit past.csv --target outcome {terms} {method} --effort 0.03 --folds 0 -o m"
    assert main(command.split()) == 0


def test_the_table_and_the_page(files, tmp_path, capsys):
    fit("--error-cost 30")
    assert main(["tradeoff", "m", "new.csv"]) == 2
    assert "--training" in capsys.readouterr().err
    given = "m new.csv --training past.csv --compare a,b"
    assert main(f"tradeoff {given} -o curve.csv --report curve.html".split()) == 0
    printed, table = capsys.readouterr().out, pd.read_csv("curve.csv")
    assert table["point"][:2].tolist() == ["this model", "your panel"] and table["spent"][1] == 2
    assert table["spent"].iloc[2] < table["spent"].iloc[-1]
    assert (table["recall_ill_low"] <= table["recall_ill_high"]).all()
    assert table["flags"][4].lstrip("'") in printed
    page = (tmp_path / "curve.html").read_text("utf-8")
    assert "&lt;well&gt;" in page and "<well>" not in page


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        ("--error-cost costs.csv", "--error-scale 8"),
        ("--error-cost 5 --no-frozen", "--error-cost costs.csv --error-scale 8 --budget 2"),
        ("--error-cost 30 --min-recall ill=0.9", ""),
        ("--error-cost 30 --min-recall ill=0.9 --no-frozen", "--error-scale 2"),
        ("--mean-budget 1.5", ""),
        ("--budget 2", ""),
        ("--error-cost amount", "--error-scale 2"),
        (f"--min-agreement 0.9 --final-model {__name__}:OURS", ""),
    ],
)
def test_each_points_flags_give_exactly_that_point(fitted, given, files, few_points, capsys):
    fit(fitted)
    shared = ["m", "new.csv", "--training", "past.csv"]
    shared += fitted.split()[-2:] * ("--final-model" in fitted)
    assert main(["tradeoff", *shared, *given.split(), "-o", "curve.csv"]) == 0
    points = pd.read_csv("curve.csv").dropna(subset="flags")
    assert len(points) == 2
    for point in points.itertuples():
        capsys.readouterr()
        flags = shlex.split(point.flags.lstrip("'"))
        assert main(["evaluate", *shared, *flags, "--no-rivals", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert (found["spent"], found["accuracy"]) == pytest.approx((point.spent, point.accuracy))


def test_flags_with_fractions_are_read_back_under_a_decimal_comma(files, few_points, capsys):
    fit("--error-cost 1 --no-frozen")
    NEW.to_csv("new.csv", index=False, sep=";", decimal=",")
    assert main(["tradeoff", "m", "new.csv", "--decimal", ","]) == 0
    assert "--error-cost 125e-3" in capsys.readouterr().out


@pytest.mark.parametrize(
    "terms",
    [
        {"error_cost": 30, "min_recall": {"ill": 0.9}},
        {"error_cost": {"ill": {"<well>": 90}, "<well>": {"ill": 30}}},
        {"mean_budget": 1.5},
    ],
)
def test_each_points_terms_give_exactly_that_point_in_python(terms, few_points):
    estimator = cwcf.CostAwareClassifier(method="protocol", effort=0.03, **terms).fit(X, Y)
    for point in estimator.tradeoff(X, Y).to_dict("records"):
        other = estimator.with_terms(**point.get("terms", {"error_cost": point["error_cost"]}))
        assert other.acquire(X).spent.mean() == pytest.approx(point["spent"])
        assert other.score(X, Y) == pytest.approx(point["accuracy"])


def test_budgets_are_compared_at_one_stated_error_cost():
    estimator = cwcf.CostAwareClassifier(budget=1, method="protocol", effort=0.1).fit(X, Y)
    out = estimator.acquire(X)
    expected = np.mean(out.spent + 40 * (out.label != Y))
    assert cwcf.cost_scorer(estimator, X, Y, error_cost=40) == pytest.approx(-expected)
