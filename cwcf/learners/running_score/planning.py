"""A running score as the steps of a plan, from which its text, chart, page and files are drawn."""

from collections.abc import Iterator

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.running_score.stage import Stage
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Add, Answer, Check, End, Item, Lead, Order, ScoredAnswer, Step

Case = tuple[tuple[Lead, ...], Step]


def plan_of(start: Array, stages: list[Stage], prior: Array, terms: Terms) -> Plan:
    """Converts a running score to a `Plan` of steps.

    Each stage gives a step that orders its tests, steps that add their points, and a check whether
    to stop. `start` (C,) are the points before any test, and `prior` the probabilities then.
    """
    blind = Answer(int(terms.answer(prior)), tuple(prior.tolist()))
    so_far: list[End] = [blind]
    so_far += [ScoredAnswer(own.prior, own.scale, terms.error_costs) for own in stages]
    step: Step | None = None
    for place, stage in reversed(list(enumerate(stages))):
        cases = list(_stops(stage, terms, is_last=step is None))
        step = step or cases.pop()[1]
        if cases:
            step = Check(tuple(cases), step)
        step = stage.card.additions(step)
        if not place and start.any():
            step = Add(None, (), step, tuple(start.tolist()))
        items = tuple(map(Item, sorted(stage.features)))
        step = Order(items, step, so_far=so_far[place], saving=stage.saving)
    return Plan(step or blind)


def _stops(stage: Stage, terms: Terms, is_last: bool) -> Iterator[Case]:
    """Yields each condition on the totals under which a stage answers, with that answer.

    The first that holds wins.
    """
    classes = len(stage.prior)

    def ahead(leader: int, lead: float) -> tuple[Lead, ...]:
        """Returns the conditions that `leader` is at least `lead` points above every other class.

        Ties go to the earlier class, so it must lead those by at least 1.
        """
        others = (other for other in range(classes) if other != leader)
        return tuple(Lead(leader, other, int(max(lead, other < leader))) for other in others)

    def end(row: int, leader: int) -> ScoredAnswer:
        label, share = int(stage.answers[row, leader]), float(stage.shares[row, leader])
        right = float(stage.right[row, leader]) if share and label < classes else None
        return ScoredAnswer(stage.prior, stage.scale, terms.error_costs, label, share, right)

    for leader, (sure, unsure) in enumerate(zip(stage.sure, stage.unsure, strict=True)):
        if np.isfinite(sure):
            yield ahead(leader, sure), end(0, leader)
        if unsure > 0:  # before the last stage, this happens only with two classes
            capped = not is_last and np.isfinite(unsure)
            below = (Lead(1 - leader, leader, 1 - int(unsure)),) if capped else ()
            yield ahead(leader, 0) + below, end(1, leader)
