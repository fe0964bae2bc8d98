"""A user's own model as the last step."""

import json
import sys
import types
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cwcf
from cwcf.cli import main
from cwcf.serve.requests import Refusal, read_request
from cwcf.serve.steps import Steps

pytestmark = pytest.mark.slow

PRICES = {"cheap": 1, "count": 1, "shop": 2, "dear": 20, "unread": 1}
READS = ["dear", "shop", "count", "cheap"]


def cases(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "cheap": random.normal(size=rows),
            "count": random.integers(0, 5, rows),
            "shop": random.choice(["north", "south"], rows),
            "dear": random.normal(size=rows).astype("float32"),
            "unread": random.normal(size=rows),
        },
        index=np.arange(rows) * 3 + 7,
    )
    X.loc[X.index[::400], "shop"] = [f"stall {seed} {row}" for row in range(0, rows, 400)]
    X.loc[X.index[::800], "cheap"] = 0.45  # on the border, so that some rare shops are handed over
    score = 4 * X["cheap"] + X["dear"] + (X["shop"] == "north") + random.normal(0, 0.3, rows)
    return X, np.where(score > 2, "bad", "good")


def pipeline(seed):
    X, y = cases(1000, seed)
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["shop"]), remainder=StandardScaler()
    )
    return make_pipeline(columns, LogisticRegression()).fit(X[READS], y)


class Watched:
    """Records what it is shown, and can be made to fail on the rows with a large `dear`."""

    def __init__(self, inner):
        self.inner, self.shown, self.fault = inner, [], None
        self.feature_names_in_ = inner.feature_names_in_

    def predict(self, X):
        self.shown.append(X)
        if self.fault == "raises" and (X["dear"] > 1).any():
            raise RuntimeError("out of order")
        labels = self.inner.predict(X)
        return np.where(X["dear"] > 1, "ugly", labels) if self.fault == "unknown" else labels


OWN = pipeline(0)
X, Y = cases(3000, 1)
NEW, NEW_Y = cases(4000, 2)
SAID = OWN.predict(NEW[READS])


def fitted(final_model, y=None, **arguments):
    estimator = cwcf.CostAwareClassifier(PRICES, effort=0.2, final_model=final_model, **arguments)
    return estimator.fit(X, y)


@pytest.fixture(scope="module")
def once():
    return fitted(Watched(OWN), min_agreement=0.98)


@pytest.fixture
def cheap(once):
    once.final_model.shown.clear()
    once.final_model.fault = None
    return once


def fetch(name, rows):
    return NEW.loc[rows, name].tolist()


def test_it_agrees_as_promised_for_less(cheap):
    out = cheap.acquire(NEW)
    assert (out.label == SAID).mean() >= 0.98 and out.spent.mean() < 0.4 * 24
    assert out.handed_over.any() and (out.label == SAID)[out.handed_over].all()
    assert not out.bought[:, 4].any() and "your own model" in cheap.describe()
    frame = out.to_frame()
    assert frame.index.equals(NEW.index) and (frame["label"] == out.label).all()


def test_it_is_shown_only_bought_rows_with_its_own_columns_and_types(cheap):
    for out in cheap.acquire(NEW), cheap.acquire_lazily(NEW.index, fetch):
        assert out.bought[out.handed_over, :4].all()
        expected = NEW.loc[out.handed_over, READS].reset_index(drop=True)
        assert expected["shop"].str.startswith("stall").any()
        pd.testing.assert_frame_equal(cheap.final_model.shown.pop(0), expected)
    assert not cheap.final_model.shown


def test_live_cases_and_open_cases_answer_as_the_batch_does(cheap):
    out = cheap.acquire(NEW[:40])
    cheap.final_model.shown.clear()
    for row, label in zip(NEW[:40].to_dict("records"), out.label, strict=True):
        case = cheap.new_case()
        while name := case.ask():
            case.reason()
            case.tell(name, row[name])
        assert case.label == case.reason().answer == label
    assert len(cheap.final_model.shown) == out.handed_over.sum() > 0
    steps = cheap.model_.next_steps(NEW[:40].where(out.bought))
    assert steps.done.all() and (steps.label == out.label).all()


