"""`auto`, and each of its candidates on its own: `panel`, `protocol` and `lookahead`.

All learn from one teacher. docs/methods.md explains them, and how the choice is made.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from cwcf.candidates.lookahead.policy import LookaheadPolicy
from cwcf.candidates.lookahead.tuning import tuned
from cwcf.candidates.selection import SIMPLEST_FIRST, Selection
from cwcf.methods.own import AutoSettings, LookaheadSettings
from cwcf.sizing import share_as_candidate
from cwcf.teacher.source import Material, prepare
from cwcf.training.task import Run, Task

# Lookahead gains on a tree where that needs many leaves to follow a smooth border, and where it
# has missed most of what the teacher knows. Shares are of the cost of answering blind.
GAIN_A_LEAF, MISSED = 1e-4, 0.5
EARLY_SHARE, EARLY_ROWS = 0.35, 2000  # when in its training lookahead is first tried, and on what
STILL_TO_GAIN = 0.025  # what the rest of its training is trusted to bring


def fit(task: Task, settings: AutoSettings, run: Run) -> Selection:
    allowed = list(SIMPLEST_FIRST) if settings.candidate == "any" else [settings.candidate]
    with threadpool_limits(1):
        material = prepare(task, settings.effort)
        parts = material.population, material.trial, settings.max_leaves, settings.effort
        selection = Selection(allowed, *parts)
        found = selection.search(task.terms)
        if "lookahead" in allowed:
            selection = _with_network(selection, found, material, settings, run)
        return selection.decided(found, task.terms, material.real)


class Hopeless(Exception):
    """Ends lookahead's training."""


def _with_network(
    selection: Selection,
    found: dict[str, Any],
    material: Material,
    settings: AutoSettings,
    run: Run,
) -> Selection:
    """Trains lookahead, unless it cannot win, and for as long as it may."""
    if settings.max_leaves:
        return replace(selection, note="not trained: max_leaves asks for a model that can be read")
    terms, trial = material.task.terms, material.trial.first(EARLY_ROWS)
    rival = min(trial.estimate(each, terms).total_cost for each in found.values())
    stake, noise = terms.at_stake(material.population.prior), selection.noise(terms)
    room = rival - trial.lower_bound(terms)
    if room <= noise or (
        GAIN_A_LEAF * found["protocol"].leaves * stake < noise and room < MISSED * stake
    ):
        return replace(selection, note="not trained: the protocol leaves it little to gain")

    from cwcf.candidates.lookahead.fitting import trained  # torch takes seconds to import

    effort = settings.effort * share_as_candidate(*material.task.train.x.shape)
    own = LookaheadSettings(effort=effort, varied=settings.varied)
    looks: list[float] = []

    def watch(done: float, policy: Callable[[], LookaheadPolicy]) -> None:
        if not looks and EARLY_SHARE <= done < 1:
            network = tuned(policy(), trial, terms)
            looks.append(trial.estimate(network, terms).total_cost)
            if looks[0] - STILL_TO_GAIN * stake > rival - noise:
                raise Hopeless(f"dropped early, {looks[0] - rival:+.3g} against the best other")

    try:
        return replace(selection, network=trained(material, own, run, watch))
    except Hopeless as dropped:
        return replace(selection, note=str(dropped))
