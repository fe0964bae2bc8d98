"""A plan as the boxes and notes of a flowchart."""

from collections.abc import Sequence

import numpy as np

from cwcf.export.document import plan_of
from cwcf.export.flowchart.chart import Box, Branch, Chart, Line
from cwcf.export.flowchart.scorecard import scorecard_boxes
from cwcf.export.flowchart.words import CANNOT_BE_HAD, answer_box, order_lines
from cwcf.plans.orders import Order
from cwcf.plans.outline import Step, rule_notes, unavailable_text
from cwcf.plans.outlining import outline
from cwcf.plans.wording import money
from cwcf.runtime.model import Model

HOW_TO_READ = (
    "Start at the top and follow each result. Ask for a test only once. One that is skipped counts"
    " as one that cannot be had, and costs nothing. A rounded box is the answer; its figures are"
    " the fit's own estimates."
)


def chart_of(model: Model, title: str) -> Chart:
    start = outline(plan_of(model), model.wording, model.acting_terms)
    _add_usual_shares(model, start)
    box = _box(model, start, is_main=True)
    table = [line for step in start.walk() if step.scoring for line in step.scoring.amounts]
    if not box.branches:
        box = Box([Line("No test is called for", True)], [Branch("", box)])
    orders = [order for step in start.walk() for order in step.orders]
    notes = [*_fees(model, orders), *rule_notes(orders, model.wording, model.terms)]
    notes += [promise.describe(model.classes.tolist()) for promise in model.promises]
    return Chart(title, [model.about, HOW_TO_READ], box, notes + _recalls(model), table)


def _add_usual_shares(model: Model, start: Step) -> None:
    """A plain scorecard holds no shares, so its answers get those of the training rows."""
    if start.scoring and not start.otherwise and (counts := model.usual_answers) is not None:
        shares = {model.wording.answer(at): own / counts.sum() for at, own in enumerate(counts)}
        for step in start.following:
            assert step.verdict
            step.verdict = step.verdict._replace(share=shares[step.verdict.answer])


def _box(model: Model, step: Step, is_main: bool) -> Box:
    """In the main tree, the steps after an unavailable test are a part of their own."""
    if step.scoring:
        ends = [Branch(result, _box(model, then, is_main)) for result, then in step.branches]
        if step.otherwise:
            ends.append(Branch("otherwise" * bool(ends), _box(model, step.otherwise, is_main)))
        return _after(model, step.orders, scorecard_boxes(step.scoring, ends, model.wording))
    if step.feature is None:
        assert step.verdict
        return _after(model, step.orders, answer_box(step.verdict))
    name = model.wording.name(step.feature)
    lines = order_lines(model, step.orders[-1]) if step.orders else []
    if not step.orders or [item.feature for item in step.orders[-1].items] != [step.feature]:
        lines.append(Line(f"Look at {name}", True))
    branches = [Branch(result, _box(model, then, is_main), name) for result, then in step.branches]
    if step.unavailable:
        fallback = _box(model, step.unavailable, is_main=False)
        if is_main and fallback.branches:
            fallback = Box.jump_to(fallback)
        words = unavailable_text(step.feature, model.wording, CANNOT_BE_HAD)
        branches.append(Branch(words, fallback, name, unavailable=True))
    return _after(model, step.orders[:-1], Box(lines, branches))


def _after(model: Model, orders: Sequence[Order], box: Box) -> Box:
    for order in reversed(orders):
        box = Box(order_lines(model, order), [Branch("", box)])
    return box


def _fees(model: Model, orders: Sequence[Order]) -> list[str]:
    terms, ordered = model.terms, [item.feature for order in orders for item in order.items]
    used = terms.with_bundles(np.isin(np.arange(len(terms.prices)), ordered))
    return [
        f"A fee of {money(fee)} is paid once, with the first result of: {model.wording.names(own)}."
        for fee, members in zip(terms.fees, terms.members.T, strict=True)
        if fee and (own := np.flatnonzero(used & (members > 0)).tolist())
    ]


def _recalls(model: Model) -> list[str]:
    found = [
        f"{model.wording.answer(place)} {right:,} of {rows:,} ({100 * right // rows}%)"
        for place, (right, rows) in enumerate(model.unseen_recall or [])
        if rows
    ]
    return [f"Recall on rows that the fit did not see: {'; '.join(found)}."] if found else []
