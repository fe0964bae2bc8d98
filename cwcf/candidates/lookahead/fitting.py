"""Training lookahead: alone, or as a candidate that gives up once it cannot win.

torch takes seconds to import, so it is imported only when training starts.
"""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.candidates.lookahead.policy import LookaheadPolicy
from cwcf.candidates.lookahead.search import tuned
from cwcf.candidates.lookahead.settings import LookaheadSettings
from cwcf.candidates.pilots import ready_to_search
from cwcf.candidates.race import Dropped, Race
from cwcf.candidates.selection import Selection
from cwcf.candidates.settings import AutoSettings
from cwcf.problem.evaluator import replay
from cwcf.problem.policy import Policy
from cwcf.sizing import share_as_candidate
from cwcf.teacher.source import SearchData
from cwcf.training.task import Run, Task

# Lookahead gains on a tree where that needs many leaves to follow a smooth border, and where it
# has missed most of what the teacher knows. Shares are of the cost of answering blind.
GAIN_A_LEAF, MISSED = 1e-4, 0.5
EARLY_SHARE = 0.35  # how far into its training it is first compared with the others
STILL_TO_GAIN = 0.025  # what the rest of its training is trusted to bring


def fit(task: Task, settings: LookaheadSettings, run: Run) -> Selection:
    """The method `lookahead`."""
    from cwcf.candidates.lookahead.recipe import trained

    with threadpool_limits(1):
        data = ready_to_search(task, settings.effort)
        networks: dict[str, Policy] = {"lookahead": trained(data, settings, run)}
        selection = Selection(["lookahead"], data.population, data.holdout, trained=networks)
        return selection.decided(selection.search(task.terms), data.real)


def train(data: SearchData, settings: AutoSettings, run: Run, race: Race) -> LookaheadPolicy:
    """As a candidate of `auto`. Raises `Dropped` if it has little to gain, or falls far behind."""
    search, leader = race.search, race.leader_cost
    terms, blind, noise = search.terms, search.blind_cost, search.noise
    room = leader - race.rows.lower_bound(terms)
    paths = np.unique(replay(search.best("protocol"), terms, race.rows.x).proba, axis=0)
    few_leaves = GAIN_A_LEAF * len(paths) * blind < noise
    if room <= noise or (few_leaves and room < MISSED * blind):
        raise Dropped("not trained: the protocol leaves it little to gain")

    from cwcf.candidates.lookahead.recipe import trained

    compared = False

    def compare_once(done: float, policy: Callable[[], LookaheadPolicy]) -> None:
        nonlocal compared
        if not compared and EARLY_SHARE <= done < 1:
            compared = True
            cost = race.rows.estimate(tuned(policy(), race.rows, terms), terms).total_cost
            if cost - STILL_TO_GAIN * blind > leader - noise:
                raise Dropped(f"dropped early, {cost - leader:+.3g} against the best other")

    effort = settings.effort * share_as_candidate(*data.task.train.x.shape)
    own = LookaheadSettings(effort=effort, varied=settings.varied)
    return trained(data, own, run, compare_once)
