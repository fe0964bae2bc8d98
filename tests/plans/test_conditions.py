"""Conditions as people type them, and prerequisites that are thresholds."""

import json

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.conditions import Bound, Values
from cwcf.files.pricing.comparisons import read_condition, write_comparisons
from cwcf.files.tables.notation import Notation
from cwcf.files.tables.schema import Schema
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps

NAMES = ["age", "salt and pepper", "a<b", "grade", "seen", "smoker"]
LEVELS = [None, ["black", "black and white", "no", '5", or <6'], None, ["low", "mid", "top"]]
SCHEMA = Schema(NAMES, [*LEVELS, None, None], dates=(4,), flags=(5,), ordered=(3,))
ABOVE_55, BELOW_5 = Values(low=Bound(55)), Values(high=Bound(5, after=False))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age>55", [[(0, ABOVE_55)]]),
        (" Age ≥ 55 ", [[(0, Values(low=Bound(55, after=False)))]]),
        (
            "a<b < 5 AND age > 55 or age == 3",
            [[(2, BELOW_5), (0, ABOVE_55)], [(0, Values.of([3]))]],
        ),
        ("salt and pepper = black and white", [[(1, Values.of([1]))]]),
        ("salt and pepper = no and age > 55", [[(1, Values.of([2])), (0, ABOVE_55)]]),
        ('salt and pepper in [black, "5"", or <6"]', [[(1, Values.of([0, 3]))]]),
        ("salt and pepper not in [black, no]", [[(1, Values.of([1, 3]))]]),
        ("grade > low", [[(3, Values.of([1, 2]))]]),
        ("seen <= 1970-01-03 00:00", [[(4, Values(high=Bound(2)))]]),
        ("grade in ['low', “top”]", [[(3, Values.of([0, 2]))]]),
        ("smoker != yes", [[(5, Values.of([0]))]]),
    ],
)
def test_a_condition_is_read_and_written_back(text, expected):
    assert read_condition(text, SCHEMA) == expected
    for feature, values in expected[0]:
        [again] = write_comparisons(feature, values, SCHEMA)
        assert read_condition(again, SCHEMA) == [[(feature, values)]]


@pytest.mark.parametrize("sign", ["<", "<=", "=", ">=", ">"])
def test_a_date_with_no_time_stands_for_the_whole_day(sign):
    moments = np.array([1.99, 2, 2.5, 2.99, 3, 3.5])
    [[(_, values)]] = read_condition(f"seen {sign} 1970-01-03", SCHEMA)
    by_day = pd.DataFrame({"day": moments // 1}).eval(f"day {'==' if sign == '=' else sign} 2")
    assert values.holds(moments).tolist() == by_day.tolist()


@pytest.mark.parametrize("notation", [Notation(), Notation(decimal=","), Notation(missing=("0",))])
@pytest.mark.parametrize("cut", [0.0, 1.234, 0.1 + 0.2, 1234567.5, -1e-9])
def test_a_threshold_is_written_exactly_in_any_notation(notation, cut):
    schema, values = Schema(["x"], [None], notation=notation), Values(high=Bound(cut))
    assert read_condition(*write_comparisons(0, values, schema), schema) == [[(0, values)]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("agee > 5", "Did you mean 'age'"),
        ("age > 5 and grade = mud", "Did you mean 'mid'"),
        ("salt and pepper > no", "no order"),
        ("age =< 5", "one sign"),
        ("age > old", "takes a number"),
        ("age >", "no value"),
        ("(age > 5 or age < 1) and smoker = 1", "Brackets"),
        ("age", "compares nothing"),
        ("grade in [low", "closing bracket"),
        (" or ".join(["age = 1"] * 40), "30 comparisons"),
    ],
)
def test_a_wrong_condition_names_its_cause(text, words):
    with pytest.raises(cwcf.InputError, match=words):
        read_condition(text, SCHEMA)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["protocol", "panel"])
def test_a_test_that_requires_a_threshold_is_bought_only_beyond_it(method, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.uniform(30, 80, 600), "scan": random.normal(size=600)})
    y = (X["age"] > 55) & (X["scan"] > 0)
    prices = {"feature": ["age", "scan"], "price": [0, 5], "requires": ["", "age>55"]}
    cwcf.CostAwareClassifier(prices, 200, method=method, effort=0.1).fit(X, y).model_.save(
        tmp_path / "m.cwcf"
    )
    model = cwcf.Model.load(tmp_path / "m.cwcf")
    assert model.goal.prices.as_columns(model.schema)["requires"] == [None, "age>55"]
    assert "age is above 55" in model.describe()
    out = model.acquire(X)
    assert np.array_equal(out.bought[:, 1], X["age"] > 55) and (out.label == y).mean() > 0.95
    service = Steps(model)  # it remembers steps, and must not take 55 for 55.01
    for age, next_ in [(55.01, ["scan"]), (55, []), (55.01, ["scan"])]:
        request = read_request(json.dumps({"bought": {"age": age}}).encode(), model)
        assert service.after(request)["next"] == next_
    with pytest.raises(cwcf.InputError, match="only if age is above 55"):
        model.new_case(known={"age": 55}).tell("scan", 1.0)
