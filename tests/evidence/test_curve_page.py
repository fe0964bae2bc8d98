"""The page of the trade-off curve."""

import base64
import re

import pytest

from blind_spot import fitted
from cwcf.evidence import curve


@pytest.mark.slow
def test_it_shows_its_error_costs_joins_no_points_and_leaves_any_script_to_the_browser():
    def point(name, flags, spent):
        shares = dict.fromkeys(["accuracy", "recall_有病"], (0.9, [0.8, 1]))
        return {"name": name, "flags": flags, "figures": {"spent": (spent, None)} | shares}

    points = [point("this model", "", 5), point("", "--budget 1", 1), point("", "--budget 9", 9)]
    page = curve.as_page(points, fitted())
    assert re.search(r'id="error-costs".*>400<', page, re.S)
    assert (
        "recall of 有病</text>" in base64.b64decode(re.search('base64,([^"]+)', page)[1]).decode()
    )
    lines = [line for axes in curve._figure(points).canvas.axes for line in axes.lines]
    assert {line.get_linestyle() for line in lines} == {"None"}
