"""A test that is billed even when it gives no result, by hand and on every route."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cwcf
from benchmarks.sweep.routes import by_every_route
from cwcf.export.formats import export
from cwcf.files.pricing.price_list import PriceList, read_prices
from random_terms import NAMES, fitted, rows_with_holes, under_random_terms
from readers import WALK

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
PRICES = pd.DataFrame(
    {
        "feature": NAMES,
        "price": [1, 1, 4, 2, 3, 5],
        "group": [None, None, "lab", "lab", None, None],
        "group_fee": [None, None, 10, 10, None, None],
        "Billed if unavailable?": ["no", "", "yes", "no", "no", "x"],
    }
)


def test_the_column_is_read_written_and_saved():
    listed = read_prices(PRICES, NAMES)
    for own in (
        listed,
        read_prices(listed.as_table(NAMES), NAMES),
        PriceList.from_json(listed.to_json()),
    ):
        assert own.terms(1 - np.eye(2)).billed_if_unavailable == (2, 5)


def test_bills_and_the_budget_by_hand():
    model = fitted("panel").with_terms(prices=PRICES, budget=17)
    case = model.new_case()
    case.tell("c", None)
    assert case.spent == 0
    case.tell("a", None)
    assert (case.spent, case.bought) == (14, {})
    case.tell("b", 0.5)  # the group's fee is paid already
    assert case.spent == 16
    with pytest.raises(cwcf.InputError, match="To order d now would pass the budget of 17"):
        case.tell("d", None)
    assert model.next_steps([{"a": "unavailable", "b": 0.5, "c": "unavailable"}]).spent == [16]


@pytest.mark.slow
@pytest.mark.parametrize(("method", "seed"), [("panel", 1), ("protocol", 3), ("protocol", 4)])
def test_every_route_bills_alike_and_keeps_the_budget(method, seed, page, tmp_path):
    free = under_random_terms(method, seed)[0]
    billed = np.array([True, False, True, True, False, True])
    prices = replace(free.goal.prices, billed_if_unavailable=billed)
    model, rows = replace(free, goal=replace(free.goal, prices=prices)), rows_with_holes(40, seed)
    routes = by_every_route(model, pd.DataFrame(rows), None)
    export(model, tmp_path / "page.html", "", hints=False)
    page.goto((tmp_path / "page.html").as_uri())
    walks = json.loads(page.evaluate(WALK, json.dumps(rows)))
    routes["page"] = [(label, round(spent, 6), waits) for label, _, spent, waits in walks]
    expected = [ending[1:] for ending in routes["batch"]]
    for name, endings in routes.items():
        assert [ending[1:] for ending in endings] == expected, name
    out = model.acquire(rows)
    assert out.spent.max() <= model.terms.budget + 1e-9
    assert (out.spent > model.terms.bill(out.bought) + 1e-9).any()
    assert model.fingerprint != free.fingerprint
