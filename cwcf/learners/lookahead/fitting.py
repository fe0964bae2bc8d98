"""Training lookahead: alone, or as a candidate that gives up once it cannot win.

torch takes seconds to import, so it is imported only when training starts.
"""

from collections.abc import Callable
from dataclasses import replace

from threadpoolctl import threadpool_limits

from cwcf.core.price_profile import PriceProfile
from cwcf.errors import note
from cwcf.learners.auto.pilots import ready_to_search
from cwcf.learners.auto.race import Dropped, Race
from cwcf.learners.auto.selection import Selection
from cwcf.learners.lookahead import LOOKAHEAD
from cwcf.learners.lookahead.looks import Looks
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.lookahead.search import LookaheadPupil, tuned
from cwcf.learners.lookahead.settings import LookaheadSettings
from cwcf.learners.sizing import share_as_candidate
from cwcf.learners.teacher.search_data import SearchData
from cwcf.learners.teacher.soft_rows import Estimate
from cwcf.learners.training.task import Run, Task

MISSED = 0.09  # of the cost of answering blind: good candidates miss up to 8% on everyday tables


def fit(task: Task, settings: LookaheadSettings, run: Run) -> Selection:
    """Fits the method `lookahead` by itself, outside `auto`."""
    from cwcf.learners.lookahead.recipe import trained

    with threadpool_limits(1):
        data = ready_to_search(task, settings.effort)
        selection = Selection.on(data, ["lookahead"])
        comparison = selection.comparison(task.terms)
        pupil = LookaheadPupil(trained(data, settings, run), PriceProfile.of(task.terms))
        comparison.search.planners["lookahead"] = pupil
        return selection.after(comparison)


def train(data: SearchData, settings: LookaheadSettings, run: Run, race: Race) -> LookaheadPupil:
    """Trains it within `auto`. Raises `Dropped` if it has little to gain, or falls far behind."""
    search = race.search
    if not _may_win(race):
        raise Dropped("not trained: the other candidates leave it little to gain")
    if fault := LOOKAHEAD.fault():
        note(f"auto leaves out its candidate lookahead, as {fault}")
        raise Dropped("not trained: torch cannot be loaded")

    from cwcf.learners.lookahead.recipe import cycles_for, trained

    effort = settings.effort * share_as_candidate(*data.task.train.x.shape)
    own = replace(settings, effort=effort)
    looks = Looks.during(cycles_for(data.task, own), search.blind_cost)

    def compare(done: float, policy: Callable[[], LookaheadPolicy]) -> None:
        if looks.is_due(done):
            behind = race.behind(tuned(policy(), search.holdout, search.terms))
            looks.judge(done, behind, [cost for _, cost, _ in run.curve])

    return LookaheadPupil(trained(data, own, run, compare), PriceProfile.of(search.terms))


def _may_win(race: Race) -> bool:
    """Tells whether lookahead has enough chance of winning to be worth training.

    It has if the teacher has found a pattern that no candidate so far makes use of, as where
    features matter only together. The sign of that is a best candidate whose mistakes, beyond the
    teacher's, cost more than it spends: a good policy would have bought more.

    That must show on real rows, and also on the teacher's own rows, since those are all that
    lookahead would learn from. The mixture must also fall short of the teacher when it is given
    every value, or else the tests are merely too dear.

    With no teacher, as on a large table, it is enough that the best candidate is clearly above a
    lower bound on the cost. A short trial then decides.
    """
    search, leader = race.search, race.leader
    if race.teacher_errors is None:
        return leader.total_cost - search.holdout.lower_bound(search.terms) > search.noise

    def misses_much(own: Estimate, teacher_errors: float) -> bool:
        missed = own.total_cost - own.spent - teacher_errors
        return missed > max(own.spent, MISSED * search.blind_cost)

    mass, loss = search.holdout.mass, search.terms.loss
    on_own_rows = float(loss.risk(mass).sum() + mass.sum(0) @ loss.unavoidable)
    return (
        misses_much(leader, race.teacher_errors)
        and misses_much(race.best_pupil, on_own_rows)
        # If the mixture could do as well with every value, the tests are just too dear.
        and race.least_errors - race.teacher_errors > MISSED * search.blind_cost
    )
