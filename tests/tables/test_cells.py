"""Moments, times, holes and labels as programs export them, against known values."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pytest

from cwcf.cli import main
from cwcf.errors import CwcfWarning, InputError
from cwcf.files.tables.frames import as_table
from cwcf.files.tables.labels import number_classes
from cwcf.files.tables.schema import Schema

MOMENTS = [  # 18:00 UTC on 20 January 1970
    "1970-01-20 18:00:00+00",
    "1970-01-20 20:00:00.000+02",
    "1970-01-20T18:00:00.000000000Z",
    "1970-01-20 18:00:00 UTC",
    "1970-01-20 23:30:00.0000000 +05:30",
    "1970-01-20 13:00:00 -0500 EST",
    "1970-01-20T19:00+01:00[Europe/Paris]",
    "1970-01-20-18.00.00.000000",
    "19700120T180000Z",
    "20JAN1970:18:00:00",
    "20jan1970 18:00:00",
    "20-JAN-70 06.00.00.000000 PM",
    "Jan 20 1970  6:00PM",
    "Tue, 20 Jan 1970 18:00:00 GMT",
    "Tue Jan 20 18:00:00 UTC 1970",
    "Tue Jan 20 1970 19:00:00 GMT+0100 (Central European Time)",
    "Tuesday, January 20, 1970 at 6:00 p.m.",
]
TIMES = [
    *[(text, 18) for text in ("18:00", "6:00 PM", "6 pm", "18:00:00.000", "18:00:00+02")],
    *[(text, 36) for text in ("36:00:00", "1 day, 12:00:00", "1 days 12:00:00", "P1DT12H")],
    *[(text, 1.5) for text in ("1h 30m", "PT90M", "1 hour 30 minutes")],
    *[("-1:30", -1.5), ("-1 days +22:30:00", -1.5), ("12:00 AM", 0)],
    *[(datetime.time(18), 18), (datetime.timedelta(hours=36), 36)],
]


def schema_of(cells):
    return Schema.from_json(Schema.infer(as_table({"x": cells}), ["x"]).to_json())


@pytest.mark.parametrize("text", MOMENTS)
def test_moments(column, text):
    assert column([text, text]) == ([19.75, 19.75], None, "")
    assert schema_of([text]).encode_value(0, text) == 19.75


@pytest.mark.parametrize(("cell", "hours"), TIMES)
def test_times_and_durations(cell, hours):
    schema = schema_of([cell])
    assert (schema.kind(0), schema.encode_value(0, cell)) == ("time", hours / 24)
    assert schema.encode_value(0, schema.show(0, hours / 24)) == hours / 24


def test_times_are_shown_as_times_and_take_no_bare_number():
    schema = schema_of(["05:20"])
    shown = [schema.show(0, seconds / 86400) for seconds in (19200, 0, 95410, 0.25, -600)]
    assert shown == ["05:20", "00:00", "26:30:10", "00:00:00.25", "-00:10"]
    with pytest.raises(InputError, match="takes a time such as 14:30, not 8.0"):
        schema.encode_value(0, 8.0)


@pytest.mark.parametrize(
    "cells", [["1:20", "1:40", "1:80"], ["08:00-12:00", "12:00-16:00"], ["10 m", "5 m"]]
)
def test_what_only_looks_like_a_time_stays_a_category(column, cells):
    assert column(cells)[1] == cells


def test_no_past_date_lies_in_the_future(column):
    soon = datetime.date.today() + datetime.timedelta(40)
    values, _, notes = column([soon.strftime("15 %b %y"), "1 Jan 00"])
    taken = datetime.date(soon.year - 100, soon.month, 15)
    assert values == [(taken - datetime.date(1970, 1, 1)).days, 10957]
    assert f"in the 20th century, in {taken.year}" in notes


def test_a_model_keeps_the_century_of_its_fit():
    earlier = Schema.from_json({"features": ["x"], "levels": [None], "dates": [0]})
    for schema, year in [(earlier, 2068), (schema_of(["1968-03-14"]), 1968)]:
        assert schema.show(0, schema.encode_value(0, "03/14/68")) == f"{year}-03-14"


@pytest.mark.parametrize(
    ("cells", "options", "levels", "note"),
    [
        (["EU", "NA"], {}, ["EU", "NA"], "--missing NA"),
        (["Europe", "NA"], {}, ["Europe", "NA"], "--missing NA"),
        (["EU", "NA", ""], {}, ["EU"], "spell it out"),
        (["EU", "NA"], {"missing": "NA"}, ["EU"], ""),
        (["1", "2", "NA"], {"categorical": ["x"]}, ["1", "2"], ""),
    ],
)
def test_na_is_a_category_unless_there_are_signs_of_holes(column, cells, options, levels, note):
    _, found, notes = column(cells, **options)
    assert found == levels and note in notes and bool(notes) == bool(note)


def test_na_is_a_hole_in_a_file_that_writes_its_holes_so(read):
    dataset, _ = read("dose,pain,region,outcome\nNA,low,EU,a\n1,NA,NA,b\n")
    assert dataset.levels == {"pain": ["low"], "region": ["EU", "NA"]}


@pytest.mark.filterwarnings("ignore:.*has 'NA'")
def test_new_rows_read_na_as_the_fit_did():
    for cells, code in [(["EU", "NA"], 1), (["EU", "US"], np.nan)]:
        schema = schema_of(cells)
        found = [schema.encode_value(0, "NA"), *schema.encode_values(0, ["NA", ""], "It")]
        np.testing.assert_array_equal(found, [code, code, np.nan])


@pytest.mark.parametrize("error", ["#DIV/0!", "#NAME?", "#WERT!", "#¡VALOR!", "#NV", "Err:502"])
def test_a_spreadsheets_error_values_are_missing(column, error):
    values, _, notes = column([1, error, 3])
    np.testing.assert_array_equal(values, [1, np.nan, 3])
    assert f"row 3, column 'x': a spreadsheet's error values, such as {error}," in notes


def test_a_few_answers_with_a_word_are_categories_and_measurements_are_not(column):
    with pytest.warns(CwcfWarning, match="words such as 'more' beside numbers"):
        assert schema_of([0, 1, 2, "more"] * 3).levels == [["0", "1", "2", "more"]]
    with pytest.raises(InputError, match="row 92, column 'x': 'more' is not a number"):
        column([*range(30)] * 3 + ["more"])


def test_two_numbers_in_a_cell_are_not_one(column):
    with pytest.raises(InputError, match="row 3, column 'x': '100,1000' can be read"):
        column([5, "100,1000"])
    with pytest.raises(InputError, match="not '100,1000'"):
        schema_of([1.5, 2]).encode_value(0, "100,1000")
    assert column(["2,5", "100,1000"])[0] == [2.5, 100.1]
    assert column([5, "100,1000"], decimal=",")[0] == [5, 100.1]


def test_the_largest_numbers(read):
    rows = "".join(f"{value},{'ab'[value > 0]}\n" for value in [1.7e308, -1.7e308, -999, 5] * 6)
    dataset, notes = read("x,outcome\n" + rows)
    assert dataset.x[:2, 0].tolist() == [1.7e308, -1.7e308] and "overflow" not in notes
    with pytest.raises(InputError, match="row 1, column 'x'"):
        schema_of([1, 10**400, 2])


SURVEY = 'Pain?,Smoker?,Outcome?\n"{""Id"":""1""}","{""Id"":""2""}","{""Id"":""3""}"\n'


@pytest.mark.parametrize("answers", [("low", "high"), (1.5, 2.5)])
def test_a_surveys_three_headers(read, answers):
    rows = f"{answers[0]},yes,ill\n{answers[1]},no,well\n" * 10
    dataset, notes = read("pain,smokes,outcome\n" + SURVEY + rows)
    assert (len(dataset.x), dataset.classes) == (20, ["ill", "well"]) and "row 2, 3:" in notes


def test_twin_columns_matter_only_if_used(read):
    content = "a,done,done,outcome\n1,x,y,ill\n2,x,y,well\n"
    with pytest.raises(InputError, match="two columns are named 'done'.*--ignore"):
        read(content)
    assert read(content, ignore=["done"])[0].features == ["a"]
    frame = pd.DataFrame([[1, 2, 3]], columns=["done", "done", "a"])
    assert Schema(["a"], [None]).encode_rows(frame, True, "it") == [[3]]


def test_short_rows_end_in_blanks(read):
    dataset, notes = read("outcome,a,b\nill,1\nwell,2,3\n")
    np.testing.assert_array_equal(dataset.x, [[1, np.nan], [2, 3]])
    assert "row 2: the row is short" in notes
    with pytest.raises(InputError, match="row 2: it has 2 cells"):
        read("outcome a b\nill 1\nwell 2 3\n")


def test_rows_with_no_outcome_are_left_out(read):
    dataset, notes = read("a,outcome\n1,ill\n2,\n3,well\n4,NA\n5,ill\n", test_rows=2)
    assert dataset.x[:, 0].tolist() == [1, 3, 5] and "2 of 5, the first being row 3" in notes
    assert dataset.test_rows == 1


def test_a_model_remembers_that_a_blank_is_no(tmp_path, capsys):
    past, new, model = (str(tmp_path / name) for name in ("past.csv", "new.csv", "model"))
    (tmp_path / "past.csv").write_text("Tick,outcome\n" + "x,ill\n,well\n" * 15)
    (tmp_path / "new.csv").write_text("id,tick\n1,\n2,x\n")
    with pytest.warns(CwcfWarning, match="only 'x' and blanks.*--blank-is-no"):
        schema_of(["x", None] * 15)
    flags = "--target outcome --error-cost 200 --method protocol --effort 0.1 --folds 0"
    assert main(["fit", past, *flags.split(), "--blank-is-no", "tick", "-o", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, new]) == 0
    answers = [line.split(",") for line in capsys.readouterr().out.splitlines()[1:]]
    assert [answer[1:4] for answer in answers] == [["well", "1", "Tick"], ["ill", "1", "Tick"]]


@pytest.mark.parametrize("kind", [int, float, str])
def test_an_amount_is_no_target_and_a_hundred_codes_are(kind):
    random = np.random.default_rng(0)
    amounts = random.normal(120, 18, 300).round().astype(int).astype(kind)
    both_cures = "holds an amount, and not classes. To estimate it, use --score .* Or cut it into"
    with pytest.raises(InputError, match=both_cures):
        number_classes(amounts, "y")
    for codes in (np.arange(300) % 100, random.integers(100, size=400)):
        assert len(number_classes(codes.astype(kind), "y", warn=False)[0]) == len(set(codes))
    with warnings.catch_warnings(record=True, action="always") as notes:
        number_classes((np.arange(500) % 100 * 7).astype(kind), "y")
    assert "Is it an amount?" in str(notes[0].message)


def test_a_slip_in_letter_case_makes_no_new_category_or_class(read, column):
    dataset, notes = read("pain,outcome\nlow,ill\nlow,well\nLow,Ill\nlow.,ill\nhigh,well.\n")
    assert (dataset.levels, dataset.x[:, 0].tolist()) == ({"pain": ["high", "low"]}, [1] * 4 + [0])
    assert (dataset.classes, dataset.y.tolist()) == (["ill", "well"], [0, 1, 0, 0, 1])
    assert "read as one" in notes
    for apart in (["AA", "Aa", "aa"], ["AABB", "Aabb", "aabb"], ["MA", "mA"]):
        assert column(apart)[1] == apart


def test_amounts_with_one_unit_are_numbers():
    with pytest.warns(CwcfWarning, match="is read as numbers, in kg"):
        schema = schema_of([f"{amount / 2} kg" for amount in range(12)])
    assert schema.encode_values(0, ["2.5 kg", "3kg", 4], "It").tolist() == [2.5, 3, 4]
    with pytest.raises(InputError, match="not '5 lb'"):
        schema.encode_value(0, "5 lb")
