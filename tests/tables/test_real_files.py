"""Files as people have them, each against the values that it is known to hold."""

import datetime
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from cwcf.data.rows import Dataset
from cwcf.errors import InputError
from cwcf.files import limits
from cwcf.files.pricing.error_costs import read_answer_costs
from cwcf.files.pricing.price_list import read_prices
from cwcf.files.tables import reading

HEADER = ["marker", "age", "outcome"]
ROWS = [[row + 0.5, 30 + row % 7, ["well", "sick"][row % 2]] for row in range(12)]
X, Y = [row[:2] for row in ROWS], [1, 0] * 6


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


CLEAN = lines([HEADER, *ROWS])


def assert_clean(dataset, features=HEADER[:2]):
    assert (dataset.x.tolist(), dataset.y.tolist(), dataset.features) == (X, Y, features)


ARFF = "% a remark\n@RELATION r\n@attribute 'marker' real\n@attribute age numeric\n"
NUMBERED = [[place, *row] for place, row in enumerate(ROWS)]
FORMS = {
    "spaces": (lines([HEADER, *ROWS], " "), ""),
    "aligned": (lines([["", *row, ""] for row in [HEADER, *ROWS]], "   "), ""),
    "spaces and decimal commas": (lines([HEADER, *ROWS], " ").replace(".", ","), ""),
    "R": (lines([HEADER, *NUMBERED], "\t"), "column 1 has no name"),
    "R with spaces": (lines([[f'"{name}"' for name in HEADER], *NUMBERED], " "), "has no name"),
    "ARFF": (f"{ARFF}@attribute outcome {{well,sick}}\n\n@data\n%\n{lines(ROWS)}", ""),
    "comments": ("# made by a, b, c\n# outcome\n" + CLEAN, ""),
    "footnote": (CLEAN + "Source: the register,,\n", "row 14: this looks like a footnote"),
    "footnotes": (CLEAN + "\n* measured twice, at rest\n(12 rows)\n", "row 15, 16: this looks"),
    "total": (CLEAN + "Total,388,\n", "row 14: this looks like a row of totals"),
    "mean": (CLEAN + "Mean,32.6,\nSource: us\n", "row 14: this looks like a row of totals"),
    "statistics": (CLEAN + "Mean,32.6,\nSD,2,\nMax,36,\n", "row 14, 15, 16: this looks like"),
    "indented footnote": (CLEAN + ",Source: us,\n", "row 14: this looks like a footnote"),
    "unlabelled total": (CLEAN + "72,391,\n", "row 14: this looks like a row of totals"),
    "subtotal": (lines([HEADER, *ROWS[:6], ["Subtotal", 195, ""], *ROWS[6:]]), "row 8: this"),
    "units": (lines([HEADER, ["mg/l", "years", ""], *ROWS]), "row 2: this looks like a row of u"),
    "one unit": (lines([HEADER, ["[10^9/l]", "", "class"], *ROWS]), "a row of units"),
    "dashes for units": (lines([HEADER, ["-", "-", ""], *ROWS]), "a row of units"),
    "a no-break space": (
        CLEAN.replace("well", "very\u00a0well", 1).replace(",well", ",very well"),
        "",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_clean_rows(read, form):
    dataset, notes = read(FORMS[form][0])
    assert_clean(dataset)
    assert FORMS[form][1] in notes and bool(notes) == bool(FORMS[form][1])


@pytest.mark.parametrize("word", ["average", "total"])
def test_a_category_that_sounds_like_a_summary_stays(column, word):
    values, levels, notes = column(["low", "low", "high"] * 4 + [word])
    assert levels[int(values[-1])] == word and len(values) == 13 and not notes


def test_a_slip_in_the_first_case_is_not_taken_for_units(read):
    with pytest.raises(InputError, match="row 2, column 'marker': 'high' is not a number"):
        read(lines([HEADER, ["high", "", "well"], *ROWS]))


@pytest.mark.parametrize("index", [range(12), "abcdefghijkl"])
def test_a_label_that_is_the_targets_name_is_no_header(read, index):
    rows = [[name, *row] for name, row in zip(index, ROWS, strict=True)]
    assert_clean(read(lines([["", "marker", "age", "sick"], *rows]), "sick")[0])


def test_a_file_with_no_header(read):
    assert_clean(read(lines(ROWS), 3, header="none")[0], ["1", "2"])
    for content, target in [(lines(ROWS), 3), (lines(ROWS), "sick"), ("a,x,p\nb,y,q\n" * 4, 3)]:
        with pytest.raises(InputError, match="--header none"):
            read(content, target)


def test_a_header_by_its_row_and_one_of_numbers(read):
    assert_clean(read("a,b,outcome\n\n" + CLEAN, header=3)[0])
    assert_clean(read(lines([[400, 410, "outcome"], *ROWS]))[0], ["400", "410"])
    assert_clean(read(lines([[0, 1, 2], *ROWS]), 2)[0], ["0", "1"])


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "болен"), ("shift_jis", "病気")])
def test_another_encoding_is_named_or_noted(read, encoding, word):
    content = CLEAN.replace("sick", word).encode(encoding)
    dataset, notes = read(content, encoding=encoding)
    assert dataset.classes == ["well", word] and not notes
    assert "--encoding" in read(content)[1]
    with pytest.raises(InputError, match="is not utf-8.*--encoding"):
        read(content, encoding="utf8")


