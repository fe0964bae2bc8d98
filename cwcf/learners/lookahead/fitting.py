"""Training lookahead: alone, or as a candidate that gives up once it cannot win.

torch takes seconds to import, so it is imported only when training starts.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from threadpoolctl import threadpool_limits

from cwcf.core.planner import Planner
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
from cwcf.learners.training.task import Run, Task

# Lookahead is trained only if the best cost so far is this many standard errors above what seems
# attainable. It closes only a part of such a gap, and that part must still be significant for it to
# be chosen.
LEAST_GAP = 4
# We take it that features matter only together if the running score, which adds up their separate
# effects, costs more than the best candidate by this share of the cost of predicting with no
# feature. That candidate's own mistakes must also cost more than this share.
JOINT_EFFECTS = 0.12


def fit(task: Task, settings: LookaheadSettings, run: Run) -> Planner:
    return _in_race(task.race, settings, run) if task.race else _alone(task, settings, run)


def _alone(task: Task, settings: LookaheadSettings, run: Run) -> Selection:
    """Fits the method `lookahead` by itself, outside `auto`."""
    from cwcf.learners.lookahead.recipe import trained

    with threadpool_limits(1):
        data = ready_to_search(task, settings.effort)
        selection = Selection.on(data, ["lookahead"])
        comparison = selection.comparison(task.terms)
        networks = trained(data, settings, run)
        pupil = LookaheadPupil(selection.lesson, networks, PriceProfile.of(task.terms))
        comparison.search.planners["lookahead"] = pupil
        return selection.after(comparison)


def _in_race(race: Race, settings: LookaheadSettings, run: Run) -> LookaheadPupil:
    """Trains it within `auto`. Raises `Dropped` if it has little to gain, or falls far behind."""
    data, search = race.data, race.search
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

    networks = trained(data, own, run, compare)
    return LookaheadPupil(race.lesson, networks, PriceProfile.of(search.terms))


def _may_win(race: Race) -> bool:
    """Returns whether the lookahead learner has enough chance of winning to be worth training.

    It has if the teacher, an ensemble that sees every feature, has found a pattern that no
    candidate so far makes use of. The best candidate's mistakes must then cost far more than the
    teacher's. So must the mixture's when it is given every value, or else the pattern is already
    known and its tests are merely too expensive.

    Where features matter only together, the other candidates also buy badly, since they look only
    one test ahead. There it is enough that the teacher is one standard error ahead of the best.

    A large table has no teacher, and a short trial is cheap beside the rest of its fit. So it is
    enough that the best total cost is far above the least error cost with every feature known.
    """
    leader, with_everything = race.leader, race.errors_with_everything
    if race.teacher_errors is None:
        gap = leader.total_cost - min(with_everything.values(), default=0)
        return gap > LEAST_GAP * race.standard_error
    errors = leader.total_cost - leader.spent
    if min(errors, race.lead_over("running_score")) > JOINT_EFFECTS * race.search.blind_cost:
        return errors - race.teacher_errors > race.standard_error
    errors = min(errors, with_everything.get("mixture", math.inf))
    return errors - race.teacher_errors > LEAST_GAP * race.standard_error
