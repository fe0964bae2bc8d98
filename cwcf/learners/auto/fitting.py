"""`auto`: fit every candidate that can win, and choose. docs/methods.md explains how."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from cwcf.core.policy import Policy
from cwcf.errors import note
from cwcf.learners.auto.background import in_background
from cwcf.learners.auto.pilots import ready_to_search
from cwcf.learners.auto.race import Dropped, Race
from cwcf.learners.auto.selection import Selection
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.candidates import CANDIDATES
from cwcf.learners.teacher.neighbours import people
from cwcf.learners.teacher.real_rows import rare_weighty_classes
from cwcf.learners.training.task import Run, Task

FEWEST_WITH_RARE = 500  # rows


def fit(task: Task, settings: AutoSettings, run: Run) -> Selection:
    """Fits all candidates, or only `settings.candidate`."""
    alone = settings.candidate != "any"
    names = [settings.candidate] if alone else list(CANDIDATES)
    left_out = {
        name: reason for name in names if not alone and (reason := _barred(name, task, settings))
    }
    entered = [name for name in names if name not in left_out]
    on_real = [name for name in entered if CANDIDATES[name].fewest_rows]
    with threadpool_limits(1), in_background(on_real, task, settings, run) as fitted:
        run.on_stage("Preparing the rows to search on")
        data = ready_to_search(task, settings.effort, settings.max_leaves, bool(on_real))
        selection = Selection.on(data, names, settings.max_leaves, settings.effort)
        search = selection.search(task.terms)

        def finished(name: str) -> Policy:
            if name in on_real and name not in search.trained:
                search.trained[name] = fitted(name)
            return search.best(name)

        # Those on spare cores are waited for last, or when the race first needs them.
        for name in sorted(entered, key=lambda name: run.threads > 1 and name in on_real):
            run.on_stage(f"Fitting the candidate {name} ({run.seconds:.0f} CPU seconds so far)")
            try:
                if CANDIDATES[name].trains and name not in on_real:
                    train = CANDIDATES[name].module("fitting").train
                    race = Race(search, data.unseen, lambda: [*map(finished, on_real)])
                    search.trained[name] = train(data, settings, run, race)
                finished(name)
            except Dropped as reason:
                left_out[name] = str(reason)
                run.on_stage(f"{name}: {reason}")
        return replace(selection, trained=search.trained, left_out=left_out).decided(search)


def _has_rare_dear_class(task: Task) -> bool:
    """The other candidates learn blurred copies of such a class's few rows, and miss others."""
    return people(task.train) >= FEWEST_WITH_RARE and bool(rare_weighty_classes(task).any())


def _barred(name: str, task: Task, settings: AutoSettings) -> str | None:
    """Why a candidate cannot take part, if it cannot."""
    candidate = CANDIDATES[name]
    if settings.max_leaves and not candidate.readable:
        return "not trained: max_leaves asks for a model that can be read"
    if people(task.train) < candidate.fewest_rows and not _has_rare_dear_class(task):
        return f"not trained: it needs {candidate.fewest_rows:,} rows"
    if fault := candidate.fault():
        note(f"auto leaves out its candidate {name}, as {fault}")
        return f"not trained: {candidate.requires} cannot be loaded"
    return None
