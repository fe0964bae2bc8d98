"""One table in every format, against the values that it is known to hold."""

import bz2
import datetime
import gzip
import json
import lzma
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from cwcf.errors import InputError
from cwcf.files import limits
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.schema import Schema

FRAME = pd.DataFrame(
    {"dose": [1.5, None, 3], "region": ["NA", "EU", "NA"], "outcome": ["ill", "well", "ill"]}
)
X = [[1.5, 1], [np.nan, 0], [3, 1]]
CSV = FRAME.to_csv(index=False).encode()


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("cases")
    for row, cells in enumerate([list(frame), *frame.fillna("").to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


def write_zip(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def as_json(**options):
    return lambda frame, path: frame.to_json(path, **options)


def packed(library):
    return lambda frame, path: path.write_bytes(
        library.compress(frame.to_csv(index=False).encode())
    )


WRITERS = {
    "csv.gz": packed(gzip),
    "csv.bz2": packed(bz2),
    "csv.xz": packed(lzma),
    "zip": lambda frame, path: write_zip(
        path, **{"a/t.csv": frame.to_csv(index=False), "__MACOSX/t": "", "README.txt": "x"}
    ),
    "jsonl": as_json(orient="records", lines=True),
    "jsonl.gz": as_json(orient="records", lines=True),
    "records.json": as_json(orient="records", indent=1),
    "columns.json": as_json(),
    "split.json": as_json(orient="split"),
    "table.json": as_json(orient="table", index=False),
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "ods": lambda frame, path: frame.to_excel(path, index=False),
    "xls": write_xls,
    "parquet": pd.DataFrame.to_parquet,
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "xpt": pyreadstat.write_xport,
}


@pytest.fixture
def written(tmp_path):
    def written(ending, frame=FRAME):
        WRITERS[ending](frame, path := tmp_path / f"table.{ending}")
        return path

    return written


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_gives_the_same_rows(read, written, ending):
    dataset, _ = read(written(ending))
    np.testing.assert_array_equal(dataset.x, X)
    assert (dataset.levels, dataset.y.tolist()) == ({"region": ["EU", "NA"]}, [0, 1, 0])


@pytest.mark.parametrize("what", ["columns", "cells"])
@pytest.mark.parametrize("ending", WRITERS)
def test_the_limits_hold_for_every_format(read, written, monkeypatch, ending, what):
    monkeypatch.setitem(limits.LIMITS, what, {"columns": 2, "cells": 7}[what])
    with pytest.raises(InputError, match=f"{what}; the limit"):
        read(written(ending))


@pytest.mark.parametrize("ending", WRITERS)
def test_half_a_file_gets_an_error(read, written, ending):
    path = written(ending)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 - 3])
    with pytest.raises(InputError, match=f"table.{ending}"):
        read(path)


@pytest.mark.parametrize("ending", ["csv.gz", "zip"])
def test_a_small_archive_of_a_huge_file_is_refused_in_little_memory(
    read, written, monkeypatch, ending
):
    path = written(ending, pd.DataFrame({"outcome": ["0" * 20_000_000]}))
    monkeypatch.setitem(limits.LIMITS, "bytes", 15_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="unpacked, has .* bytes; the limit"):
        read(path)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 2_000_000


def test_an_archive_of_two_tables_names_them(read, tmp_path):
    with pytest.raises(InputError, match=r"\['a', 'b'\]. Unpack the one"):
        read(write_zip(tmp_path / "t.zip", a=CSV, b=CSV))


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "dta", "sav"])
def test_in_a_typed_file_text_is_no_hole(read, written, ending):
    dataset, notes = read(written(ending, FRAME.assign(region=["n/a", None, "NA"])))
    np.testing.assert_array_equal(dataset.x[:, 1], [1, np.nan, 0])
    assert dataset.levels == {"region": ["NA", "n/a"]} and not notes


