"""The evidence page, as a manager reads and prints it."""

import pytest

import cwcf
import ward
from cut_off import cut_off
from cwcf.pages.tables import Table
from cwcf.pages.templating import render

pytestmark = [
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]


def test_the_check_finds_what_is_cut_off(page):
    wide = '<table style="width: 500px"><tr><td>x</table>'
    page.set_content(f'<div id="wide" style="overflow: auto">{wide}</div>')
    assert cut_off(page) == ["wide on a phone"]
    page.set_content(f'<p id="word">{"x" * 300}</p>')
    assert {"word on a phone", "word on A4"} <= set(cut_off(page))


def test_tables_of_any_width_are_whole(page):
    tables = [
        Table(f"of-{columns}", "T", "", ["a_long_name" * 4] * columns, [["1,234.56"] * columns])
        for columns in (2, 3, 4, 12, 13, 100)
    ]
    empty = dict.fromkeys(["warnings", "paragraphs", "description", "method", "about"], "")
    page.set_content(render("cwcf.evidence", "model.html", sections={"S": tables}, **empty))
    assert page.locator("table").count() == 6 and not cut_off(page)


def test_the_page_is_whole_on_a_phone_and_on_a4(page, tmp_path):
    cwcf.evaluate(ward.by_hand(), *ward.table(200)).save_page(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert not cut_off(page)
