"""Orders and answers as the lines of a flowchart's boxes."""

from collections.abc import Sequence
from typing import NamedTuple

from cwcf.export.flowchart.chart import Box, Line
from cwcf.export.flowchart.direction import PaperWording, isolated
from cwcf.plans.orders import Order
from cwcf.plans.outline import RATIONING, Step, item_text, price_text
from cwcf.plans.wording import Wording, money
from cwcf.runtime.model import Model

CANNOT_BE_HAD = "cannot be had"
MOST_LINES = 6  # more tests than this run on in one paragraph


class Paper(NamedTuple):
    """A model, and the words in which it is printed."""

    model: Model
    wording: Wording

    @staticmethod
    def of(model: Model) -> "Paper":
        own = model.wording
        return Paper(model, PaperWording(own.schema, own.answers, own.own_words))


def lines_before(paper: Paper, orders: Sequence[Order]) -> list[Line]:
    """Returns the lines of one box for consecutive orders, with "then" between them."""
    lines = [order_lines(paper, order) for order in orders]
    return [line for at, own in enumerate(lines) for line in [*[Line("then")] * bool(at), *own]]


def order_lines(paper: Paper, order: Order) -> list[Line]:
    wording, prices = paper.wording, paper.model.terms.prices
    verb = "Order" if order.waits else "Get"
    price = price_text(order)
    if order.fees:
        price += f" ({money(order.price - order.fees)} + fee {money(order.fees)})"
    if len(order.items) == 1 and not order.rationed:
        [item] = order.items
        lines = [Line(f"{verb} {item_text(item, wording)}", True)]
        if question := wording.words(item.feature).question:
            lines.append(Line(f"\u201c{isolated(question)}\u201d"))
        lines.append(Line(f"price {money(prices[item.feature])}" if item.optional else price))
        return lines + [Line("wait for the result")] * order.waits
    lines = [Line(f"{RATIONING}:")] if order.rationed else [Line(f"{verb} together:", True)]
    tests = [f"• {item_text(item, wording, prices[item.feature])}" for item in order.items]
    questions = [wording.words(item.feature).question for item in order.items]
    if len(tests) > MOST_LINES and not any(questions):
        tests = [" ".join(tests)]
    for test, question in zip(tests, questions, strict=False):
        lines += [
            Line(test, True),
            *[Line(f"\u201c{isolated(question or '')}\u201d")] * bool(question),
        ]
    return [*lines, Line(price), *[Line("wait for the results")] * order.waits]


def answer_box(paper: Paper, end: Step) -> Box:
    """Returns the box of an answer, headed by any mandatory tests that are still due."""
    assert end.verdict
    figures = end.verdict.figures.replace("under ", "<").replace("over ", ">")
    due = [*lines_before(paper, end.orders), Line("then answer")] if end.orders else []
    return Box([*due, Line(end.verdict.answer, True), Line(figures)], kind="answer")
