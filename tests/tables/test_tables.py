import numpy as np
import pandas as pd
import pytest

from cwcf.data.user_dataset import read_dataset
from cwcf.errors import CwcfWarning, InputError
from cwcf.files import limits
from cwcf.files.pricing.error_costs import read_answer_costs
from cwcf.files.pricing.price_list import read_prices

pytestmark = pytest.mark.filterwarnings("ignore:.*under 5 rows")
CLEAN = "größe,dose,pain,outcome\n1.5,1200,low,ill\n,-3,high,well\n2.25,7,,ill\n"
X = [[1.5, 1200, 1], [np.nan, -3, 0], [2.25, 7, np.nan]]
FORMS = {
    "clean": CLEAN.encode(),
    "mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "Windows": CLEAN.encode("cp1252"),
    "UTF-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "pipes": CLEAN.replace(",", "|").encode(),
    "German": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200").encode(),
    "hint": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "grouped": CLEAN.replace("1200", '"1,200"').replace("-3", "\u22123").encode(),
    "title and blanks": (
        ("Study 7,,,\nMade on,Monday\n\n" + CLEAN.replace("ill\n", "ill\n,,,\n\n")).encode()
    ),
    "markers": CLEAN.replace("\n,", "\n?,").replace(",,", ",NA,").encode(),
    "spaces and case": CLEAN.replace(",", " , ").replace("outcome", "OUTCOME").encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
}


def read(tmp_path, content, **options):
    (path := tmp_path / "table.csv").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return read_dataset(str(path), "outcome", **options)


def assert_clean(dataset):
    np.testing.assert_array_equal(dataset.x, X)
    assert dataset.features == ["größe", "dose", "pain"]
    assert (dataset.levels, dataset.classes, dataset.y.tolist()) == (
        {"pain": ["high", "low"]},
        ["ill", "well"],
        [0, 1, 0],
    )


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(tmp_path, form):
    assert_clean(read(tmp_path, FORMS[form]))


