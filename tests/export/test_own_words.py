"""Labels, units, questions and levels change what people read, and nothing else."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import cwcf
import ward
from benchmarks.sweep.routes import by_the_manual
from browsing import click, give, save, shows
from cut_off import cut_off
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from cwcf.files.pricing.price_list import read_prices
from cwcf.files.tables.schema import OTHER
from readers import boxes
from ward import FEVER, ILL, IRON, PAIN, SMOKER, SUGAR, WELL

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("handing over")]


def test_the_page_shows_them_and_its_files_keep_the_raw_values(page, tmp_path):
    export(ward.in_own_words(), tmp_path / "page.html", "Ward")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#fields small")).to_contain_text("In °C.")
    give(page, {"Fever <i>": "39"})
    assert page.locator("#fields option").all_inner_texts() == ["Choose", "female", "male"]
    give(page, {"Sex": "female"})
    give(page, {"Where does it hurt?": "<s>here"})
    give(page, {"Serum iron": "2", SUGAR: "1"})
    click(page, "Correct Sex")
    give(page, {"Sex": "male"})
    shows(page, f"Answer: {ILL}", 10.3)
    expect(page.locator(".aside")).to_contain_text("Pain: <s>hereSet aside")
    expect(page.locator("#entries")).to_contain_text("Serum iron: 2 <u>mg")
    assert not page.locator("i, u, s, img").count() and not cut_off(page)
    bought = json.loads(save(page, tmp_path).read_text("utf-8"))["bought"]
    assert bought == {FEVER: 39, SMOKER: 1, PAIN: "it's", IRON: 2, SUGAR: 1}


def test_a_questionnaire_gives_no_hints(page, tmp_path):
    export(ward.by_hand(), tmp_path / "page.html", "Ward", hints=False)
    page.goto((tmp_path / "page.html").as_uri())
    shows(page, f"Get {FEVER}", 0)
    assert "would be" not in page.locator("main").text_content()
    give(page, {FEVER: "37"})
    shows(page, f"Answer: {WELL}", 0.1)
    expect(page.locator("#why")).to_be_hidden()
    with pytest.raises(cwcf.InputError, match="is for a page"):
        export(ward.by_hand(), tmp_path / "chart.svg", "Ward", hints=False)


def test_any_other_category_is_paid_for_like_a_listed_one(page, tmp_path):
    model = ward.by_hand()
    levels = [["a", "b", OTHER] if own else own for own in model.schema.levels]
    model = replace(model, schema=replace(model.schema, levels=levels))
    for ending in ("html", "json"):
        export(model, tmp_path / f"m.{ending}", "Ward")
    row, exported = {FEVER: 39, PAIN: "new"}, json.loads((tmp_path / "m.json").read_text("utf-8"))
    assert by_the_manual(exported, row)[:2] == (WELL, {FEVER, PAIN})
    page.goto((tmp_path / "m.html").as_uri())
    give(page, {FEVER: "39"})
    expect(page.locator("#reason")).to_contain_text(f"If {PAIN} is anything but a or b,")
    (tmp_path / "case.json").write_text(json.dumps({"bought": row}))
    page.locator("#file").set_input_files(tmp_path / "case.json")
    shows(page, f"Get {SMOKER}", 0.3)


def test_the_chart_shows_them():
    chart = chart_of(ward.in_own_words(), "")
    texts = {line.text for box in boxes(chart.start) for line in box.lines}
    texts |= {branch.result for box in boxes(chart.start) for branch in box.branches}
    expected = {"Get Fever <i>", "above 37.5 °C", "female", "“Where does it hurt?”", "Get Pain"}
    assert expected | {"“nowhere, really”"} <= texts


def test_they_are_kept_and_a_frozen_model_takes_new_ones_without_rows(tmp_path):
    plain = ward.fitted("protocol").frozen_copy()
    plain.with_terms(prices=ward.PRICES.assign(**ward.WORDS)).save(tmp_path / "m.cwcf")
    worded = cwcf.Model.load(tmp_path / "m.cwcf")
    assert worded.fingerprint == plain.fingerprint and worded.wording.name(2) == "Serum iron"
    assert worded.with_terms(prices=ward.PRICES).wording.name(2) == "Serum iron"
    listed = worded.goal.prices
    assert read_prices(listed.as_columns(worded.schema), worded.schema).words == listed.words


@pytest.mark.parametrize(
    ("column", "row", "cell", "said"),
    [
        ("levels", 4, "female;male", "Write levels as 0=female;1=male"),
        ("levels", 4, "f=female", "not a code of this feature"),
        ("levels", 4, "0=a;1=A", "Give each once"),
        ("levels", 1, "none=it's", "shown alike"),
        ("label", 0, SMOKER, "its own label"),
        ("blanks", 0, "empty", "unmeasured or unavailable"),
    ],
)
def test_a_wrong_cell_is_named(column, row, cell, said):
    prices = ward.PRICES.assign(**{column: [cell if at == row else None for at in range(7)]})
    with pytest.raises(cwcf.InputError, match=said):
        read_prices(prices, ward.by_hand().schema)
