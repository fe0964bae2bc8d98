"""A plan runs as its policy does, is read back whole, and can have its terms worked in."""

import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

import cwcf
from benchmarks.sweep.routes import manual_evaluator
from cwcf.cli import main
from cwcf.core.conditions import ANY, Bound, Values
from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.export.document import document
from cwcf.export.instructions import instructions
from cwcf.export.reading import from_document, read_export
from cwcf.plans.data import Vocabulary, from_data, to_data
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Branch, Order, order_of
from cwcf.plans.working_in import worked_in
from random_plans import CLASSES, FEATURES, random_plan, random_rows, random_terms

ROOT = Path(__file__).parents[2]
FIXTURES, SCHEMA = (
    ROOT / "tests/fixtures",
    json.loads((ROOT / "cwcf/export/schema.json").read_text()),
)
PLACES = Vocabulary.of_places(FEATURES, CLASSES + 1)


def assert_same(found, expected):
    for name in ("label", "asked_at", "waits"):
        assert np.array_equal(getattr(found, name), getattr(expected, name)), name
    assert np.allclose(found.proba, expected.proba) and np.allclose(found.spent, expected.spent)


def test_sets_of_values_agree_with_trying_every_number():
    random, numbers = np.random.default_rng(0), np.arange(-1, 4, 0.5)

    def some_set():
        low, high = (Bound(float(random.integers(3)), bool(random.integers(2))) for _ in "lh")
        kinds = [ANY, Values(low), Values(high=high), Values(low, high), Values.of([0, low.value])]
        return kinds[random.integers(5)]

    for _ in range(300):
        a, b = some_set(), some_set()
        assert np.array_equal((a & b).holds(numbers), a.holds(numbers) & b.holds(numbers))
        left = sum((part.holds(numbers) for part in a.without(b)), 0 * numbers)
        assert np.array_equal(left, a.holds(numbers) & ~b.holds(numbers))
        assert bool(a) == a.holds(numbers).any() and not a.holds(np.nan)
        assert not a or a.holds(a.example)


@pytest.mark.parametrize("seed", range(10))
def test_with_the_terms_worked_in_the_manuals_evaluator_needs_no_purchase_rule(seed):
    random = np.random.default_rng(seed)
    for _ in range(10):
        plan, terms, x = random_plan(random), random_terms(random), random_rows(random, 200)
        expected = replay(plan, terms, x)
        steps = json.loads(json.dumps(instructions(plan, terms, PLACES)))
        for step in (step for step in steps if "round" in step):
            step["add"] = {step["get"]: step["round"]}  # records when each feature is asked for
        for at, row in enumerate(x.tolist()):
            record = {place: value for place, value in enumerate(row) if not np.isnan(value)}
            answer, values = manual_evaluator()(steps, record)
            rounds = sorted({values[place] for place in range(FEATURES) if place in values})
            asked_at = [
                rounds.index(values[own]) if own in values else -1 for own in range(FEATURES)
            ]
            assert (answer, asked_at) == (expected.label[at], expected.asked_at[at].tolist())
            assert values["waits"] == expected.waits[at]
            assert abs(values["spent"] - expected.spent[at]) < 1e-9


def test_a_questionnaire_of_many_gates_needs_no_branch_on_them():
    requires = tuple((20 + gate, gate, 1.0) for gate in range(20))
    terms = replace(Terms.plain(np.ones(40), 10, 2, budget=40), requires=requires)
    panel = Plan(order_of(range(40), Answer(0, (0.5, 0.5)), delayed_last=True))
    gates, questions, _ = worked_in(panel, terms).steps
    assert not any(item.only_if for item in gates.items)
    assert [item.only_if for item in questions.items] == [
        ((at, Values.of([1])),) for at in range(20)
    ]


def test_a_test_that_fits_the_budget_only_if_another_fails_gets_a_branch():
    panel = Plan(order_of([0, 1], Answer(0, (0.5, 0.5))))
    first, branch, second, _ = worked_in(panel, Terms.plain([3, 3], 10, 2, budget=4)).steps
    assert isinstance(branch, Branch) and isinstance(second, Order) and branch.unavailable is second
    assert (first.items[0].feature, second.items[0].feature) == (0, 1)


def test_a_plan_comes_back_from_its_data():
    random = np.random.default_rng(0)
    for _ in range(20):
        plan, terms, x = random_plan(random), random_terms(random), random_rows(random, 50)
        data = json.loads(json.dumps(to_data(plan, PLACES)))
        assert to_data(again := from_data(data, PLACES), PLACES) == data
        assert_same(replay(again, terms, x), replay(plan, terms, x))


def saved(name):
    model = cwcf.Model.load(FIXTURES / f"{name}.cwcf")
    rows = pd.read_csv(FIXTURES / ("format_2_rows.csv" if "_2_" in name else "format_3.csv"))
    x = model.encode(rows)
    holes = (np.random.default_rng(0).random(x.shape) < 0.15) & ~model.terms.is_given
    return model, np.where(holes, np.nan, x)


@pytest.mark.parametrize("name", ["format_2_panel", "format_2_protocol", "format_3_stakes"])
def test_an_export_of_any_release_is_read_back_and_acts_as_its_model(name, tmp_path):
    """The last release wrote the files `*.export.json` from the saved models beside them."""
    model, x = saved(name)
    old, new = FIXTURES / f"{name}.export.json", tmp_path / "new.json"
    assert json.loads(old.read_text("utf-8"))["cwcf_export"] == 1
    assert not main(["export", str(old), "-o", str(new)])
    jsonschema.validate(json.loads(new.read_text("utf-8")), SCHEMA)
    known = np.arange(x.shape[1]) == 1
    for _, plan, terms in (read_export(old), read_export(new), from_document(document(model))):
        assert_same(replay(plan, terms, x), model.replay(x))
        assert_same(replay(plan, terms, x, known), model.replay(x, [model.features[1]]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"cwcf_export": 3}, "later release"),
        ({"plan": [{"order": [], "then": 0}]}, "damaged"),
        ({"features": None}, "damaged"),
    ],
)
def test_a_damaged_export_is_refused(change, words, tmp_path):
    content = read_export(FIXTURES / "format_2_protocol.export.json").document | change
    (tmp_path / "m.json").write_text(json.dumps(content))
    with pytest.raises(cwcf.InputError, match=words):
        read_export(tmp_path / "m.json")
