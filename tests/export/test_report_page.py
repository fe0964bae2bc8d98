"""The published report, in a browser."""

import pytest

from cut_off import cut_off
from harness import ROOT

pytestmark = pytest.mark.slow


def test_the_report_is_whole_on_a_phone_and_on_a4(page):
    page.goto((ROOT / "docs" / "results" / "report.html").as_uri())
    assert page.locator("table").count() > 40 and not cut_off(page)
