"""Under random terms the model, its text, its chart, its page and its JSON all do the same."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cwcf
from benchmarks.sweep.routes import by_the_manual
from cwcf.export.document import document
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from cwcf.learners.panel.policy import Panel
from random_terms import beyond_its_limits, rows_with_holes, under_random_terms
from readers import WALK, follow_chart, follow_text, printed_prices

pytestmark = [
    pytest.mark.brief("teacher", "trees"),
    pytest.mark.slow,
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]
KINDS = {
    "panel": lambda seed: under_random_terms("panel", seed)[0],
    "protocol": lambda seed: under_random_terms("protocol", seed)[0],
    "an old panel": lambda seed: beyond_its_limits("panel", seed),
}


def assert_all_agree(model, rows, page, folder):
    out, text, chart = model.acquire(rows), model.describe(), chart_of(model, "")
    exported, prices = document(model), printed_prices(chart)
    export(model, folder / "page.html", "", hints=False)
    page.goto((folder / "page.html").as_uri())
    on_page = json.loads(page.evaluate(WALK, json.dumps(rows)))
    for at, row in enumerate(rows):
        label, bought, spent = out.label[at], set(out.order[at]), pytest.approx(out.spent[at])
        for answer, names, bill, waits in (by_the_manual(exported, row), on_page[at]):
            assert (answer, set(names), bill, waits) == (label, bought, spent, out.waits[at]), row
        readings = follow_chart(chart, prices, row), follow_text(text, prices, chart.notes, row)
        for answer, clerk in readings:
            found = answer, clerk.bought, clerk.bill(clerk.bought)
            assert found == (str(label), bought, spent), f"{row}\n{text}"
            if None not in row.values() and " only if " not in text and "Go down" not in text:
                assert clerk.quoted == spent, text


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_all_forms_agree_on_answer_purchases_and_bill(kind, seed, page, tmp_path):
    assert_all_agree(KINDS[kind](seed), rows_with_holes(80, seed), page, tmp_path)


def test_a_panel_never_plans_on_a_prerequisite_beyond_its_budget(page, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(500, 4)).round(1), columns=["a", "b", "dear", "after"])
    alike = (X["a"] > 0) == (X["b"] > 0)  # which takes a tree, and not a scorecard
    y = np.where(alike & ((X["a"] <= 0) | (X["dear"] > -0.5)), "ill", "well")
    prices = {"feature": list(X), "price": [1, 1, 50, 1], "requires": ["", "", "", "dear"]}
    estimator = cwcf.CostAwareClassifier(prices, 1000, budget=2, method="panel", effort=0.1)
    model = estimator.fit(X, y).model_
    assert model.plan.features == [0, 1]
    estimator.set_params(prices=0.1, method="protocol")
    tree = estimator.fit(X[["a", "b", "dear"]].assign(after=0), y).model_.acting_policy
    panel = Panel(tree.asks_for, replace(tree, order=np.zeros_like(tree.order)), 1.0)
    as_once_saved = replace(model, policy=panel)
    assert as_once_saved.plan.features == [0, 1, 2]
    for own in (model, as_once_saved):
        assert own.describe().startswith("Get a, b together (price 2)")
        assert "dear" not in own.describe()
        assert_all_agree(own, X[:50].to_dict("records"), page, tmp_path)
