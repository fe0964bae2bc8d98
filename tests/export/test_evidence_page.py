"""The evidence page, as a manager reads and prints it."""

import re
from dataclasses import replace

import pytest

import cwcf
import ward
from cut_off import cut_off
from cwcf.evidence.pages.tables import Table
from cwcf.evidence.pages.templating import render
from ward import FEVER, ILL, IRON, MILD, SCAN, SEEN, SMOKER, WELL

pytestmark = [
    pytest.mark.brief("teacher", "trees"),
    pytest.mark.slow,
    pytest.mark.usefixtures("few_points"),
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
    empty = dict.fromkeys(["warnings", "notes", "description", "method", "about"], "")
    empty["paragraphs"] = {}
    page.set_content(render("cwcf.evidence", "model.html", sections={"S": tables}, **empty))
    assert page.locator("table").count() == 6 and not cut_off(page)


def hasty_model():
    """It stops at the fever, where today's practice gets the blood tests too."""
    model = ward.with_tree(ward.fitted("protocol", "refer"), (FEVER, 38.5, WELL, ILL, MILD))
    prices = ward.PRICES.assign(price=[0.1, 0.2, 3, 4, 1, 0, 900], **ward.WORDS)
    fitted_with = model.fitted_with | {"blanks": "unavailable"}
    model = ward.under(model, prices=prices)
    return replace(model, target_column="outcome", fitted_with=fitted_with)


def test_the_first_lines_say_both_that_it_is_cheaper_and_that_it_misses_more(page, tmp_path):
    model, (X, y) = hasty_model(), ward.table(200)
    evidence = cwcf.evaluate(model, X, y, compare=[IRON, SCAN], training=ward.table(400))
    evidence.save_page(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    about, first_lines = (page.locator(part).inner_text() for part in (".lead", "#decision"))
    assert about.startswith("Decides outcome:") and model.fitted_on in about
    assert "counts as wrong" not in first_lines  # it may answer "refer", but never does
    found, rows = (model.acquire(X).label[y == MILD] == MILD).sum(), (y == MILD).sum()
    assert "clearly lower than that of your panel" in first_lines and "ensemble" in first_lines
    assert re.search(f"but here it misses more cases of [^.]*{re.escape(MILD)}", first_lines)
    assert f"Of {rows} cases of {MILD}, it finds {found} (your panel finds" in first_lines
    assert "your panel" in page.locator("#recall thead").text_content()
    assert "Your panel: Serum iron" in page.locator("#comparison").text_content()
    assert "Fever <i>" in page.locator("#paths").text_content() and not page.locator("i, u").count()
    assert not cut_off(page)


def test_worked_cases_show_dates_and_the_users_words(page, tmp_path):
    tree = (SEEN, 19750.0, (SMOKER, 0.5, WELL, MILD, WELL), ILL, MILD)
    model = ward.with_tree(ward.in_own_words(), tree)
    evidence = cwcf.evaluate(model, *ward.table(60), rivals=False)
    evidence.save_page(tmp_path / "page.html", real_cases=True)
    page.goto((tmp_path / "page.html").as_uri())
    assert re.search(
        r"seen = 202\d-\d\d-\d\d.*Sex = (fe)?male", page.locator("#cases").text_content()
    )
    assert not cut_off(page)


def test_where_the_records_support_no_figure_for_use_the_page_has_those_as_recorded(page, tmp_path):
    X, y = ward.table(200)
    model = ward.by_hand()
    cwcf.evaluate(model, X, y, rivals=False).save_page(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("#calibration img").count() == 1
    assert re.fullmatch(r"0\.\d{3}", page.locator("#comparison [data-column=AUC]").inner_text())
    X.loc[X[FEVER] > 37.5, IRON] = None
    cwcf.evaluate(model, X, y, rivals=False).save_page(tmp_path / "page.html")
    page.reload()
    text = page.locator("#decision").inner_text()
    assert "cannot support a figure" in text and "as often lacking as in these records" in text
    assert re.fullmatch(r"0\.\d{3}", page.locator("#comparison [data-column=AUC]").inner_text())
