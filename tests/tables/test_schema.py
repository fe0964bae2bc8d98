"""Frames, single values, labels and terms as Python callers give them."""

import datetime
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cwcf.errors import CwcfWarning, InputError
from cwcf.files.pricing.error_costs import read_answer_costs
from cwcf.files.pricing.price_list import PriceList, read_prices
from cwcf.files.tables import labels
from cwcf.files.tables.frames import as_table
from cwcf.files.tables.notation import Notation
from cwcf.files.tables.schema import Schema
from cwcf.fit.inputs import as_labels

DAY = datetime.date(1970, 1, 11)
COLUMNS = {
    "dose": [1.5, None, 3.0],
    "pain": ["low", "high", None],
    "smokes": [True, False, None],
    "seen": [DAY, None, DAY],
}
ENCODED = [[1.5, 1, 1, 10], [np.nan, 0, 0, np.nan], [3, np.nan, np.nan, 10]]


def through_json(saved):
    return json.loads(json.dumps(saved, allow_nan=False))


def schema_of(columns, categorical=()):
    schema = Schema.infer(as_table(columns), list(columns), categorical)
    return Schema.from_json(through_json(schema.to_json()))


def records(columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [{name: cell for name, cell in row.items() if cell is not None} for row in rows]


def nullable(columns):
    frame = pd.DataFrame(columns).convert_dtypes()
    return frame.assign(seen=pd.to_datetime(frame["seen"]), pain=frame["pain"].astype("category"))


@pytest.mark.parametrize(
    "make", [dict, records, pd.DataFrame, nullable, pl.DataFrame, pl.LazyFrame, pa.table]
)
def test_any_table_goes_by_name(make):
    backwards = make(dict(reversed(COLUMNS.items())))
    np.testing.assert_array_equal(schema_of(COLUMNS).encode_rows(backwards, True, "it"), ENCODED)
    table = as_table(backwards)
    np.testing.assert_array_equal(Schema.infer(table, list(COLUMNS)).encode(table), ENCODED)


def test_rows_without_names_go_by_position():
    schema, rows = schema_of(COLUMNS), list(zip(*COLUMNS.values(), strict=True))
    np.testing.assert_array_equal(schema.encode_rows(rows, True, "it"), ENCODED)
    with pytest.raises(InputError, match="X has 2 features, but it is expecting 4"):
        schema.encode_rows(np.zeros((1, 2)), True, "it")
    with pytest.raises(InputError, match="no column 'pain'"):
        schema.encode_rows([{"dose": 1}], True, "it")


FLAGS = [[True, False], [1, 0], [1.0, 0.0], ["TRUE", "FALSE"], ["yes", "no"], ["1", "0"]]


@pytest.mark.parametrize("at_fit", FLAGS)
@pytest.mark.parametrize("in_use", FLAGS)
def test_a_flag_is_the_same_however_it_is_written(at_fit, in_use):
    schema = schema_of({"flag": at_fit})
    assert schema.encode_rows(pd.DataFrame({"flag": in_use}), True, "it").tolist() == [[1], [0]]
    assert [schema.encode_value(0, each) for each in in_use] == [1, 0]


def test_a_code_is_the_same_with_any_decimals_but_not_with_a_leading_zero():
    schema = schema_of({"grade": ["1.5", "2.0", "389"]}, ["grade"])
    assert schema.encode_values(0, [2, "2", "1,50", 389.0], "It").tolist() == [1, 1, 0, 2]
    with pytest.warns(CwcfWarning, match="It, row 0, column 'grade': '0389' was not seen"):
        assert np.isnan(schema.encode_values(0, ["0389"], "It")).all()


def test_a_declared_category_that_was_never_filled_stays_missing():
    schema = schema_of({"note": [None, None]}, ["note"])
    assert np.isnan([*schema.encode_values(0, ["a", 1], "It"), schema.encode_value(0, "a")]).all()


def test_the_notation_of_the_fit_settles_only_what_is_open():
    notation = Notation(",", ("-999",), "dmy")
    schema = Schema.from_json(Schema(["x", "day"], [None, None], (1,), (), notation).to_json())
    for typed, value in [("7.100", 7100), ("7,1", 7.1), ("7.1", 7.1), (-999.0, np.nan)]:
        np.testing.assert_equal(schema.encode_value(0, typed), value)
        np.testing.assert_equal(schema.encode_values(0, [typed], "It"), [value])
    assert [schema.encode_value(1, each) for each in ("01/02/1970", "01/13/1970")] == [31, 12]
    assert schema.encode_value(0, "<2,5") < 2.5 < schema.encode_value(0, ">2,5")


@pytest.mark.parametrize(
    ("place", "value"),
    [(0, "yes"), (0, np.inf), (0, [1]), (0, "1,234"), (1, "mid"), (3, 44000.0), (3, "01/02/2024")],
)
def test_a_value_that_cannot_be_read_names_its_feature(place, value):
    with pytest.raises(InputError, match=list(COLUMNS)[place]):
        schema_of(COLUMNS).encode_value(place, value)


def test_values_are_shown_in_the_users_units():
    schema = schema_of(COLUMNS)
    shown = [schema.show(place, value) for place, value in enumerate(ENCODED[0])]
    assert shown == ["1.5", "low", "True", "1970-01-11"]
    assert [schema.kind(place) for place in (0, 1, 3)] == ["number", "category", "date"]


@pytest.mark.parametrize(
    "y",
    [
        np.array([True, False, True]),
        np.array([b"\xff", b"a", b"a"]),
        [b"x", b"y", b"x"],
        pd.Series([b"x", b"y", b"x"]),
        pd.cut([1, 5, 9], [0, 4, 10]),
        pd.Series(pd.cut([1, 5, 9], [-np.inf, 4.5, np.inf], right=False)),
        pd.Series([True, False, True], dtype="boolean"),
        pl.Series(["a", "b", "a"]),
        np.array(["2020-01-01", "2021-01-01", "2020-01-01"], "M8[ns]"),
        [DAY, DAY.replace(day=1), DAY],
        [Decimal("1.5"), Decimal(2), Decimal(2)],
        np.array([0, 2, 2], np.uint8),
    ],
)
def test_labels_come_back_as_they_went_in(y):
    given = as_labels(y, 3)
    classes, numbers = labels.number_classes(given, "y", warn=False)
    loaded = labels.labels_from_json(through_json(labels.labels_to_json(classes)))
    assert list(loaded[numbers]) == list(y) and loaded.dtype == classes.dtype
    assert labels.class_numbers(given, loaded).tolist() == numbers.tolist()


def price_table(**more):
    return {"feature": list(COLUMNS), "price": [1, 2, 3, 4], **more}


def test_workflow_columns_survive_a_table_and_json():
    schema = schema_of(COLUMNS)
    given = price_table(
        group=["Lab", None, None, "lab"],
        delayed=["Yes", "", "no", "x"],
        mandatory=[False, 1, None, "N"],
        requires=["pain = high; smokes=1", "", "seen", "-"],
    )
    first = read_prices(given, schema)
    again = read_prices(first.as_table(schema), schema)
    for listed in (first, again, PriceList.from_json(through_json(first.to_json()))):
        assert (listed.delayed.tolist(), listed.mandatory.tolist()) == ([1, 0, 0, 1], [0, 1, 0, 0])
        assert (listed.requires, listed.groups) == (((0, 1, 0), (0, 2, 1), (2, 3, None)), ["Lab"])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"delayed": ["no", "2 days", "", ""]}, "row 1, column 'delayed': '2 days' is neither"),
        ({"requires": ["", "", "pian", ""]}, "row 2, column 'requires': .*Did you mean 'pain'"),
        ({"requires": ["pain=mid", "", "", ""]}, "row 0, .*'pain' cannot be 'mid'"),
        ({"requires": ["pain=", "", "", ""]}, "gives no value"),
        ({"requires": ["pain=low;pain=high", "", "", ""]}, "two values at once"),
        ({"requires": ["pain", "dose", "", ""]}, "row 0, .*'dose' requires 'pain' requires 'dose'"),
        ({"requires": ["", "pain", "", ""]}, "'pain' requires 'pain'"),
    ],
)
def test_bad_workflow_columns(more, message):
    with pytest.raises(InputError, match=message):
        read_prices(price_table(**more), schema_of(COLUMNS))


