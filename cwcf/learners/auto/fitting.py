"""`auto`: fit every candidate that can win, and choose. docs/methods.md explains how."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.core.planner import Planner
from cwcf.errors import InputError, note
from cwcf.learners.auto.background import in_background
from cwcf.learners.auto.held_out import HeldOut
from cwcf.learners.auto.pilots import ready_to_search
from cwcf.learners.auto.race import Dropped, Race
from cwcf.learners.auto.search import Lesson, Pupil
from cwcf.learners.auto.selection import Selection
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.judging import one_split
from cwcf.learners.methods import Method, candidates
from cwcf.learners.teacher.neighbours import people
from cwcf.learners.teacher.real_rows import prepared, rare_weighty_classes, with_unseen_rows
from cwcf.learners.teacher.search_data import SearchData
from cwcf.learners.training.task import Run, Task

# From this many people, a rare class that is costly to miss waives each candidate's `fewest_rows`.
FEWEST_WITH_RARE = 500


def fit(task: Task, settings: AutoSettings, run: Run) -> Selection:
    """Fits all candidates, or only `settings.candidate`, and returns the planner that picks one.

    A candidate that cannot serve the task, or that gives up, is left out with its reason.
    """
    known = {name: method.serving(task.terms) for name, method in candidates().items()}
    alone = settings.candidate != "any"
    names = [settings.candidate] if alone else list(known)
    left_out = {
        name: reason
        for name in names
        if not alone and (reason := _barred(known[name], task, settings))
    }
    entered = [name for name in names if name not in left_out]
    if not entered:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items())
        raise InputError(f"No candidate of auto can be used here ({reasons}).")
    on_real = [name for name in entered if not known[name].taught]
    independent = {
        name: partial(known[name].learn, task, _passed_on(settings, known[name]))
        for name in on_real
        if known[name].judges_itself
    }
    with threadpool_limits(1), in_background(dict(independent), run) as fitted:
        run.on_stage("Preparing the rows to search on")
        needs_unseen = (
            bool(task.terms.loss.CALIBRATES)
            or len(independent) < len(on_real)
            or (bool(on_real) and one_split(prepared(task)) is not None)
        )
        data = ready_to_search(task, settings.effort, settings.max_leaves, needs_unseen)
        selection = Selection.on(data, names, settings.max_leaves, settings.effort)
        if on_real:
            selection = replace(selection, pilot_folds=data.pilot_folds)
        comparison = selection.comparison(task.terms)
        search = comparison.search

        def rivals() -> list[str]:
            return [name for name in on_real if planner_of(name)]

        def planner_of(name: str) -> Any:
            """Returns that candidate's planner, and trains it first if need be."""
            if name not in search.planners:
                method, overrides = known[name], _passed_on(settings, known[name])
                if method.taught:
                    raced = replace(task, race=Race(data, selection.lesson, comparison, rivals))
                    search.planners[name] = method.learn(raced, overrides, run)
                elif method.judges_itself:
                    search.planners[name] = fitted(name)
                else:
                    search.planners[name] = _held_out(method, overrides, data, run)
            return search.planners[name]

        # Those on spare cores are waited for last, or when the race first needs them.
        for name in sorted(entered, key=lambda name: run.threads > 1 and name in independent):
            run.on_stage(f"Fitting the candidate {name} ({run.seconds:.0f} CPU seconds so far)")
            try:
                # A restricted form of another candidate, such as a panel, is searched later, if at
                # all.
                if not getattr(planner_of(name), "IS_SPECIAL_CASE", False):
                    search.best(name)
            except Dropped as reason:
                left_out[name] = str(reason)
                run.on_stage(f"{name}: {reason}")
        return replace(selection, left_out=left_out).after(comparison)


def fit_pupil(
    pupil: Callable[[Lesson], Pupil], task: Task, settings: AutoSettings, run: Run
) -> Planner:
    """The `fit` of a candidate that needs no training, as it searches anew for each set of terms.

    `pupil` builds its planner from the rows to search on, which `auto` prepares and passes in
    `task.race`. Outside `auto` there are none yet, so we run `auto` with this as its only
    candidate.
    """
    return pupil(task.race.lesson) if task.race else fit(task, settings, run)


def _passed_on(settings: AutoSettings, method: Method) -> dict[str, Any]:
    """Returns those of `auto`'s settings that a candidate has too, as overrides for it."""
    shared = {"max_leaves": settings.max_leaves, "varied": settings.varied}
    effort = method.at_effort(settings.effort) if method.effort_scales else {}
    return {key: value for key, value in shared.items() if key in method.defaults} | effort


def _held_out(method: Method, overrides: dict[str, Any], data: SearchData, run: Run) -> Planner:
    """Fits a candidate without the rows on which `auto` compares it with the others."""
    assert data.unseen
    task = replace(data.task, valid=data.task.valid[:0])
    if method.needs_validation:
        task = with_unseen_rows(task, np.random.default_rng(run.seed))
    return HeldOut(method.learn(task, overrides, run), data.unseen)


def _has_rare_dear_class(task: Task) -> bool:
    """Whether some class is rare and costly to miss, in a table that is not tiny.

    Candidates are then tried on fewer rows than they usually need. Those that learn from synthetic
    rows see only blurred copies of that class's few rows, and miss its other cases.
    """
    return people(task.train) >= FEWEST_WITH_RARE and bool(rare_weighty_classes(task).any())


def _barred(candidate: Method, task: Task, settings: AutoSettings) -> str | None:
    """Returns the reason why a candidate cannot take part, or None if it can."""
    if reason := candidate.refusal(task.terms):
        return f"not trained: {reason}"
    if task.terms.loss.amounts.shape[1] > task.classes and not candidate.extra_answers:
        return "not trained: it cannot give an answer that is not a class"
    if settings.max_leaves and not candidate.readable:
        return "not trained: max_leaves asks for a model that can be read"
    if people(task.train) < candidate.fewest_rows and not _has_rare_dear_class(task):
        return f"not trained: it needs {candidate.fewest_rows:,} rows"
    # A pupil loads its package only if it decides to train: torch alone takes seconds to import.
    checks_later = candidate.taught and candidate.requires and find_spec(candidate.requires)
    if not checks_later and (fault := candidate.fault()):
        note(f"auto leaves out its candidate {candidate.name}, as {fault}")
        return f"not trained: {candidate.requires} cannot be loaded"
    return None
