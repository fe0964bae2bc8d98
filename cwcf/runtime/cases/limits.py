"""What the budget and the cap on waits do to a case, in words, as in the page's limits.js."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cwcf.core.policy import Policy
from cwcf.plans.wording import Wording, listed, money
from cwcf.runtime.cases.history import BUDGET, PREREQUISITE, WAITS, History

NONE_LEFT, NONE_PAYS = "No test is left to get.", "No further test pays for itself."
NONE_PAYS_WITHIN_LIMITS = "No further test within the limits pays for itself."


class Stop(NamedTuple):
    limits: list[str]  # those that stop the case; none if it needs no more tests
    sentence: str


def _named(limit: str, history: History) -> str:
    budget, cap = history.terms.budget, history.terms.max_waits
    if limit == BUDGET:
        return f"the budget of {money(budget)}"
    return f"the cap of {money(cap)} wait{'s' * (cap != 1)}"


def why_it_stops(history: History, policy: Policy, wording: Wording, is_written: bool) -> Stop:
    """Returns why a case asks for nothing more: the limits that stop it, and a sentence.

    A limit stops it if the policy would go on without the limits. A policy that was planned for
    them may never ask for more, so a limit also stops it if it rules out every test that is left.
    `is_written` says that the policy is a protocol that the user wrote. The sentence then does not
    claim that further tests would not pay.
    """
    terms = history.terms
    unlimited = replace(history, terms=terms.unlimited())
    left = np.flatnonzero(unlimited.state.for_sale(unlimited.terms)[0]).tolist()
    if not left:
        return Stop([], NONE_LEFT)
    obstacles = {feature: history.obstacle(feature, ()) for feature in left}
    is_limited = any(obstacles.values())
    wanted = [own for own in unlimited.asked(policy) if obstacles.get(own)] if is_limited else []
    if not wanted and is_written:
        return Stop([], "The protocol calls for no further test.")
    if not wanted and not all(obstacles.values()):
        return Stop([], NONE_PAYS_WITHIN_LIMITS if is_limited else NONE_PAYS)
    found = {obstacles[feature] for feature in wanted or left}
    limits = [limit for limit in (BUDGET, WAITS) if limit in found]
    named = listed([_named(limit, history) for limit in limits])
    sentence = f"T{named[1:]} allow{'s' * (len(limits) == 1)} no further test."
    if wanted:
        sentence += f" Otherwise {wording.names(wanted)} would be next."
    return Stop(limits, sentence)


def about_passed_limits(history: History) -> list[str]:
    totals = {
        BUDGET: f"Its bill comes to {money(history.bill_with(history.awaited))}",
        WAITS: f"Its waits come to {history.waits_with(history.awaited)}",
    }
    still_out = ", with what is still out" * bool(history.awaited)
    return [
        f"This case has passed {_named(limit, history)}. {totals[limit]}{still_out}."
        for limit in history.passed
    ]


def about_obstacle(obstacle: str, feature: int, history: History, wording: Wording) -> str:
    """Says in a sentence why a feature cannot be ordered."""
    if obstacle == PREREQUISITE:
        needs = (own for own in history.terms.requires if own[0] == feature)
        conditions = listed([wording.requirement(needed, value) for _, needed, value in needs])
        return f"{wording.name(feature)} can be ordered only if {conditions}."
    return f"To order {wording.name(feature)} now would pass {_named(obstacle, history)}."