def test_a_price_column_that_is_not_used_gets_a_note():
    with pytest.warns(CwcfWarning, match="'delay' is not used. Did you mean 'delayed'"):
        assert not read_prices(price_table(delay=[1] * 4), list(COLUMNS)).delayed.any()


def test_a_column_that_is_no_class_is_one_more_answer():
    given = {"refer": [3, 2], "true": ["b", "a"], "b": [0, 9], "a": [7, 0], "why": ["x", "y"]}
    costs, extra = read_answer_costs(given, ["a", "b"])
    assert (costs.tolist(), extra) == ([[0, 9, 2], [7, 0, 3]], ["refer"])


def test_rows_and_a_price_file_need_only_numpy_and_chardet(tmp_path):
    (tmp_path / "prices.csv").write_text("feature;price\ngröße;1,5\npain;2\n", "utf-8-sig")
    program = """
import sys
sys.modules.update(dict.fromkeys("pandas scipy sklearn narwhals pyarrow python_calamine".split()))
from cwcf.files.pricing.price_list import read_prices
from cwcf.files.tables.schema import Schema
schema = Schema(["gr\\xf6\\xdfe", "pain"], [None, ["high", "low"]])
print(schema.encode_rows([["2", "low"]], True, "it"), read_prices(sys.argv[1], schema).prices)
"""
    command = [sys.executable, "-c", program, tmp_path / "prices.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "[[2. 1.]] [1.5 2. ]\n", done.stderr
