"""`auto`, and each of its candidates on its own: `panel`, `protocol` and `lookahead`.

All learn from one teacher. docs/methods.md explains them, and how the choice is made.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from cwcf.methods.own import AutoSettings, LookaheadSettings
from cwcf.policies.lookahead import LookaheadPolicy
from cwcf.search.rounds import with_best_companions
from cwcf.search.selection import SIMPLEST_FIRST, Selection
from cwcf.teacher.source import Material, prepare
from cwcf.training.task import Run, Task

EARLY_CYCLES, EARLY_SHARE, EARLY_ROWS = 4, 0.15, 2000  # when lookahead is first tried, and on what
STILL_TO_GAIN = (
    0.005  # of the cost of answering blind: what the rest of its training is trusted for
)


def fit(task: Task, settings: AutoSettings, run: Run) -> Selection:
    allowed = list(SIMPLEST_FIRST) if settings.candidate == "any" else [settings.candidate]
    with threadpool_limits(1):
        material = prepare(task, run.seed, settings.effort)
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
    terms, trial = material.task.terms, material.trial.first(EARLY_ROWS)
    rival = min(trial.estimate(each, terms).total_cost for each in found.values())
    to_beat = rival - selection.noise(terms)
    if trial.lower_bound(terms) >= to_beat:
        return replace(selection, note="not trained: nothing could do clearly better")

    from cwcf.agents import lookahead  # torch takes seconds to import

    own = LookaheadSettings(effort=settings.effort, varied=settings.varied)
    cycles, stake = (
        lookahead.cycles_for(material.task, own),
        terms.at_stake(material.population.prior),
    )
    first_look = max(EARLY_SHARE, min(EARLY_CYCLES / cycles, 0.5))
    looks: list[float] = []

    def watch(done: float, policy: Callable[[], LookaheadPolicy]) -> None:
        if not looks and first_look <= done < 1:
            network = with_best_companions(policy(), trial, terms)
            looks.append(trial.estimate(network, terms).total_cost)
            if looks[0] - STILL_TO_GAIN * stake > to_beat:
                raise Hopeless(f"dropped early, {looks[0] - rival:+.3g} against the best other")

    try:
        return replace(selection, network=lookahead.trained(material, own, run, watch))
    except Hopeless as dropped:
        return replace(selection, note=str(dropped))
