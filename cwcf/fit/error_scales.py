"""The policies that are tested for a bound on the mean error, from the strictest to the laxest."""

from collections.abc import Iterator
from dataclasses import replace

from cwcf.core.planner import Solution
from cwcf.core.sweep import Point, Sweep
from cwcf.fit.strictness import SCALES, USUAL_SPENDING
from cwcf.learners.auto.selection import Selection

# Bisection may skip ahead while the estimated error stays within this share of the gap between the
# least error and the allowed one.
SAFE_SHARE = 0.4


def ever_cheaper(sweep: Sweep) -> Iterator[Solution]:
    """Yields the solutions to test against `max_error`, each cheaper than the one before.

    While a policy's own estimate of its error is well within the bound, we skip ahead by bisection,
    to save time. From there on every scale of the error costs is tried.

    The sweep's terms are those of `strictness.own_terms`. No held-back row is looked at, as the
    test of a promise requires.
    """
    if isinstance(planner := sweep.planner, Selection):
        # A search on the teacher's synthetic rows takes seconds, so of those candidates we keep
        # only the one that won.
        search = planner.search(sweep.terms)
        kept = [name for name in planner.planners if not search.is_pupil(name)]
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