@pytest.mark.parametrize(("fault", "said"), [("raises", "out of order"), ("unknown", "ugly")])
def test_a_failure_is_clear_and_loses_nothing(cheap, fault, said):
    rows = NEW[:300]
    whole = cheap.acquire(rows)
    failing = whole.handed_over & (rows["dear"] > 1)
    cheap.final_model.fault = fault
    with pytest.raises(cwcf.FinalModelError, match=said) as caught:
        cheap.acquire_lazily(rows.index, fetch)
    out = caught.value.acquisition
    assert [row for row, _, _ in out.failures] == rows.index[failing].tolist() != []
    assert (out.label == whole.label)[~failing].all() and (out.spent == whole.spent).all()
    assert caught.value.values["cheap"] == rows["cheap"].tolist()
    with pytest.warns(cwcf.CwcfWarning, match="final_model failed"):
        cheap.acquire_lazily(rows.index, fetch, on_error="unavailable")


def test_the_service_calls_it_for_every_case_and_reports_its_failure(cheap):
    steps = Steps(cheap.model_.frozen_copy())

    def label(row):
        return steps.after(read_request(json.dumps({"bought": row}).encode(), steps.model))["label"]

    rows = NEW[READS][1:30].to_dict("records")
    assert list(map(label, rows)) == SAID[1:30].tolist()
    cheap.final_model.fault = "raises"
    with pytest.raises(Refusal) as caught:
        label(rows[0] | {"dear": 2})
    assert caught.value.status == 502 and "out of order" not in str(caught.value)


def test_a_file_holds_no_code_and_notices_another_model(cheap, tmp_path):
    cheap.save(path := tmp_path / "cheap.cwcf")
    assert b"stall" not in zipfile.ZipFile(path).read("model.json")
    loaded = cwcf.load(path, final_model=Watched(OWN))
    assert (loaded.predict(NEW) == cheap.predict(NEW)).all() and loaded.min_agreement == 0.98
    assert loaded.model_.fingerprint == cheap.model_.fingerprint
    flipped = types.SimpleNamespace(predict=lambda X: ["bad"] * len(X), feature_names_in_=READS)
    for other, said in [(None, "holds no code"), (OWN, "a Pipeline"), (Watched(flipped), "differ")]:
        with pytest.raises(cwcf.InputError, match=said):
            cwcf.Model.load(path, final_model=other)
    with pytest.warns(cwcf.CwcfWarning, match="min_agreement no longer holds"):
        assert loaded.with_terms(budget=30, training=(X, None)).model_.hands_over


def test_its_first_rival_is_the_model_on_every_row(cheap, tmp_path):
    evidence = cwcf.evaluate(cheap, NEW, NEW_Y, rivals=False)
    found, labels = evidence.to_dict(), cheap.predict(NEW)
    [(name, rival)] = found["rivals"].items()
    assert name == "your model on every row" and rival["spent"] == 24
    assert rival["accuracy"] == pytest.approx((SAID == NEW_Y).mean())
    assert found["accuracy"] == pytest.approx((labels == NEW_Y).mean())
    assert found["agreement"] == found["promises"][0]["recall"]
    assert found["agreement"] == pytest.approx((labels == SAID).mean())
    evidence.save_page(tmp_path / "page.html")
    assert "your model on every row" in (tmp_path / "page.html").read_text("utf-8")


def test_a_promise_by_class():
    labels = fitted(OWN, min_agreement={"bad": 0.99}).predict(NEW)
    assert (labels == SAID)[SAID == "bad"].mean() >= 0.99 and (labels == SAID).mean() >= 0.99


def test_with_labels_it_costs_less_than_the_model_alone_and_a_clone_keeps_it():
    estimator = fitted(OWN, Y, error_cost=200)
    assert -cwcf.cost_scorer(estimator, NEW, NEW_Y) < 0.6 * (24 + 200 * (SAID != NEW_Y).mean())
    assert estimator.acquire(NEW).handed_over.any() and clone(estimator).final_model is OWN


def test_a_recall_of_the_true_labels_is_promised_beside_the_agreement(tmp_path):
    """The agreement alone would allow it to miss a tenth of all rows."""
    fitted(OWN, Y, min_agreement=0.9, min_recall={"bad": 0.9}).save(tmp_path / "both.cwcf")
    both = cwcf.load(tmp_path / "both.cwcf", final_model=OWN)
    assert (both.min_agreement, both.min_recall) == (0.9, {"bad": 0.9})
    recall, agreement = both.model_.promises
    assert abs(recall.rows - (Y == "bad").sum() / 2) < 2 and agreement.rows > 1400
    out = both.acquire(NEW)
    assert (out.label == SAID).mean() >= 0.9 and (out.label[NEW_Y == "bad"] == "bad").mean() >= 0.9
    assert out.spent.mean() < 0.4 * 24