@pytest.mark.parametrize("word", ["µg °C", "£4", "“é”"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_the_usual_encodings_need_no_flag_even_in_a_tiny_file(read, encoding, word):
    assert read(f"a,outcome\n1,x\n2,{word}\n".encode(encoding))[0].classes == ["x", word]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"encoding": "hex"}, "no encoding 'hex'"),
        ({"header": "0"}, "from 1, or none"),
        ({"header": 99}, "row 99, is blank"),
        ({"date_order": "ymd"}, "dmy or mdy"),
    ],
)
def test_bad_reading_options(read, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


@pytest.mark.parametrize("code", ["-999", "9999", "-1", "99"])
def test_a_code_for_missing_is_pointed_out_and_can_be_named(column, code):
    cells = [f"{code}.0"] * 3 + [place / 4 for place in range(20)]
    values, _, notes = column(cells)
    assert values[0] == float(code) and f"--missing={code}" in notes
    values, _, notes = column(cells, missing=[code])
    assert np.isnan(values[:3]).all() and values[3:] == cells[3:] and not notes


@pytest.mark.parametrize("cells", [range(60, 100), [-1, 0, 1] * 5, [-1, 1] * 6, range(-1, 15)])
def test_ordinary_extremes_are_no_codes(column, cells):
    assert "--missing" not in column(cells)[2]


def test_words_for_missing(column):
    values, _, _ = column(["#NULL!", ".a", "unk", 1, 2, 3], missing=".a,UNK")
    np.testing.assert_array_equal(values, [np.nan] * 3 + [1, 2, 3])
    assert column(["UNK", "x", "y"], missing="UNK")[1] == ["x", "y"]


def test_leading_zeros_mark_codes_but_not_padded_amounts(column):
    assert column(["0389", "389"] * 3)[:2] == ([0, 1] * 3, ["0389", "389"])
    assert column(["038.9", "38.9"] * 3)[1] == ["038.9", "38.9"]
    amounts = [7 * place % 50 for place in range(60)]
    values, levels, notes = column([f"{each:03}" for each in amounts])
    assert (values, levels) == (amounts, None) and "declare the column categorical" in notes


def test_censored_values_rank_past_their_limits(column):
    values, _, notes = column([-1, "<0", 0, 2.499, "< 2.5", 2.5, 8, ">8", 8.001, "≥9"])
    assert (np.diff(np.float32(values)) > 0).all() and "censored values, such as '<0'" in notes
    assert column(["<0,1"] * 9 + ["0,4"])[0][-1] == 0.4
    assert column(["<40", "40-60", ">60"])[1] == ["40-60", "<40", ">60"]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d 12:00 AM"]
)
def test_dates_are_days(column, form):
    days = [datetime.date(1970, 1, 1) + datetime.timedelta(each) for each in (1, 30, 365)]
    assert column([each.strftime(form) for each in days])[:2] == ([1, 30, 365], None)


def test_months_are_dates_and_seasons_are_not(column):
    assert column(["1970-01", "1970-02"])[0] == [0, 31]
    assert column(["2011-12", "2012-13"])[1] == ["2011-12", "2012-13"]


@pytest.mark.parametrize(
    "cells",
    [["1.2.10", "1.3.11"], ["1.13.10", "1.2.10"], ["1.2.3", "13.2.10"], ["10-10-10", "5-10-10"]],
)
def test_codes_that_look_like_short_dates_are_categories(column, cells):
    _, levels, notes = column(cells)
    assert levels == cells and "is read as codes" in notes and "--date-order" in notes


def test_short_dates_are_dates_where_their_order_is_plain_or_stated(column):
    assert column(["2.1.70", "31.1.70"]) == ([1, 30], None, "")
    assert column(["2.1.70", "3.1.70"], date_order="mdy") == ([31, 59], None, "")


def test_an_open_order_of_day_and_month_is_never_guessed(column):
    cells = ["01/02/1970", "03/01/1970 06:00"]
    with pytest.raises(InputError, match="row 2, column 'x': '01/02/1970' .*--date-order"):
        column(cells)
    assert column(cells, date_order="dmy")[0] == [31, 2.25]
    assert column(cells, date_order="mdy")[0] == [1, 59.25]
    with pytest.raises(InputError, match="row 4, column 'x': '1970-02-30' is not a date"):
        column(["1970-01-01", "1970-01-02", "1970-02-30"])


@pytest.mark.parametrize("mark", [",", "; ", "|"])
def test_several_answers_in_a_cell_are_pointed_out(column, mark):
    cells = [mark.join(each) for each in ("a", "ab", "ac", "bc", "abc", "b")]
    assert "several answers in a cell" in column(cells)[2]


