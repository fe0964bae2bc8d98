"""Orders and answers as the lines of a flowchart's boxes."""

from cwcf.export.flowchart.chart import Box, Line
from cwcf.plans.orders import Order
from cwcf.plans.outline import RATIONING, Verdict, item_text, price_text
from cwcf.plans.wording import money
from cwcf.runtime.model import Model

CANNOT_BE_HAD = "cannot be had"
MOST_LINES = 6  # more tests than this run on in one paragraph


def order_lines(model: Model, order: Order) -> list[Line]:
    wording, prices, verb = model.wording, model.terms.prices, "Order" if order.waits else "Get"
    price = price_text(order)
    if order.fees:
        price += f" ({money(order.price - order.fees)} + fee {money(order.fees)})"
    if len(order.items) == 1 and not order.rationed:
        [item] = order.items
        lines = [Line(f"{verb} {item_text(item, wording)}", True)]
        if question := wording.words(item.feature).question:
            lines.append(Line(f"\u201c{question}\u201d"))
        lines.append(Line(f"price {money(prices[item.feature])}" if item.optional else price))
        return lines + [Line("wait for the result")] * order.waits
    lines = [Line(f"{RATIONING}:")] if order.rationed else [Line(f"{verb} together:", True)]
    tests = [f"• {item_text(item, wording, prices[item.feature])}" for item in order.items]
    questions = [wording.words(item.feature).question for item in order.items]
    if len(tests) > MOST_LINES and not any(questions):
        tests = [" ".join(tests)]
    for test, question in zip(tests, questions, strict=False):
        lines += [Line(test, True), *[Line(f"\u201c{question}\u201d")] * bool(question)]
    return [*lines, Line(price), *[Line("wait for the results")] * order.waits]


def answer_box(verdict: Verdict) -> Box:
    figures = verdict.figures.replace("under ", "<").replace("over ", ">")
    return Box([Line(verdict.answer, True), Line(figures)], kind="answer")