def test_workbooks_and_parquet(tmp_path):
    read(tmp_path, CLEAN)
    frame = pd.read_csv(tmp_path / "table.csv")
    frame.to_parquet(tmp_path / "table.parquet")
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame({"notes": ["one", "two"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name in ("table.parquet", "table.xlsx"):
        assert_clean(read_dataset(str(tmp_path / name), "outcome"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",7,", ",seven,"), "row 4, column 'dose': 'seven' is not a number"),
        (CLEAN.replace(",7,", ",inf,"), "row 4, column 'dose': the value is infinite"),
        (CLEAN.replace(",7,", ",7_1,"), "row 4, column 'dose': '7_1' is not a number"),
        ("a,outcome\n5%,x\n0,x\n7,y\n", "row 4, column 'a': '7' stands among percentages"),
        ("a,outcome\n$5,x\n€7,y\n", "row 3, column 'a': '€7' mixes the currencies"),
        ("a,outcome\n1,x\0\n2,y\n", "not a text table"),
        ("a,outcome\n1,\n2,NA\n", "column 'outcome', is empty"),
        (CLEAN.replace("-3", "-3,5"), "row 3: it has 5 cells"),
        (CLEAN.replace("low", '"low'), "row 2: .*quotes"),
        (CLEAN.replace("dose", "pain"), "two columns are named 'pain'"),
        (CLEAN.replace("outcome", "outcomes"), "Did you mean 'outcomes'"),
        ("a;outcome\n1,234;x\n2,500;y\n", "row 2, column 'a': '1,234' can be read"),
        ("", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x01\x02", "not a text table"),
        (b"PK\x03\x04broken", "not a readable xlsx"),
        (b"PAR1broken", "not a readable Parquet"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_stated_decimal_mark_settles_it(tmp_path):
    assert read(tmp_path, "a;outcome\n1,234;x\n2,500;y\n", decimal=",").x[:, 0].tolist() == [
        1.234,
        2.5,
    ]


def test_an_identifier_is_pointed_out_and_can_be_left_out(tmp_path, recwarn):
    content = "patient,a,outcome\n" + "".join(
        f"{100 + row},{row % 3},{row % 2}\n" for row in range(30)
    )
    assert read(tmp_path, content, ignore=["Patient"]).features == ["a"]
    assert not recwarn
    with pytest.warns(CwcfWarning, match="'patient' looks like an identifier"):
        read(tmp_path, content)


@pytest.mark.parametrize("what", ["columns", "cells", "categories", "classes", "bytes"])
def test_limits(tmp_path, monkeypatch, what):
    monkeypatch.setitem(limits.LIMITS, what, 1)
    with pytest.raises(InputError, match=f"{what}; the limit is 1"):
        read(tmp_path, CLEAN)


def prices_from(tmp_path, text):
    (path := tmp_path / "prices.csv").write_text(text, "utf-8")
    return read_prices(path, ["age", "iron", "sugar"])


def test_a_price_table_as_a_spreadsheet_saves_it(tmp_path):
    listed = prices_from(
        tmp_path,
        "Feature;Price;Group;Group fee\nSugar ;1.250,50 €;Blood;\nAGE;0 €;;\niron;2,5"
        " €;blood;8 €\n",
    )
    assert listed.prices.tolist() == [0, 2.5, 1250.5]
    assert (listed.members.tolist(), listed.fees.tolist()) == ([[0], [1], [1]], [8])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("age,1,,\niron,1,,\n", "lacks the feature 'sugar'"),
        ("age,1,,\niron,1,,\nsuger,1,,\n", "row 4, column 'feature', .*Did you mean 'sugar'"),
        ("age,1,,\niron,1,,\nsugar,1,,\n,3,,\n", "row 5, column 'feature', names no feature"),
        ("age,1,,\niron,-1,,\nsugar,1,,\n", "row 3, column 'price': it is negative"),
        ("age,1,,\niron,,,\nsugar,1,,\n", "row 3, column 'price': the price is missing"),
        ("age,1,,\niron,1,,\nsugar,1,,\nAge,2,,\n", "twice"),
        ("age,1,,\niron,1,b,2\nsugar,1,b,3\n", "another fee"),
        ("age,1,,4\niron,1,,\nsugar,1,,\n", "a fee needs a group"),
        ("age,$1,,\niron,€1,,\nsugar,1,,\n", "mixes the currencies"),
    ],
)
def test_bad_price_tables(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        prices_from(tmp_path, "feature,price,group,group_fee\n" + rows)


def test_error_cost_tables_go_by_label(tmp_path):
    (path := tmp_path / "costs.csv").write_text(",well,ill\nwell,,10\nill,500,0\n")
    (moved := tmp_path / "moved.csv").write_text("ill,note,well,true\n10,mild,0,well\n0,,500,ill\n")
    for given in (
        path,
        moved,
        pd.read_csv(moved),
        {"ill": {"well": 500}, "well": {"ill": 10}},
        pd.read_csv(path, index_col=0),
    ):
        assert read_answer_costs(given, ["ill", "well"])[0].tolist() == [[0, 500], [10, 0]]


def test_numeric_labels_in_a_column_win_over_a_default_index():
    given = pd.DataFrame({"true": [1, 0], 0: [500, 0], 1: [0, 10]})
    assert read_answer_costs(given, [0, 1])[0].tolist() == [[0, 10], [500, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("true,ill,wel\nill,0,5\nwell,1,0\n", "unknown answer, 'wel'. Did you mean 'well'"),
        ("true,ill,well\nill,0,5\nwel,1,0\n", "row 3, column 'true', names an unknown true class"),
        ("true,ill,well,Total\nill,0,5,5\nwell,1,0,1\n", "'Total', which would be one more"),
        ("ill,well\n0,5\n1,0\n", "no column of true classes"),
    ],
)
def test_bad_error_cost_tables(tmp_path, text, message):
    (path := tmp_path / "costs.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_answer_costs(path, ["ill", "well"])


@pytest.mark.parametrize("group", ["lab.", "\uff4c\uff41\uff42"])
def test_a_group_typed_two_ways_has_one_fee(tmp_path, group):
    listed = prices_from(
        tmp_path, f"feature,price,group,group_fee\nage,1,,\niron,1,lab,8\nsugar,1,{group},8\n"
    )
    assert (listed.members.tolist(), listed.fees.tolist()) == ([[0], [1], [1]], [8])


def test_text_that_may_be_meant_otherwise_is_pointed_out(tmp_path):
    with pytest.warns(CwcfWarning, match="both 'low' and 'low.'"):
        read(tmp_path, CLEAN.replace("high", "low."))
    rows = (f"{row % 12} {'kg' if row % 2 else 'lb'},{row % 2}\n" for row in range(30))
    weights = "a,outcome\n" + "".join(rows)
    with pytest.warns(CwcfWarning, match="12 unordered categories, such as '9 kg'"):
        read(tmp_path, weights)
