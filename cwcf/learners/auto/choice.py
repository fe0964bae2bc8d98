"""Which candidate `auto` takes: the simplest that is not clearly dearer than another."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from cwcf.learners.auto.search import Search
from cwcf.learners.methods import methods
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

CLEARLY = 1.96  # standard errors
ENOUGH = 12  # rows of a class: a poor policy seldom gets them all right by luck


@dataclass(frozen=True)
class Choice:
    name: str
    estimates: dict[str, Estimate]
    notes: dict[str, str]


def choose(
    names: list[str], search: Search, unseen: SoftRows | None, seen: SoftRows | None
) -> Choice:
    """`unseen` and `seen` are real rows: for validation, and those that a teacher learned."""
    on_real = [name for name in names if not search.is_pupil(name)]
    distilled = [name for name in names if name not in on_real]
    if not distilled:
        return Choice(
            names[0],
            {name: search.planners[name].unseen_estimate(search.terms) for name in names},
            {},
        )
    rows = _pooled(search.holdout, unseen) if unseen and seen else search.holdout
    estimates = {name: rows.estimate(search.best(name), search.terms) for name in distilled}
    refuted = _refuted(search, estimates, unseen, seen)
    standing = [name for name in distilled if name not in refuted] or distilled
    chosen = standing[search.first_within_noise([estimates[name] for name in standing])]
    if on_real:  # the teacher's rows would favour its pupils, so all figures are now of real rows
        assert unseen
        estimates = {name: unseen.estimate(search.best(name), search.terms) for name in distilled}
    doubted = []
    for name in on_real:
        assert unseen
        own = estimates[name] = search.planners[name].unseen_estimate(search.terms)
        lead = head_start(search.planners[name], unseen, search)
        gap = own.total_cost - estimates[chosen].total_cost
        if gap - lead < -search.noise * methods()[chosen].readable:
            chosen = name
            doubted = [
                other
                for other in distilled
                if lead > 0 and estimates[other].total_cost < own.total_cost
            ]
    notes = dict.fromkeys(refuted - {chosen}, "clearly dearer on real rows")
    notes |= dict.fromkeys(doubted, "judged on too few rows of a rare class")
    if any(
        estimates[name].total_cost < estimates[chosen].total_cost
        for name in {*standing, *on_real} - {*doubted}
    ):
        notes[chosen] = "simpler, and within noise of the best"
    return Choice(chosen, estimates, notes)


def head_start(planner: Any, unseen: SoftRows, search: Search) -> float:
    """What a `planner` that was cross-validated is allowed against one judged on `unseen` rows.

    A few rows of a rare class may all be answered rightly by luck. So each side is charged two more
    misses of each class than it made. That cancels on the same rows, or where both have enough.
    """
    stakes = (search.population.prior * search.terms.loss.misses).clip(max=search.blind_cost)
    theirs, own = (
        2 / (np.count_nonzero(rows.mass, 0).clip(max=ENOUGH) + 2)
        for rows in (unseen, planner.judged_rows)
    )
    return float(stakes @ (theirs - own))


def _refuted(
    search: Search, estimates: dict[str, Estimate], unseen: SoftRows | None, seen: SoftRows | None
) -> set[str]:
    """The candidates that real rows show to be clearly dearer than another.

    Training rows flatter the more flexible one, so there it must be ahead on the holdout too, and
    be one that cannot learn rows by heart.
    """
    names, refuted = list(estimates), set()
    for rows in (rows for rows in (unseen, seen) if rows and len(names) > 1):
        real = {name: rows.estimate(search.best(name), search.terms) for name in names}
        for worse, better in permutations(names, 2):
            simpler = names.index(better) < names.index(worse)
            ahead = estimates[better].total_cost <= estimates[worse].total_cost
            fair = rows is unseen or simpler or (ahead and methods()[better].readable)
            lead = real[worse].total_cost - real[better].total_cost
            error = real[worse].standard_error_against(real[better])
            if fair and lead > max(CLEARLY * error, search.noise):
                refuted.add(worse)
    return refuted


def _pooled(synthetic: SoftRows, real: SoftRows) -> SoftRows:
    """Real labels are noisy and the teacher's are biased. At 1,000 real rows each counts half."""
    share = len(real.x) / (len(real.x) + 1000)
    mass = np.vstack([(1 - share) * synthetic.mass, share * real.mass])
    return SoftRows(np.vstack([synthetic.x, real.x]), mass)