def test_at_a_mean_budget_a_tight_recall_gains_at_the_expense_of_a_loose_agreement():
    """Weighted by their allowances alone, the policy misses 45 of the 380 held-back positives."""

    def draw(rows, seed):
        random = np.random.default_rng(seed)
        y = random.random(rows) < 0.25
        return random.normal(size=(rows, 5)) + np.outer(y, [1, 1.2, 1.6, 2, 0.1]), y * 1

    own, (new, truth) = (
        LogisticRegression(class_weight="balanced").fit(*draw(2000, 5)),
        draw(9000, 1),
    )
    promises = {"min_recall": {1: 0.88}, "min_agreement": 0.93, "mean_budget": 9}
    estimator = cwcf.CostAwareClassifier([1, 2, 5, 10, 3], final_model=own, effort=0.3, **promises)
    out = estimator.fit(*draw(3000, 101)).acquire(new)
    assert out.label[truth == 1].mean() >= 0.88 and (out.label == own.predict(new)).mean() >= 0.93
    assert out.spent.mean() == pytest.approx(9, rel=0.1)


def test_an_agreement_is_tested_at_a_mean_budget():
    out = fitted(OWN, min_agreement=0.95, mean_budget=8).acquire(NEW)
    assert (out.label == SAID).mean() >= 0.95 and out.spent.mean() == pytest.approx(8, rel=0.15)
    with pytest.raises(cwcf.InputError, match="cannot be promised"):
        fitted(OWN, min_agreement=0.99, mean_budget=1.5)


def test_the_disagreements_that_are_allowed_fall_on_small_stakes():
    def with_amounts(table):
        return table.assign(unread=np.where(np.arange(len(table)) % 10, 10.0, 1000))

    costs = {"bad": {"good": "1*unread", "refer": 3}, "good": {"bad": "1*unread", "refer": 3}}
    estimator = cwcf.CostAwareClassifier(
        PRICES | {"unread": 0}, costs, effort=0.2, final_model=OWN, min_agreement=0.95
    )
    with pytest.warns(cwcf.CwcfWarning, match="counts it as a disagreement"):
        estimator.fit(with_amounts(X), Y)
    agrees, large = estimator.acquire(new := with_amounts(NEW)).label == SAID, new["unread"] > 10
    assert agrees.mean() >= 0.95 and (~agrees[large]).mean() < (~agrees[~large]).mean() / 2


def test_a_budget_holds():
    with pytest.warns(cwcf.CwcfWarning, match="no case gets its answer"):
        assert fitted(OWN, budget=5, min_agreement=0.8).acquire(NEW).spent.max() <= 5
    with pytest.raises(cwcf.InputError, match="agreement of 0.99 for all classes cannot be"):
        fitted(OWN, budget=5, min_agreement=0.99)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"final_model": None, "y": Y, "min_agreement": 0.9}, "Give final_model"),
        ({"final_model": "model.pkl"}, "fitted classifier"),
        ({"final_model": LogisticRegression()}, "NotFittedError"),
        ({"final_model": OWN, "min_agreement": 1}, "between 0 and 1"),
        ({"final_model": OWN, "min_agreement": 0.9999}, "takes at least"),
        ({"final_model": OWN, "method": "protocol"}, "last step of a cascade"),
    ],
)
def test_bad_arguments(arguments, said):
    with pytest.raises(cwcf.InputError, match=said):
        fitted(**arguments)


def test_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "scoring", types.SimpleNamespace(model=(own := Watched(OWN))))
    X[:1200].to_csv("past.csv", index=False)
    NEW[:300].to_csv("new.csv", index=False)

    def run(command):
        return main([*command.split(), "--final-model", "scoring:model"])

    assert run("fit past.csv --min-agreement 98% --effort 0.1 --no-rivals -o m.cwcf") == 0
    assert "agrees with your model on at least 98%" in capsys.readouterr().out
    assert run("evaluate m.cwcf new.csv --no-rivals") == run("predict m.cwcf new.csv -o a.csv") == 0
    assert (pd.read_csv("a.csv")["label"] == SAID[:300]).mean() > 0.97
    assert main(["predict", "m.cwcf", "new.csv"]) == 2
    assert "--final-model module:name" in capsys.readouterr().err
    own.predict = lambda X: OWN.predict(X.assign(dear=X["dear"].mask(X["count"] == 77)))
    NEW[:300].assign(count=[77] + [1] * 299).to_csv("new.csv", index=False)
    assert run("predict m.cwcf new.csv -o b.csv --known dear,shop,count,cheap") == 2
    assert pd.read_csv("b.csv")["label"].isna().tolist() == [True] + [False] * 299
