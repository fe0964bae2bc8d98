"""Stata, SPSS and SAS files, against the values that they are known to hold."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from cwcf.errors import CwcfWarning, InputError
from cwcf.files.tables.frames import as_table
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.schema import OTHER, Schema

STATA, SPSS, SAS = pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport


@pytest.fixture
def table(tmp_path):
    def table(write, cells, labels=None, **options):
        options |= {"variable_value_labels": {"x": labels}} if labels else {}
        write(pd.DataFrame({"x": cells}), tmp_path / "table", **options)
        return read_table(tmp_path / "table", Expected(), Reading())

    return table


@pytest.mark.parametrize("write", [STATA, SPSS])
@pytest.mark.parametrize("label", ["None", "N/A", "-", "missing"])
def test_a_label_does_not_make_a_value_missing(table, write, label):
    pain = table(write, [0, 3, 10, None], {10: "Worst", 0: label})
    with pytest.warns(CwcfWarning, match=f"0 has '{label}'.*--missing"):
        schema = Schema.infer(pain, ["x"])
    np.testing.assert_array_equal(schema.encode(pain)[:, 0], [0, 3, 10, np.nan])


@pytest.mark.parametrize(
    ("write", "shown_as"),
    [(SPSS, "TIME8"), (SPSS, "DTIME11"), (SPSS, "MTIME8"), (SAS, "TIME8"), (SAS, "HHMM5")],
)
def test_durations_may_exceed_a_day(table, write, shown_as):
    hours = table(write, [7200, 93600, 180000, -1800, None], variable_format={"x": shown_as})
    schema = Schema.infer(hours, ["x"])
    shown = [schema.show(0, value) for value in schema.encode(hours)[:, 0]]
    assert shown == ["02:00", "26:00", "50:00", "-00:30", "missing"]


DAY = date(2001, 7, 2)  # the first of a week of Stata's
SPSS_SECONDS, DAYS = (DAY - date(1582, 10, 14)).days * 86400, (DAY - date(1960, 1, 1)).days
DATES = [
    *((SPSS, form, SPSS_SECONDS, "2001-07-02") for form in ("MOYR8", "QYR8", "EDATE10", "WKYR10")),
    *((SAS, form, DAYS, "2001-07-02") for form in ("MONYY7", "YYQ6", "DATE9", "WORDDATE18")),
    (SAS, "DATETIME20", DAYS * 86400 + 5400, "2001-07-02 01:30"),
    (STATA, "%tc", DAYS * 86_400_000 + 5_400_000, "2001-07-02 01:30"),
    (STATA, "%tdCCYY-NN-DD", DAYS, "2001-07-02"),
    (STATA, "%tw", 41 * 52 + 26, "2001-07-02"),
    (STATA, "%tm", 41 * 12 + 6, "2001-07-01"),
    (STATA, "%tq", -2, "1959-07-01"),
    (STATA, "%th", 83, "2001-07-01"),
    (STATA, "%ty", 2001, "2001-01-01"),
    (SPSS, "MONTH3", 7, "7"),
    (SAS, "DOLLAR8", 7, "7"),
]


@pytest.mark.parametrize(("write", "shown_as", "stored", "meant"), DATES)
def test_a_format_says_what_is_a_date(table, write, shown_as, stored, meant):
    dates = table(write, [stored, None], variable_format={"x": shown_as})
    schema = Schema.infer(dates, ["x"])
    assert [schema.show(0, value) for value in schema.encode(dates)[:, 0]] == [meant, "missing"]


@pytest.mark.parametrize("encoding", ["cp1251", "mac_cyrillic"])
@pytest.mark.parametrize("write", [STATA, SPSS, SAS])
def test_the_stated_encoding_is_used(read, tmp_path, write, encoding):
    frame = pd.DataFrame({"town": ["QQQQ", "Oslo"], "outcome": [1, 2]})
    options = {"version": 13} if write is STATA else {}
    if write is not SAS:
        options["variable_value_labels"] = {"outcome": {1: "ZZZZZ", 2: "well"}}
    write(frame, path := tmp_path / "table", **options)
    raw = path.read_bytes().replace(b"QQQQ", "Омск".encode(encoding))
    path.write_bytes(raw.replace(b"ZZZZZ", "болен".encode(encoding)))
    dataset, _ = read(path, encoding=encoding)
    assert dataset.levels == {"town": ["Oslo", "Омск"]}
    assert dataset.classes == (["1", "2"] if write is SAS else ["well", "болен"])
    try:
        said = read(path)[1]
    except InputError as error:
        said = str(error)
    assert "--encoding" in said


@pytest.mark.parametrize("write", [STATA, SPSS])
def test_a_model_knows_the_codes_of_its_value_labels(table, write):
    schema = Schema.infer(table(write, [1, 2, 3], {1: "no", 2: "yes", 3: "unsure"}), ["x"])
    schema, given = Schema.from_json(schema.to_json()), [1, "2", 3.0, "2.0", "yes"]
    meant = ["no", "yes", "unsure", "yes", "yes"]
    assert [schema.show(0, code) for code in schema.encode(as_table({"x": given}))[:, 0]] == meant
    assert [schema.show(0, schema.encode_value(0, cell)) for cell in given] == meant
    assert "unsure" not in str(replace(schema, levels=[["no", "yes", OTHER]]).to_json())


def test_a_model_of_bare_codes_takes_a_file_with_labels(table):
    labelled = table(SPSS, [2, 1], {1: "north", 2: "south"})
    assert Schema(["x"], [["1", "2"]]).encode(labelled)[:, 0].tolist() == [1, 0]


def test_codes_that_are_also_labels_are_not_guessed(table):
    with pytest.warns(CwcfWarning, match="both a value label and the code"):
        schema = Schema.infer(table(SPSS, [1, 2, 3], {1: "0", 2: "1", 3: "more"}), ["x"])
    assert schema.show(0, schema.encode_value(0, 1)) == "1"
