"""Makes the sequence of policies that are tested against a promised `max_error`.

Each is planned for a lower error cost than the one before. So the sequence runs from the most
accurate and expensive policy to the cheapest.
"""

from collections.abc import Iterator
from dataclasses import replace

from cwcf.core.planner import Solution
from cwcf.core.sweep import Point, Sweep
from cwcf.fit.strictness import SCALES, USUAL_SPENDING
from cwcf.learners.auto.search import Pupil
from cwcf.learners.auto.selection import Selection

# Bisection may skip ahead while the estimated error stays within this share of the gap between the
# least error and the allowed one.
SAFE_SHARE = 0.4


def ever_cheaper(sweep: Sweep) -> Iterator[Solution]:
    """Yields the policies to test against `max_error`, for ever lower error costs.

    Each tends to spend less and err more than the one before. While a policy's own estimate of its
    error is well within the bound, we skip ahead by bisection, to save time. From there on every
    scale of the error costs is tried.

    `sweep` must have the error costs that the promise sets. No held-back row is looked at, as the
    test of a promise requires.
    """
    if isinstance(planner := sweep.planner, Selection):
        # A search on the teacher's synthetic rows takes seconds, so of those candidates we keep
        # only the one that won.
        kept = [name for name, own in planner.planners.items() if not isinstance(own, Pupil)]
        sweep = replace(sweep, planner=planner.only(planner.favourite, *kept))

    def stated_error(point: Point) -> float:
        outcome = point.outcome
        errors = outcome.error_costs(outcome.proba, sweep.terms) * ~outcome.handed_over
        return float(errors.mean())

    strictest = sweep.at(SCALES[0])
    yield strictest.solution
    least, allowed = stated_error(strictest), USUAL_SPENDING * (sweep.terms.full_price or 1)
    safe, unsafe = 0, len(SCALES)
    while unsafe - safe > 1:
        point = sweep.at(SCALES[middle := (safe + unsafe) // 2])
        if stated_error(point) > least + SAFE_SHARE * max(0, allowed - least):
            unsafe = middle
        else:
            safe = middle
            yield point.solution
    yield from (sweep.at(scale).solution for scale in SCALES[unsafe:])
