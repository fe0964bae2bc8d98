"""Training lookahead: alone, or as a candidate that gives up once it cannot win.

torch takes seconds to import, so it is imported only when training starts.
"""

import math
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
from cwcf.learners.training.task import Run, Task

# In standard errors of a cost on the real rows. Lookahead closes only a part of such a gap, and
# that part must still show on those rows, or it would not be chosen.
LEAST_GAP = 4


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
    features matter only together. The best candidate's mistakes must then cost far more than the
    teacher's. So must the mixture's when it is given every value, or else the tests are merely too
    dear.

    A large table has no teacher, and a short trial is cheap beside the rest of its fit. So it is
    enough that the best total cost is that far above the errors that remain with every value.
    """
    leader, with_everything = race.leader, race.errors_with_everything
    if race.teacher_errors is None:
        gap = leader.total_cost - min(with_everything.values(), default=0)
    else:
        errors = min(leader.total_cost - leader.spent, with_everything.get("mixture", math.inf))
        gap = errors - race.teacher_errors
    return gap > LEAST_GAP * race.standard_error
