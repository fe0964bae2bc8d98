"""`auto`: fit every candidate that can win, and choose. docs/methods.md explains how."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from cwcf.candidates import CANDIDATES
from cwcf.candidates.pilots import ready_to_search
from cwcf.candidates.race import Dropped, Race
from cwcf.candidates.selection import Selection
from cwcf.candidates.settings import AutoSettings
from cwcf.errors import note
from cwcf.training.task import Run, Task

RACE_ROWS = 2000


def fit(task: Task, settings: AutoSettings, run: Run) -> Selection:
    """Fits all candidates, or only `settings.candidate`."""
    alone = settings.candidate != "any"
    names = [settings.candidate] if alone else list(CANDIDATES)
    with threadpool_limits(1):
        data = ready_to_search(task, settings.effort, settings.max_leaves)
        selection = Selection(
            names,
            data.population,
            data.holdout,
            settings.max_leaves,
            settings.effort,
            seen=data.seen,
        )
        search, left_out = selection.search(task.terms), {}
        race = Race(search, data.holdout.first(RACE_ROWS))
        for name in names:
            candidate = CANDIDATES[name]
            try:
                if not alone:
                    _check_entry(name, settings)
                if candidate.trains:
                    train = candidate.module("fitting").train
                    search.trained[name] = train(data, settings, run, race)
                search.best(name)
            except Dropped as reason:
                left_out[name] = str(reason)
        selection = replace(selection, trained=search.trained, left_out=left_out)
        return selection.decided(search, data.real)


def _check_entry(name: str, settings: AutoSettings) -> None:
    """Raises `Dropped` for a candidate that cannot take part."""
    candidate = CANDIDATES[name]
    if settings.max_leaves and not candidate.readable:
        raise Dropped("not trained: max_leaves asks for a model that can be read")
    if not candidate.installed:
        note(
            f"auto leaves out its candidate {name}, which needs the package {candidate.requires}."
            f" To have it, run: pip install {candidate.requires}"
        )
        raise Dropped(f"not trained: {candidate.requires} is not installed")