def test_stata_and_typed_parquet(read, tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    for version in (114, 118):
        frame.astype({"outcome": "category"}).to_stata(
            tmp_path / "t.dta", write_index=False, version=version
        )
        assert_clean(read(tmp_path / "t.dta")[0])
    typed = frame.assign(marker=frame["marker"].map(Decimal), tags=[["a"]] * 12)
    typed.set_axis(list("abcdefghijkl")).to_parquet(path := tmp_path / "t.parquet")
    assert_clean(read(path, ignore=["tags"])[0])
    with pytest.raises(InputError, match="column 'tags', holds a list"):
        read(path)


def test_nominal_numbers_in_arff_are_categories(read):
    content = "@relation r\n@attribute a {1,2}\n@attribute outcome {'x y',z}\n@data\n1,'x y'\n2,z\n"
    dataset, _ = read(content)
    assert (dataset.levels, dataset.classes) == ({"a": ["1", "2"]}, ["x y", "z"])


def test_a_sheet_by_name(read, workbook):
    path = workbook(codebook=[["variable"], *([name] for name in HEADER)], data=[HEADER, *ROWS])
    assert_clean(read(path, sheet="Data")[0])
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'dta'. Did you mean 'data'"):
        read(path, sheet="dta")


def test_a_merged_cell_holds_for_all_its_rows_and_columns(read, workbook):
    rows = [["feature", "price", "group", "group_fee"], ["a", 1, "lab", 10], ["b", 4], ["c", 2]]
    listed = read_prices(workbook(["C2:C3", "D2:D3"], s=rows), list("abc"))
    assert (listed.members.T.tolist(), listed.fees.tolist()) == ([[1, 1, 0]], [10])
    rows = [
        ["A study"],
        ["tests", None, "outcome"],
        HEADER[:2],
        [1, None, "x"],
        [2, 3],
        [4, 5, "y"],
    ]
    dataset, _ = read(workbook(["A1:C1", "A2:B2", "C2:C3", "A4:B4", "C4:C5"], s=rows))
    assert (dataset.x.tolist(), dataset.y.tolist()) == ([[1, 1], [2, 3], [4, 5]], [0, 0, 1])


@pytest.mark.parametrize(
    ("saved", "is_read"), [("<v />", False), ("<v>0</v>", False), ("<v>7</v>", True)]
)
def test_formulas_need_a_saved_value(read, workbook, tmp_path, saved, is_read):
    path = workbook(s=[[*HEADER, "sum"], *([*row, "=3+4"] for row in ROWS)])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path := tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
            new.writestr(name, content.replace(b"<v />", saved.encode()))
    assert_clean(read(path, ignore=["sum"])[0])
    if is_read:
        assert read(path)[0].x[:, 2].tolist() == [7] * 12
    else:
        with pytest.raises(InputError, match="row 2, column 'sum': .*no saved value. Open"):
            read(path)


@pytest.mark.parametrize(("down", "right"), [(0, 0), (3, 2)])
@pytest.mark.parametrize("costs", [[[0, 50], [400, 0]], [[0, 1], [1, 0]]])
def test_an_error_cost_table_with_a_blank_corner(workbook, tmp_path, costs, down, right):
    rows = [["", 0, 1], [0, *costs[0]], [1, *costs[1]]]
    rows = [[""]] * down + [[""] * right + row for row in rows]
    (tmp_path / "costs.csv").write_text(lines(rows))
    for path in (tmp_path / "costs.csv", workbook(s=rows)):
        assert read_answer_costs(path, ["0", "1"])[0].tolist() == costs


@pytest.mark.parametrize("what", ["columns", "cells", "categories", "classes"])
def test_a_large_file_past_a_limit_is_refused_before_its_end_is_read(read, monkeypatch, what):
    monkeypatch.setattr(reading, "LARGE", 100)
    monkeypatch.setattr(reading, "HEAD", 100)
    monkeypatch.setitem(limits.LIMITS, what, {"cells": 500}.get(what, 2))
    content = lines([HEADER, *([f"m{row}", 1, f"c{row}"] for row in range(200))])
    with pytest.raises(InputError, match=f"at least .* {what}; the limit"):
        read(content + "\x01 would be another error")


def test_a_first_look_changes_nothing(read, monkeypatch):
    monkeypatch.setattr(reading, "LARGE", 10)
    for size in (30, 47, 100):
        monkeypatch.setattr(reading, "HEAD", size)
        dataset, notes = read(CLEAN)
        assert_clean(dataset)
        assert not notes


def test_a_dataset_keeps_the_rules_of_its_price_table(read, tmp_path):
    prices = [
        {"feature": "marker", "price": 4, "delayed": "yes", "requires": "age=30"},
        {"feature": "age", "price": 1, "mandatory": "x"},
    ]
    read(CLEAN, prices=prices, wait_cost=5, max_waits=1)[0].save(tmp_path / "d.npz")
    terms = Dataset.load(tmp_path / "d.npz").terms
    assert (terms.delayed, terms.requires, terms.mandatory) == ((0,), ((0, 1, 30),), (1,))
    assert (terms.wait_cost, terms.max_waits) == (5, 1)
    costs = {"sick": {"well": 9, "refer": 1}, "well": {"sick": 9, "refer": 1}}
    with pytest.raises(InputError, match="'refer', which is not a class"):
        read(CLEAN, error_cost=costs)
