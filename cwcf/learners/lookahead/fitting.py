"""Training lookahead: alone, or as a candidate that gives up once it cannot win.

torch takes seconds to import, so it is imported only when training starts.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.core.evaluator import replay
from cwcf.learners.auto.pilots import ready_to_search
from cwcf.learners.auto.race import Dropped, Race
from cwcf.learners.auto.selection import Selection
from cwcf.learners.lookahead.looks import Looks
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.lookahead.search import LookaheadPupil, tuned
from cwcf.learners.lookahead.settings import LookaheadSettings
from cwcf.learners.protocol.search import best_protocol
from cwcf.learners.sizing import share_as_candidate
from cwcf.learners.teacher.search_data import SearchData
from cwcf.learners.training.task import Run, Task

# Lookahead gains on a tree where that needs many leaves to follow a smooth border, and where it
# has missed most of what the teacher knows. Shares are of the cost of answering blind.
GAIN_A_LEAF, MISSED = 1e-4, 0.5


def fit(task: Task, settings: LookaheadSettings, run: Run) -> Selection:
    """The method `lookahead`."""
    from cwcf.learners.lookahead.recipe import trained

    with threadpool_limits(1):
        data = ready_to_search(task, settings.effort)
        selection = Selection.on(data, ["lookahead"])
        search = selection.search(task.terms)
        search.planners["lookahead"] = LookaheadPupil(trained(data, settings, run))
        return selection.after(search)


def train(data: SearchData, settings: LookaheadSettings, run: Run, race: Race) -> LookaheadPupil:
    """As a candidate of `auto`. Raises `Dropped` if it has little to gain, or falls far behind."""
    search, leader = race.search, race.leader_cost
    terms, blind, noise = search.terms, search.blind_cost, search.noise
    room = leader - race.holdout.lower_bound(terms)
    if room <= noise or (room < MISSED * blind and _few_leaves_will_do(race)):
        raise Dropped("not trained: the protocol leaves it little to gain")

    from cwcf.learners.lookahead.recipe import cycles_for, trained

    effort = settings.effort * share_as_candidate(*data.task.train.x.shape)
    own = replace(settings, effort=effort)
    looks = Looks.during(cycles_for(data.task, own), blind)

    def compare(done: float, policy: Callable[[], LookaheadPolicy]) -> None:
        if looks.is_due(done):
            behind = race.behind(tuned(policy(), race.holdout, terms))
            looks.judge(done, behind, [cost for _, cost, _ in run.curve])

    return LookaheadPupil(trained(data, own, run, compare))


def _few_leaves_will_do(race: Race) -> bool:
    """Judged by a tree whose leaves need not hold five people, as a network has no such limit."""
    search = race.search
    uncounted = replace(search.population, real_bins=None, persons=None)
    tree = best_protocol(uncounted, search.terms, effort=0, fallbacks=False)
    paths = np.unique(replay(tree, search.terms, race.holdout.x).proba, axis=0)
    return GAIN_A_LEAF * len(paths) * search.blind_cost < search.noise
