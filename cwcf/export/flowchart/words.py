"""The wording of a flowchart's orders and answers."""

import numpy as np

from cwcf.arrays import Array
from cwcf.export.flowchart.chart import Box, Line
from cwcf.model.model import Model
from cwcf.problem.wording import percent

CANNOT_BE_HAD = "cannot be had"
MOST_LINES = 6  # more tests than this run on in one paragraph


def order_lines(model: Model, features: Array, have: Array) -> list[Line]:
    """Getting `features` (F,) together, for a case that has paid for `have` (F,)."""
    terms, name, places = model.terms, model.wording.name, np.flatnonzero(features).tolist()
    waits = terms.is_delayed[places].any()
    verb, price = "Order" if waits else "Get", terms.bill(have | features) - terms.bill(have)
    headings = [f"{verb} {name(places[0])}"]
    if len(places) > 1:
        tests = [f"{name(each)} ({terms.prices[each]:.10g})" for each in places]
        listed = [f"• {each}" for each in tests] if len(tests) <= MOST_LINES else [", ".join(tests)]
        headings = [f"{verb} together:", *listed]
    fees = terms.fees @ ((features @ terms.members > 0) & (have @ terms.members == 0))
    parts = f" ({terms.prices[places].sum():.10g} + fee {fees:.10g})" if fees else ""
    wait = [Line("wait for the results" if places[1:] else "wait for the result")] if waits else []
    return [*(Line(each, True) for each in headings), Line(f"price {price:.10g}{parts}"), *wait]


def result_words(model: Model, feature: int, words: str) -> str:
    """A result as the library words it, with a flag's 0 and 1 spelt out."""
    flag = {"0": "0 (no)", "1": "1 (yes)"} if feature in model.schema.flags else {}
    return flag.get(words, words)


def answer_box(model: Model, answer: int, share: float | None, right: float | None) -> Box:
    """`share` of all cases end here, and are `right` that often. None leaves a figure out."""
    figures = [] if share is None else [f"{percent(share)} of cases"]
    figures += [] if right is None else [f"{percent(right)} right"]
    text = ", ".join(figures).replace("under ", "<").replace("over ", ">")
    return Box([Line(str(model.wording.answers[answer]), True), Line(text)], kind="answer")
