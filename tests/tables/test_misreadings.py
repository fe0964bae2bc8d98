"""Tables that are easily taken for something else: each is read right, or the cause is named."""

import json
import warnings
from datetime import date

import numpy as np
import pandas as pd
import pytest
import xlwt
from odf import opendocument, table, text

from cwcf.errors import CwcfWarning, InputError
from cwcf.files.pricing.error_costs import read_answer_costs
from cwcf.files.pricing.stake_column import read_error_cost
from cwcf.files.tables.dates import to_days
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.schema import Schema
from cwcf.fit.inputs import check_same_order

CLASSES = ["ill", "well"]
APRIL = (date(1998, 4, 1) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    "month",
    ["Apr-1998", "April 1998", "APR1998", "Apr-98", "APR98", "Apr '98", "1998-Apr", "1998 April"]
    + ["04/1998", "04.1998", "4-1998", "1998/04", "1998M04", "1998Q2", "1998-Q2", "Q2 1998"],
)
def test_a_month_or_a_quarter_is_its_first_day(column, month):
    assert column([month, month])[:2] == ([APRIL, APRIL], None)


def test_months_that_are_not_understood_get_a_note(column):
    months = [f"{month} {year}" for month in ("janv.", "févr.") for year in range(1995, 2005)]
    assert "If they are dates" in column(months * 3)[2]


def test_weeks_and_periods_are_dates():
    assert to_days("1998-W14", "dmy") == APRIL - 2  # its Monday
    assert to_days(pd.Period("1998-04"), "dmy") == APRIL


@pytest.mark.parametrize(
    "cells",
    [["1/2000", "1/2000", "1/500"], ["2011/12", "2012/13"], ["Apr 12", "May 30"], ["SEPT10"] * 2],
)
def test_what_only_looks_like_a_month_stays_a_category(column, cells):
    assert column(cells)[1] == sorted(set(cells))


@pytest.mark.parametrize("form", ["{}/{}", "{} / {} mmHg", "{}-{}", "{}x{}", "{} over {}", "{};{}"])
def test_two_measurements_in_a_cell_are_to_be_split(column, form):
    notes = column([form.format(100 + row, 60 + row * 7 % 31) for row in range(60)])[2]
    assert "Split it into a column for each measurement" in notes and "\n" not in notes


@pytest.mark.parametrize("form", ["{}-55-0{}", "2019/{}{}", "P{}-{}"])
def test_identifiers_with_several_parts_are_still_noted(column, form):
    notes = column([form.format(100 + row, 200 + row) for row in range(60)])[2]
    assert "identifier" in notes and "\n" not in notes


ROWS = [[row + 0.5, CLASSES[row % 2]] for row in range(8)]


def test_a_remark_right_of_the_table_is_left_out(read, workbook):
    rows = [["dose", "outcome"], *ROWS[:7], [*ROWS[7], None, "check"], [], [None, None, None, 12]]
    exported = "".join(
        ",".join(str(cell or "") for cell in [*row, *[None] * 4][:4]) + "\n" for row in rows
    )
    for source in (exported, workbook(cases=rows)):
        dataset, notes = read(source)
        assert dataset.x[:, 0].tolist() == [row[0] for row in ROWS]
        assert "column 4 has no name" in notes and "\n" not in notes
    with pytest.warns(CwcfWarning, match="no name"):  # nor is the remark's row a case
        expected = Expected(["dose", "outcome"], blank_cases=True)
        assert len(read_table(workbook(cases=rows), expected, Reading())) == len(ROWS)


def test_a_merged_cell_of_an_ods_sheet_holds_for_its_rows_and_columns(read, tmp_path):
    def cell(value, **spans):
        made = table.TableCell(valuetype="string", **spans)
        made.addElement(text.P(text=value))
        return made

    covered, sheet = table.CoveredTableCell, table.Table(name="R&D")
    sheet.addElement(table.TableRow(numberrowsrepeated=2))
    for cells in (
        [cell("outcome"), cell("left"), cell("right"), cell("site")],
        [cell("ill"), cell("a", numbercolumnsrepeated=2), cell("north", numberrowsspanned=3)],
        [cell("well"), cell("b", numbercolumnsspanned=2), covered(), covered()],
        [cell("ill"), cell("a"), cell("b"), covered()],
        [cell("well"), cell("a"), cell("a"), cell("south")],
    ):
        sheet.addElement(row := table.TableRow())
        for each in cells:
            row.addElement(each)
    book = opendocument.OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "book.ods")
    assert read(tmp_path / "book.ods")[0].x.tolist() == [[0, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]]


