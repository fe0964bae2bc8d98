"""Choosing a point on the curve."""

import json

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.cli import main

pytestmark = pytest.mark.slow


def cases(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=["a", "b", "c"])
    return X.assign(outcome=np.where(X @ [2, 1, 1] > 0.5, "ill", "<well>"))


@pytest.mark.parametrize("cost", ["60", "costs.csv"])
def test_each_points_flags_give_that_point(cost, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cases(500, 0).to_csv("past.csv", index=False)
    cases(400, 1).to_csv("new.csv", index=False)
    (tmp_path / "costs.csv").write_text("true,ill,<well>\nill,0,90\n<well>,30,0\n")
    fit = f"fit past.csv --target outcome --error-cost {cost} --method protocol --effort 0.1"
    assert main(f"{fit} --folds 0 -o m.cwcf".split()) == 0
    assert main(["tradeoff", "m.cwcf", "new.csv"]) == 2
    assert "--training" in capsys.readouterr().err
    given = "m.cwcf new.csv --training past.csv"
    assert main(f"tradeoff {given} --compare a,b -o curve.csv --report curve.html".split()) == 0
    printed, table = capsys.readouterr().out, pd.read_csv("curve.csv")
    assert table["point"][:2].tolist() == ["this model", "your panel"] and table["spent"][1] == 2
    assert table["spent"].iloc[2] < table["spent"].iloc[-1]
    assert (table["recall_ill_low"] <= table["recall_ill_high"]).all()
    page = (tmp_path / "curve.html").read_text("utf-8")
    assert "&lt;well&gt;" in page and "<well>" not in page
    point = table.iloc[4]
    flags = point["flags"].lstrip("'")
    assert flags in printed
    assert main(f"evaluate {given} {flags} --no-rivals --json".split()) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["spent"] == pytest.approx(point["spent"], rel=0.1)
    assert found["accuracy"] == pytest.approx(point["accuracy"], abs=0.03)


def test_budgets_are_compared_at_one_stated_error_cost():
    X = cases(300, 0)
    y = X.pop("outcome")
    estimator = cwcf.CostAwareClassifier(budget=1, method="protocol", effort=0.1).fit(X, y)
    out = estimator.acquire(X)
    expected = np.mean(out.spent + 40 * (out.label != y))
    assert cwcf.cost_scorer(estimator, X, y, error_cost=40) == pytest.approx(-expected)
