"""Follows every path of a written protocol, and checks its limits and prerequisites."""

import numpy as np

from cwcf.core.conditions import ANY, as_values
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.plans.knowledge import Knowledge
from cwcf.plans.rounds import next_round, without_limits
from cwcf.plans.steps import Branch, Order, Step
from cwcf.plans.wording import Wording, money
from cwcf.plans.written.draft import Draft

# Paths that meet again are kept apart if they have bought different tests. Beyond this many, only
# the most expensive are checked. The ledger enforces the limits in any case.
MOST_WAYS = 32


def checked_paths(draft: Draft, wording: Wording, terms: Terms) -> dict[Step, list[Knowledge]]:
    """Returns, for each reachable step, what is known on each path that leads to it.

    Raises
    ------
    InputError
        If a path orders a test that a limit or a prerequisite forbids.
    """
    ways = {draft.plan.start: [_after(Order((), draft.plan.start), Knowledge.at_first(terms))]}
    for step in draft.plan.steps:
        if step not in ways:
            continue
        ways[step] = _distinct(ways[step])
        if isinstance(step, Order):
            after = [_after(step, known) for known in ways[step]]
            if fault := _fault(step, ways[step], after, wording):
                raise InputError(f"{draft.places[step]}: {fault}")
            ways.setdefault(step.then, []).extend(after)
        for known in ways[step] if isinstance(step, Branch) else []:
            assert isinstance(step, Branch)
            for values, then in step.cases:
                if not known.lost[step.feature] and known.may_hold(step.feature, values):
                    ways.setdefault(then, []).append(known.holding(step.feature, values))
                    known = known.failing(step.feature, values)
            if known.may_lack(step.feature):
                ways.setdefault(step.unavailable, []).append(known.failing(step.feature, ANY))
    return ways


def most_spent(known: Knowledge) -> float:
    """Returns the bill if every test gives a result, counting the mandatory tests still to come."""
    owed = known.hopeful_state().owed(without_limits(known.terms))[0]
    return float(known.terms.bill(known.may_have_bought | owed))


def _distinct(ways: list[Knowledge]) -> list[Knowledge]:
    """Merges the paths that have ordered the same tests and waited equally often.

    If more than `MOST_WAYS` remain, it keeps those that have spent most.
    """
    alike: dict[tuple[bytes, bytes, int], Knowledge] = {}
    for known in ways:
        key = known.ordered.tobytes(), known.lost.tobytes(), known.most_waits
        alike[key] = alike[key].merged(known) if key in alike else known
    found = list(alike.values())
    return found if len(found) <= MOST_WAYS else sorted(found, key=most_spent)[-MOST_WAYS:]


def _after(order: Order, known: Knowledge) -> Knowledge:
    """Returns what is certain about a path once all the tests of `order` have been ordered.

    `known` is what was certain before. The budget and the cap on waits are ignored, so that the
    caller can check them.
    """
    loose = without_limits(known.terms)
    while (asked := next_round(loose, known.hopeful_state(), order).asked).any():
        known = known.asking(np.flatnonzero(asked).tolist())
    return known


def _fault(
    order: Order, before: list[Knowledge], after: list[Knowledge], wording: Wording
) -> str | None:
    """Returns a message if the order breaks a prerequisite, the budget or the cap on waits."""
    terms, features = before[0].terms, [item.feature for item in order.items]
    for feature, needed, value in (own for own in terms.requires if own[0] in features):
        name, condition = wording.name(feature), wording.requirement(needed, value)
        if any(not (known.ordered | known.lost)[[feature, needed]].any() for known in after):
            return (
                f"{name} can be ordered only if {condition}, and a path gets here without"
                f" {wording.name(needed)}. Test that in an earlier step, or add it to `order`."
            )
        having = [known for known in before if known.may_hold(needed, ANY)]
        if having and not any(known.may_hold(needed, as_values(value)) for known in having):
            return (
                f"{name} can be ordered only if {condition}, which is never so in this branch."
                " Move the step, or change `requires` in the price table."
            )
    for old, new in zip(before, after, strict=True):
        if not (added := [own for own in features if new.ordered[own] > old.ordered[own]]):
            continue
        if not terms.affords(bill := most_spent(new)):
            mandatory = ", counting the mandatory tests" * bool(terms.mandatory)
            return (
                f"with {wording.names(added)}, this path costs {money(bill)}{mandatory}, and the"
                f" budget is {money(terms.budget)}. Strike a test from it, or raise the budget."
            )
        if new.most_waits > terms.max_waits and terms.is_delayed[added].any():
            return (
                f"with {wording.names(added)}, this path waits {new.most_waits} time(s), and"
                f" max_waits is {terms.max_waits:g}. Put its delayed tests in one `order`, or"
                " raise max_waits."
            )
    return None
