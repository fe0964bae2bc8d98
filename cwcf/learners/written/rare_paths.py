"""Counting the rows at each step of a written protocol so that no figure is one person's.

It is not enough to withhold the figures of a step that few people reach: they are those of the step
before, less those of its other branches. So the rows of a rare path are counted along a common one.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough
from cwcf.plans.steps import Step


def on_common_paths(rows: dict[Step, Array], persons: Array) -> dict[Step, Array]:
    """Returns `rows`, the row indices at each step, with the rows of rare paths moved.

    A path is rare if fewer than five of the `persons` take it. Its rows are counted along the
    common path that shares the longest beginning with it, or the busiest of those. `rows` must be
    in the plan's order.
    """
    steps, path_of = list(rows), np.zeros(len(persons), int)
    paths: list[tuple[int, ...]] = [()]  # each is the places of its steps so far
    for place, here in enumerate(rows.values()):
        arriving, which = np.unique(path_of[here], return_inverse=True)
        path_of[here] = len(paths) + which
        paths += [(*paths[own], place) for own in arriving.tolist()]
    members = {paths[own]: np.flatnonzero(path_of == own) for own in np.unique(path_of).tolist()}
    common = [path for path, own in members.items() if are_enough(persons[own])]
    busiest = {  # by each beginning of a common path
        path[:length]: path
        for path in sorted(common, key=lambda path: len(members[path]))
        for length in range(len(path) + 1)
    }
    moved: dict[Step, list[Array]] = {}
    for path, own in members.items() if common else ():
        shared = next(path[:end] for end in range(len(path), -1, -1) if path[:end] in busiest)
        for place in busiest[shared]:
            moved.setdefault(steps[place], []).append(own)
    return {step: np.concatenate(parts) for step, parts in moved.items()}
