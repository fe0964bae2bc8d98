"""Python and the page read and write values alike, and break ties alike."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.files.tables.notation import Notation
from cwcf.files.tables.schema import Schema
from cwcf.plans.wording import Wording, percent
from cwcf.runtime.cases.case_file import json_value

pytestmark = pytest.mark.xdist_group("handing over")
ROOT = Path(__file__).parents[2]
AGREED = json.loads((ROOT / "tests/fixtures/agreed.json").read_text("utf-8"))
READ = """([kind, decimal, typed]) => {
  try {
    const held = readValue({ name: "x", kind }, typed, decimal);
    return [held, encodeValue({ kind }, held)];
  } catch (error) {
    if (!error.message.startsWith("x takes")) throw error;
    return [null, null];
  }
}"""


@pytest.fixture(scope="module")
def script(browser):
    """Calls a function among the page's own scripts."""
    page, folder = browser.new_page(), ROOT / "cwcf/export/page"
    for name in ("values.js", "words.js", "policy.js"):
        page.add_script_tag(content=(folder / name).read_text("utf-8"))
    yield page.evaluate
    page.close()


def schema_of(kind, decimal=None):
    places = {"dates": (0,) * (kind == "date"), "times": (0,) * (kind == "time")}
    return Schema(["x"], [None], notation=Notation(decimal), **places)


def python_reads(kind, decimal, typed):
    try:
        return schema_of(kind, decimal).encode_value(0, typed)
    except InputError:
        return None


@pytest.mark.parametrize("part", ["read", "only Python reads"])
def test_values_are_read_alike_and_survive_a_saved_case(part, script):
    for kind, decimal, typed, value in AGREED[part]["rows"]:
        number = python_reads(kind, decimal, typed)
        held, on_page = script(READ, [kind, decimal, typed])
        assert number == (value and pytest.approx(value, rel=1e-12, abs=0)), typed
        assert on_page == (number if part == "read" else None), typed
        if number is not None:
            saved = json_value(schema_of(kind, decimal), 0, typed, number)
            assert script(READ, [kind, decimal, saved])[1] == number, typed
            assert python_reads(kind, decimal, saved) == number, typed
            assert held is None or python_reads(kind, decimal, held) == number, typed


def test_thresholds_and_shares_are_written_alike(script):
    for kind, number, text in AGREED["shown"]["rows"]:
        on_page = script("([kind, number]) => showAmount({ kind }, number)", [kind, number])
        assert Wording(schema_of(kind), []).amount(0, float(number)) == on_page == text
    for share, text in AGREED["percent"]["rows"]:
        assert percent(share) == script("(share) => percent(share)", share) == text


def test_ties_are_broken_alike(script):
    for prior, costs, answer in AGREED["ties"]["rows"]:
        terms = replace(Terms.plain([1], 1, len(prior)), loss=np.array(costs, float))
        card = {"prior": prior, "scale": 10, "costs": terms.error_costs.T.tolist()}
        model = {"plan": [{"answer": None, "score": card}], "classes": prior}
        model["answers"] = list(range(len(costs[0])))
        on_page = script("(model) => new Policy(model).classify({}).answer", model)
        assert terms.answer(np.array(prior)) == on_page == answer
