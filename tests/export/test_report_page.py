"""The published report, in a browser."""

import pytest

from cut_off import cut_off
from harness import ROOT

pytestmark = pytest.mark.slow

A4_WIDTH, A4_HEIGHT = 680, 1009  # in CSS pixels, between the margins
SCROLLING = """() => [...document.querySelectorAll(".scroll")]
  .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.parentNode.id)"""
BROKEN_WORDS = """() => [...document.querySelectorAll("th")]
  .flatMap((header) => [...header.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE))
  .flatMap((node) => [...node.data.matchAll(/[A-Za-z]+/g)].filter((word) => {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map((word) => word[0]))"""


@pytest.fixture
def report(page):
    page.goto((ROOT / "docs" / "results" / "report.html").as_uri())
    return page


def test_it_is_whole_on_a_phone_and_on_a4(report):
    assert report.locator("table").count() > 40 and not cut_off(report)
    assert "ours_and_published" not in report.evaluate(SCROLLING)


def test_nothing_scrolls_sideways_on_a_desktop(report):
    report.set_viewport_size({"width": 1265, "height": 800})  # 1,280 less a scroll bar
    assert report.evaluate(SCROLLING) == []


def test_in_print_each_figure_fits_a_sheet_and_no_header_breaks_inside_a_word(report):
    report.set_viewport_size({"width": A4_WIDTH, "height": A4_HEIGHT})
    report.emulate_media(media="print")
    heights = report.locator("figure:has(img)").evaluate_all(
        "(all) => all.map((f) => f.offsetHeight)"
    )
    assert len(heights) > 10 and max(heights) <= A4_HEIGHT
    assert report.evaluate(BROKEN_WORDS) == []
