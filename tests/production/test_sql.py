"""The queries give the model's own answers, bills and waits, on real engines."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pytest
import sqlglot

import cwcf
import random_plans
import random_terms
from cwcf.cli import main
from cwcf.core.conditions import Bound, Values
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.export.sql.dialects import DIALECTS
from cwcf.files.pricing.goal import Goal
from cwcf.files.pricing.price_list import PriceList, read_prices
from cwcf.files.tables.notation import Notation
from cwcf.files.tables.schema import OTHER, Schema
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Add, Answer, Branch, Check, Lead, ScoredAnswer, order_of
from cwcf.runtime.drift.drift_monitor import DriftMonitor
from random_terms import rows_with_holes, scorer, under_random_terms

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
SEEDS = {"duckdb": 16, "postgres": 10, "spark": 3}


def model_of(plan, schema, goal, classes):
    monitor = DriftMonitor.of(np.zeros((1, len(schema.features))), schema)
    loss, about = ErrorMatrix(goal.error_costs, goal.stake), {"method": "protocol", "estimator": ""}
    return cwcf.Model(schema, True, np.array(classes), plan, goal, loss, None, monitor, about)


def random_model(random):
    terms, names = random_plans.random_terms(random), list("abcdef")
    marked = terms.is_delayed, np.isin(range(6), terms.mandatory)
    prices = PriceList(terms.prices, terms.members, terms.fees, *marked, terms.requires)
    prices = replace(prices, billed_if_unavailable=terms.is_billed_anyway)
    costs = np.c_[terms.error_costs, np.full(3, 4.0)]
    stake = terms.stake and terms.stake._replace(follows=0 * costs)
    limits = {"budget": terms.budget, "max_waits": terms.max_waits, "stake": stake}
    goal = Goal(prices.with_known(0) if stake else prices, costs, extra_answers=["refer"], **limits)
    return model_of(random_plans.random_plan(random), Schema(names, [None] * 6), goal, list("xyz"))


def answers(engine, model, table, **options):
    engine.load(table.append_column("id", [np.arange(len(table))]))
    query = model.to_sql(engine.dialect, id_column="id", **options)
    return engine.run(query).sort_values("id")


def texts(cells):
    return [None if pd.isna(cell) else str(cell) for cell in cells]


def assert_same_figures(found, expected, model):
    np.testing.assert_allclose(found["spent"], expected.spent, atol=1e-9)
    np.testing.assert_array_equal(found.get("waits", 0), expected.waits)
    chances = found[[f"p_{name}" for name in model.classes]]
    np.testing.assert_allclose(chances, expected.proba, atol=1e-9)


def assert_as_acquire(engine, model, table):
    found, expected = answers(engine, model, table), model.acquire(table)
    assert texts(found["label"]) == texts(expected.label)
    assert found["bought"].tolist() == [";".join(names) for names in expected.order]
    assert_same_figures(found, expected, model)
    return found


def assert_as_next_steps(engine, model, table):
    found, expected = answers(engine, model, table, next=True), model.next_steps(table)
    assert found["next"].tolist() == [";".join(names) for names in expected.next]
    assert texts(found["label"]) == texts(np.where(expected.done, expected.label, None))
    prices = np.where(found["next"] == "", np.nan, expected.price)
    np.testing.assert_allclose(found["price"].astype(float), prices, atol=1e-9)
    assert_same_figures(found, expected, model)


def open_cases(model, rows, random):
    """Cases at every round of their way, of which half also hold results that nobody asked for."""
    asked_at = model.replay(model.encode(rows)).asked_at
    shown = (asked_at >= 0) & (asked_at < random.integers(5, size=(len(rows), 1)))
    strays = (random.random(shown.shape) < 0.25) & (random.random((len(rows), 1)) < 0.5)
    cells = rows.astype(object).map(str).where(rows.notna(), "unavailable").where(shown ^ strays)
    cells = cells.mask(cells.notna() & (random.random(shown.shape) < 0.07), "pending")
    if model.terms.stake:
        cells[name] = rows[name := model.features[model.terms.stake.feature]].map(str)
    return pyarrow.table({name: pyarrow.array(texts(cells[name]), "string") for name in cells})


@pytest.mark.parametrize("form", ["full", "next"])
def test_random_plans_under_random_terms(engine, form):
    for seed in range(SEEDS[engine.dialect]):
        model = random_model(random := np.random.default_rng([seed, len(engine.dialect)]))
        rows = pd.DataFrame(random_plans.random_rows(random, 200), columns=model.features)
        print("seed", seed)
        if form == "full":
            assert_as_acquire(engine, model, pyarrow.table(rows))
        else:
            assert_as_next_steps(engine, model, open_cases(model, rows, random))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["protocol", "panel", "running_score"])
def test_fitted_models(duckdb, method):
    for seed in range(2):
        model, rows = under_random_terms(method, seed)[0], pd.DataFrame(rows_with_holes(150, seed))
        assert_as_acquire(duckdb, model, pyarrow.table(rows))
        assert_as_next_steps(duckdb, model, open_cases(model, rows, np.random.default_rng(seed)))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["protocol", "running_score"])
def test_a_score_and_its_interval(engine, method):
    model, rows = scorer(method), pd.DataFrame(rows_with_holes(100, 0))
    found, expected = answers(engine, model, pyarrow.table(rows)), model.acquire(rows).to_frame()
    columns = ["value", "low", "high", "spent"]
    np.testing.assert_allclose(found[columns], expected[columns], atol=1e-6)
    assert found["value"].nunique() > 3
    if engine.dialect != "spark":
        table = open_cases(model, rows, np.random.default_rng(0))
        found, steps = answers(engine, model, table, next=True), model.next_steps(table)
        assert found["next"].tolist() == [";".join(names) for names in steps.next]
        values = np.where(steps.done, steps.value, np.nan)
        np.testing.assert_allclose(found["value"].astype(float), values, atol=1e-6)


@pytest.mark.slow
def test_a_written_protocol(duckdb):
    rule = {"if": "kind in [x, z] and a >= 0.5 or flag = 0", "then": True, "else": False}
    model = (
        cwcf.CostAwareClassifier(1, 50, protocol=rule, effort=0.1)
        .fit(*random_terms.table(200, 0))
        .model_
    )
    rows = pd.DataFrame(rows_with_holes(150, 0))
    assert_as_acquire(duckdb, model, pyarrow.table(rows))
    assert_as_next_steps(duckdb, model, open_cases(model, rows, np.random.default_rng(0)))


NASTY = 'it\'s "x" `y` \\ {0} %s -- ;'
DAY, NOON = dt.date(2024, 2, 29), dt.datetime(1969, 12, 31, 12, 0, 1)
# Each kind of column: its levels, the values that go low, and some cells with the way that they go.
KINDS = {
    NASTY: (
        None,
        Values(high=Bound(0.1 + 0.2)),
        {0.1 + 0.2: 0, 0.3000000000000001: 1, np.nan: 2, -999.0: 2},
    ),
    "flag": (None, Values(high=Bound(0.5)), {False: 0, True: 1}),
    "ticked": (None, Values(high=Bound(0.5)), {"No": 0, "yes": 1, "1": 1, "n/a": 2}),
    "day": (None, Values(high=Bound(19782.0)), {DAY: 0, DAY + dt.timedelta(1): 1, dt.date.max: 2}),
    "moment": (None, Values(high=Bound(-43199 / 86400)), {NOON: 0, NOON + dt.timedelta(0, 1): 1}),
    "time": (None, Values(high=Bound(0.6, False)), {dt.time(14, 23, 59): 0, dt.time(14, 24): 1}),
    "closed": (
        [NASTY, "${env:HOME}", "Ärger"],
        Values.of([0, 2]),
        {NASTY: 0, "${env:HOME}": 1, "Ärger": 0, "new": 2},
    ),
    "Select": (
        ["ma", "MA", "low", OTHER],
        Values.of([0, 2]),
        {"ma": 0, "MA": 1, " LOW ": 0, "new": 1, "NA": 2},
    ),
    "plain day": (None, Values(high=Bound(-1.0)), {NOON: 0, NOON + dt.timedelta(0.5): 1}),
    "coded": (["1", "2", OTHER], Values.of([1]), {2.0: 0, 1.0: 1, 7.0: 1}),
    "decimal code": (
        ["1", "10", "2.50"],
        Values.of([1, 2]),
        {Decimal("10.00"): 0, Decimal("2.50"): 0, Decimal("1.00"): 1, Decimal("-999.00"): 2},
    ),
    "spaced": (["a  b", "c"], Values.of([0]), {"a b\r": 0, "\ta\u00a0 b": 0, "c\n": 1}),
    "was single": (
        None,
        Values(high=Bound(0.3)),
        {float(np.float32(0.3)): 0, 0.3: 0, 0.30000001: 1, 1e300: 1, 1e-300: 0},
    ),
}


def model_of_every_kind():
    """It buys everything, and its total spells out in base 3 the way that each value went."""
    levels, notation = [own[0] for own in KINDS.values()], Notation(missing=("-999", "9999-12-31"))
    schema = Schema(list(KINDS), levels, (3, 4, 8), (1, 2), notation, times=(5,), whole_days=(8,))
    schema = replace(schema, singles=(list(KINDS).index("was single"),))
    step = ScoredAnswer(np.array([0.5, 0.5]), 3.0 ** len(KINDS), 1 - np.eye(2))
    for feature, (_, low, _) in enumerate(KINDS.values()):
        bands = (low, (0, 0)), (Values(), (0, 3**feature))
        step = Add(feature, bands, step, (0, 2 * 3**feature))
    goal = Goal(read_prices(1, schema), 1 - np.eye(2))
    return model_of(Plan(order_of(range(len(KINDS)), step)), schema, goal, ["no", NASTY])


def test_every_kind_of_value_and_name(engine):
    model, ways = model_of_every_kind(), [[*own[2].items(), (None, 2)] for own in KINDS.values()]
    cells = [[own[row % len(own)] for row in range(6)] for own in ways]
    table = pyarrow.table([[cell for cell, _ in own] for own in cells], names=list(KINDS))
    chances = assert_as_acquire(engine, model, table)[f"p_{NASTY}"]
    totals = np.log(chances / (1 - chances)) * 3 ** len(KINDS)
    expected = 3 ** np.arange(len(KINDS)) @ [[way for _, way in own] for own in cells]
    np.testing.assert_allclose(totals, expected, atol=1e-6)
    assert_as_next_steps(engine, model, table.filter(table["closed"].to_numpy() != "new"))


def long_score(tests=30):
    """A running score that a budget may cut short, which would explode if it were written out."""
    step = end = ScoredAnswer(np.array([0.5, 0.5]), 10, 1 - np.eye(2))
    for feature in reversed(range(tests)):
        bands = (Values(high=Bound(0.0)), (1, 0)), (Values(low=Bound(0.0)), (0, 1))
        stops = tuple(((Lead(own, 1 - own, 5),), end) for own in range(2))
        step = order_of([feature], Add(feature, bands, Check(stops, step)))
    schema = Schema([f"t{at}" for at in range(tests)], [None] * tests)
    goal = Goal(read_prices(1, schema), 1 - np.eye(2), budget=tests)
    return model_of(Plan(step), schema, goal, [0, 1])


@pytest.mark.parametrize("is_next", [False, True])
def test_a_long_score_stays_small_and_can_be_filtered(engine, is_next):
    model, x = long_score(), np.random.default_rng(0).normal(size=(50, 30))
    engine.load(pyarrow.table(pd.DataFrame(x, columns=model.features)))
    query = model.to_sql(engine.dialect, next=is_next)
    assert len(query) < 200_000
    found = engine.run(f"SELECT COUNT(*) AS n FROM (\n{query}) AS answers WHERE label = 1")
    assert found["n"][0] == model.acquire(x).label.sum() > 0


def test_a_blank_tick_box_says_no(duckdb):
    schema = Schema(["box"], [None], flags=(0,), notation=Notation(blank_is_no=("box",)))
    unticked, ticked, unavailable = (Answer(label, (0.2, 0.3, 0.5)) for label in range(3))
    branch = Branch(0, ((Values(high=Bound(0.5)), unticked), (Values(), ticked)), unavailable)
    goal = Goal(read_prices(1, schema), 1 - np.eye(3))
    model = model_of(Plan(order_of([0], branch)), schema, goal, [0, 1, 2])
    found = assert_as_acquire(duckdb, model, pyarrow.table({"box": [None, "", "1", "n/a"]}))
    assert found["label"].tolist() == [0, 0, 1, 2]


def test_names_that_an_engine_cannot_tell_apart_are_refused():
    model = long_score(2)
    model = replace(model, schema=Schema(["t", "T"], [None, None]))
    assert '"T"' in model.to_sql("postgres")
    with pytest.raises(cwcf.InputError, match="'t' and 'T' differ only in case"):
        model.to_sql("duckdb")


def test_a_row_with_no_stake_gets_no_label(duckdb):
    schema = Schema(["amount"], [None])
    goal = Goal.stated(schema, np.array([0, 1]), 0, error_cost="amount")
    branch = Branch(0, ((Values(), Answer(1, (0.1, 0.9))),), Answer(0, (0.9, 0.1)))
    model = model_of(Plan(order_of([0], branch)), schema, goal, [0, 1])
    found = answers(duckdb, model, pyarrow.table({"amount": [5.0, None, -1.0]}))
    assert found["label"].isna().tolist() == [False, True, True]


@pytest.mark.parametrize("dialect", [own.key for own in DIALECTS])
@pytest.mark.parametrize("is_next", [False, True])
def test_every_dialect_parses_as_one_select_with_the_users_text_intact(dialect, is_next):
    query = model_of_every_kind().to_sql(dialect, "my-shop.Open Cases", is_next)
    [parsed] = sqlglot.parse(query, dialect)
    assert isinstance(parsed, sqlglot.exp.Select)
    assert NASTY in {own.this for own in parsed.find_all(sqlglot.exp.Literal)}
    tables = {(own.db, own.name) for own in parsed.find_all(sqlglot.exp.Table)}
    assert ("my-shop", "Open Cases") in tables


@pytest.mark.slow
def test_the_command(duckdb, tmp_path, capsys):
    model, rows = under_random_terms("protocol", 0)[0], pd.DataFrame(rows_with_holes(20, 0))
    model.save(path := tmp_path / "m.cwcf")
    duckdb.load(pyarrow.table(rows.assign(no=range(20))), "new rows")
    command = ["export", str(path), "-o", str(written := tmp_path / "m.sql"), "--table", "new rows"]
    assert main([*command, "--dialect", "duckdb", "--id", "no"]) == 0
    found = duckdb.run(written.read_text())
    assert found.columns[:4].tolist() == ["no", "label", "spent", "bought"]
    np.testing.assert_allclose(found["spent"], model.acquire(rows).spent)
    assert main([*command, "--dialect", "duckdb", "--next"]) == 0
    assert "next" in duckdb.run(written.read_text())
    for flags, message in [([], "--dialect postgres"), (["--dialect", "oracle"], "no SQL dialect")]:
        assert main([*command, *flags]) != 0 and message in capsys.readouterr().err


def test_a_model_with_no_plan_is_told_the_best_one_that_has():
    model = cwcf.Model.load(Path(__file__).parents[1] / "fixtures" / "format_2_lookahead.cwcf")
    model = model.frozen_copy()
    costs = {"panel": 9.0, "protocol": 8.0, "running_score": 7.5, "cascade": 7.2, "lookahead": 7.0}
    figures = [{"method": name, "total_cost": cost} for name, cost in costs.items()]
    model = replace(model, figures=figures)
    with pytest.raises(cwcf.InputError, match="--method running_score.* 7.5 a case, against 7 "):
        model.to_sql("duckdb")