def test_errors_and_hidden_rows_of_an_xls_sheet_are_noted(read, tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("empty")
    sheet = book.add_sheet("cases")
    for place, row in enumerate([["dose", "outcome"], *ROWS]):
        sheet.write(place, 1, row[1])
        if place == 2:
            sheet.row(place).set_cell_error(0, "#DIV/0!")
        else:
            sheet.write(place, 0, row[0])
    sheet.row(4).hidden = True
    book.save(tmp_path / "book.xls")
    dataset, notes = read(tmp_path / "book.xls")
    assert np.isnan(dataset.x[:, 0]).nonzero()[0].tolist() == [1]
    assert "1 error values" in notes and "1 hidden rows" in notes


def test_json_by_columns_has_the_rows_of_any_column(read):
    columns = {"dose": {"c": 3}, "outcome": {"a": "ill", "b": "well", "c": "ill"}}
    dataset, _ = read(json.dumps(columns))
    np.testing.assert_array_equal(dataset.x[:, 0], [np.nan, np.nan, 3])
    assert dataset.y.tolist() == [0, 1, 0]


def test_only_the_same_index_in_another_order_is_refused():
    joined = pd.concat([pd.DataFrame({"x": range(3)})] * 2)
    check_same_order(joined, y=pd.Series(range(6)))
    check_same_order(joined, y=joined["x"])
    check_same_order(joined.reset_index(), y=joined["x"])
    with pytest.raises(InputError, match="another order") as refused:
        check_same_order(joined, y=joined["x"].sort_values())
    assert ".loc" not in str(refused.value)  # which would multiply the rows


def costs_with(corner, tmp_path, rows="ill,0,500\nwell,50,0\n"):
    (tmp_path / "costs.csv").write_text(f"{corner},ill,well\n{rows}")
    return read_answer_costs(tmp_path / "costs.csv", CLASSES)[0].tolist()


@pytest.mark.parametrize("corner", ["predicted", "Decision", "y_pred", "Predicted / Actual"])
def test_costs_with_a_row_for_each_answer_are_refused(corner, tmp_path):
    with pytest.raises(InputError, match=f"calls its rows '{corner}'"):
        costs_with(corner, tmp_path)


@pytest.mark.parametrize(
    "corner", ["", "truth", "true \\ predicted", "right answer", "transaction"]
)
def test_costs_with_a_row_for_each_true_class_are_read(corner, tmp_path):
    assert costs_with(corner, tmp_path) == [[0, 500], [50, 0]]


def test_captions_beside_a_matrix_of_costs_say_which_is_which(tmp_path):
    def costs(left, above):
        path = tmp_path / "costs.csv"
        path.write_text(f"Actual costs,,{above},\n,,ill,well\n{left},ill,0,500\n,well,50,0\n")
        return read_answer_costs(path, CLASSES)[0].tolist()

    with warnings.catch_warnings(action="ignore", category=CwcfWarning):
        assert costs("Actual", "Predicted") == [[0, 500], [50, 0]]
        for left, above in [("Predicted", ""), ("", "Actual")]:
            with pytest.raises(InputError, match=f"'{left or above}', but its rows must be"):
                costs(left, above)


def test_the_axes_of_a_dataframe_of_costs_say_which_is_which():
    costs = pd.DataFrame([[0, 500], [50, 0]], CLASSES, CLASSES)
    for turned in (costs.rename_axis(index="predicted"), costs.rename_axis(columns="actual")):
        with pytest.raises(InputError, match="rows must be the true classes"):
            read_answer_costs(turned, CLASSES)
    named = costs.rename_axis(index="actual", columns="predicted")
    assert read_answer_costs(named, CLASSES)[0].tolist() == [[0, 500], [50, 0]]


def test_gains_are_not_taken_for_costs(tmp_path):
    with pytest.raises(InputError, match="look like gains"):
        costs_with("truth", tmp_path, "ill,200,0\nwell,0,150\n")
    with pytest.raises(InputError, match="look like gains"):
        read_answer_costs([[200, 0], [0, 0]], CLASSES)
    with pytest.warns(CwcfWarning, match="look like gains"):
        read_answer_costs([[200, 100], [50, 0]], CLASSES)
    with warnings.catch_warnings(action="error"):  # a right answer may have a cost of its own
        read_answer_costs([[20, 100], [20, 0]], CLASSES)
        by_amount = {"ill": {"ill": 20, "well": "amount"}, "well": {"ill": 20, "well": 0}}
        read_error_cost(by_amount, Schema(["amount"], [None]), CLASSES)


def test_costs_for_other_classes_name_both():
    by_rows = {"truth": CLASSES, "ill": [0, 50], "well": [500, 0]}
    for costs in (by_rows, {"ill": {"well": 500}, "well": {"ill": 50}}):
        with pytest.raises(
            InputError, match=r"'ill'.*the classes are \[0, 1\].*cross_val"
        ) as error:
            read_answer_costs(costs, [0, 1])
        assert "'well'" in str(error.value)