@pytest.mark.parametrize("ending", ["xlsx", "ods", "parquet", "dta", "sav", "xpt"])
def test_typed_dates_are_days(read, written, ending):
    days = pd.to_datetime(["1970-01-02 00:00", "1952-01-01 00:00", "1970-01-01 12:00"])
    assert read(written(ending, FRAME.assign(dose=days)))[0].x[:, 0].tolist() == [1, -6575, 0.5]


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_labels_make_categories_only_where_every_value_has_one(read, tmp_path, write):
    frame = pd.DataFrame({"age": [40, 85, -9], "smokes": [1, 8, 9], "outcome": [0, 1, 0]})
    labels = {
        "age": {85: "85 or older", -9: "refused"},
        "smokes": {1: "yes", 8: "n/a", 9: "n/a"},
        "outcome": {0: "well", 1: "ill"},
    }
    write(frame, path := tmp_path / "table", variable_value_labels=labels)
    dataset, notes = read(path, missing="refused")
    np.testing.assert_array_equal(dataset.x, [[40, 1], [85, 0], [np.nan, 0]])
    assert (dataset.levels, dataset.classes) == ({"smokes": ["n/a", "yes"]}, ["ill", "well"])
    assert "85 has '85 or older'" in notes
    write(frame[1:2], path, variable_value_labels=labels)  # now every age has a label
    assert Schema(["age"], [None]).encode(read_table(path, Expected(), Reading())) == [[85]]


ARFF = r"""% a remark
@RELATION r
@attribute 'seen on' DATE "dd.MM.yyyy'T'HH" % a remark
@attribute kind{'it\'s',"a, % b"}
@attribute dose numeric
@attribute outcome {ill, well}
@DATA
'02.01.1970T12', "a, % b", 1.5, ill % it's checked

?,'it\'s',?,well
"""


def test_arff_by_its_specification(read):
    dataset, _ = read(ARFF)
    np.testing.assert_array_equal(dataset.x, [[1.5, 0, 1.5], [np.nan, 1, np.nan]])
    assert (dataset.features[0], dataset.levels) == ("seen on", {"kind": ["a, % b", "it's"]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "{0 1, 3 ill}\n", "row 11 has sparse rows or weights"),
        (ARFF + "?,?,ill\n", "row 11 has 3 values"),
        (ARFF.replace("HH", "ww"), "'ww' in a date's format is not supported"),
        (ARFF.partition("@DATA")[0], "no @data"),
        ('[{"a": 1, "outcome": "x"},]', "not a readable JSON"),
        ('[["a", "outcome"], [1, "x"]]', "a list of records"),
    ],
)
def test_what_is_not_supported_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_workbooks_hidden_rows_errors_and_times(read, workbook):
    rows = [
        ["dose", "at", "took", "outcome"],
        ["#DIV/0!", datetime.time(6), datetime.timedelta(hours=36), "ill"],
        [2, datetime.time(18), datetime.timedelta(hours=3), "well"],
    ]
    book = openpyxl.load_workbook(path := workbook(about=[["text"]], cases=rows))
    book["cases"].row_dimensions[3].hidden = book["about"].row_dimensions[1].hidden = True
    book.save(path)
    dataset, notes = read(path)
    np.testing.assert_array_equal(dataset.x, [[np.nan, 0.25, 1.5], [2, 0.75, 0.125]])
    assert "has 1 hidden rows" in notes and "has 1 error values" in notes


@pytest.mark.parametrize("dates", [1, 5])
def test_bands_that_a_spreadsheet_made_dates_are_refused(read, workbook, column, dates):
    cells = ["15-19", "20-24", *[datetime.date(2024, 5, 9)] * dates]
    rows = [["band", "outcome"], *([cell, place % 2] for place, cell in enumerate(cells))]
    message = (
        f"row 4, column 'band': 2024-05-09 is one of {dates} dates .* Format the column as text"
    )
    with pytest.raises(InputError, match=message):
        read(path := workbook(cases=rows), categorical=["band"])
    with pytest.raises(InputError, match=message):
        schema = Schema(["band"], [["15-19", "20-24", "5-9"]])
        schema.encode(read_table(path, Expected(["band"]), Reading()))
    with pytest.raises(InputError, match="row 3, column 'x': 9-May is one of"):
        column(["15-19", *["9-May"] * dates])
