"""A plan as the boxes and notes of a flowchart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cwcf.export.document import plan_of
from cwcf.export.flowchart.chart import Box, Branch, Chart, Line
from cwcf.export.flowchart.words import CANNOT_BE_HAD, Paper, answer_box, lines_before
from cwcf.export.flowchart.worksheet import worksheet_of
from cwcf.plans.orders import Order
from cwcf.plans.outline import Step, rule_notes, unavailable_text
from cwcf.plans.outlining import outline
from cwcf.plans.wording import money
from cwcf.runtime.model import Model

FOLLOW_THE_CHART = (
    "Start at the top and follow each result. A rounded box is the answer; its figures are the"
    " fit's own estimates."
)
WORK_THE_SHEET = (
    "Work down the table. For each test, circle the line that its result falls in, and add that"
    " line's points to {totals}. Then follow the first line below that holds. A rounded box is the"
    " answer; its figures are the fit's own estimates. The grey entries follow one made-up case."
)
SKIPPED = (
    "Ask for a test only once. One that is skipped costs nothing, and counts as one that cannot be"
    " had."
)


def chart_of(model: Model, title: str) -> Chart:
    paper = Paper.of(model)
    start = outline(plan_of(model), paper.wording, model.acting_terms)
    _add_usual_shares(paper, start)
    box = _box(paper, start, True, {})
    if box.target:  # the whole chart is one worksheet
        box = box.target
    elif not box.branches and not start.orders:
        box.lines.insert(0, Line("No test is called for. Answer"))
    orders = [order for step in start.walk() for order in step.orders]
    notes = [*_fees(paper, orders), *rule_notes(orders, paper.wording, model.terms)]
    notes += [promise.describe(model.classes.tolist()) for promise in model.promises]
    legend = [model.about, " ".join([*_how_to_read(start, box), SKIPPED])]
    return Chart(title, legend, box, notes + _recalls(paper))


def _how_to_read(start: Step, box: Box) -> Iterator[str]:
    scoring = next((step.scoring for step in start.walk() if step.scoring), None)
    if not scoring:
        yield FOLLOW_THE_CHART
        return
    if not box.worksheet:
        yield "Follow the first box to the part that applies."
    yield WORK_THE_SHEET.format(totals="the sum" if scoring.classes == 2 else "each class's sum")
    yield from scoring.advice


def _add_usual_shares(paper: Paper, start: Step) -> None:
    """Adds to each answer of a scorecard the share of the training rows that get it.

    A scorecard that never stops early stores no shares, so they come from the model's counts of its
    answers.
    """
    counts = paper.model.usual_answers
    if start.scoring and start.scoring.end and counts is not None:
        for branch in start.branches:
            assert branch.step.verdict and branch.label is not None
            share = counts[branch.label] / counts.sum()
            branch.step.verdict = branch.step.verdict._replace(share=share)


def _onward(paper: Paper, step: Step, is_main: bool, parts: dict[Step, Box]) -> Box:
    """Returns the flowchart box for a step, or a "Go to part" box if several steps lead there.

    Such a step is drawn once, and kept in `parts`. `is_main` says that every test on the way here
    was available.
    """
    if not step.is_part:
        return _box(paper, step, is_main, parts)
    if step not in parts:
        parts[step] = _box(paper, step, is_main, parts)
    return Box.jump_to(parts[step])


def _box(paper: Paper, step: Step, is_main: bool, parts: dict[Step, Box]) -> Box:
    """Returns the box for a step and all that follows it.

    `is_main` says that the step is in the main tree, where every test so far was available. There,
    the steps after an unavailable test become a separate part. `parts` collects the boxes of steps
    that several paths jump to.
    """
    if step.scoring:
        return Box.jump_to(Box([], kind="worksheet", worksheet=worksheet_of(paper, step)))
    if step.feature is None:
        return answer_box(paper, step)
    if (
        len(step.following) == 1 and not step.following[0].is_part
    ):  # nothing is decided here, so its orders join the next box
        [then] = step.following
        return _box(paper, replace(then, orders=[*step.orders, *then.orders]), is_main, parts)
    name, lines = paper.wording.name(step.feature), lines_before(paper, step.orders)
    if len(step.orders) != 1 or [item.feature for item in step.orders[0].items] != [step.feature]:
        lines.append(Line(f"Look at {name}", True))
    branches = [
        Branch(own.result, _onward(paper, own.step, is_main, parts), name) for own in step.branches
    ]
    if step.unavailable:
        fallback = _onward(paper, step.unavailable, False, parts)
        if is_main and fallback.branches:
            fallback = Box.jump_to(fallback)
        words = unavailable_text(step.feature, paper.wording, CANNOT_BE_HAD)
        branches.append(Branch(words, fallback, name, unavailable=True))
    return Box(lines, branches)


def _fees(paper: Paper, orders: Sequence[Order]) -> list[str]:
    terms, ordered = paper.model.terms, [item.feature for order in orders for item in order.items]
    used = terms.with_bundles(terms.mask(ordered))
    return [
        f"A fee of {money(fee)} is paid once, with the first result of: {paper.wording.names(own)}."
        for fee, members in zip(terms.fees, terms.members.T, strict=True)
        if fee and (own := np.flatnonzero(used & (members > 0)).tolist())
    ]


def _recalls(paper: Paper) -> list[str]:
    found = [
        f"{paper.wording.answer(place)} {right:,} of {rows:,} ({100 * right // rows}%)"
        for place, (right, rows) in enumerate(paper.model.unseen_recall or [])
        if rows
    ]
    return [f"Recall on rows that the fit did not see: {'; '.join(found)}."] if found else []
