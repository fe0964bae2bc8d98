"""Which situations the sweep holds, and the outcome of one method in one of them."""

import time
import traceback
import warnings
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import cwcf
from benchmarks.sweep.checks import Checks
from benchmarks.sweep.situation import FEATURES, Situation
from benchmarks.sweep.trial import Trial
from benchmarks.sweep.worlds import SHAPES
from cwcf.candidates import CANDIDATES
from cwcf.sizing import TAUGHT_ROWS

METHODS = ["auto", *CANDIDATES]
CASCADE_ROWS = CANDIDATES["cascade"].fewest_rows
# On both sides of the sizes at which `auto` adds the cascade, and drops the teacher.
SIZES = [300, CASCADE_ROWS - 100, CASCADE_ROWS + 100, TAUGHT_ROWS - 1000, TAUGHT_ROWS + 1000]
PAIR_SIZES = [600, 600, 1500, CASCADE_ROWS + 500]
# What cwcf says that it does not take. The sweep checks that it says so, and fits nothing.
REFUSED = [
    {"promise", "mean_budget"},
    *({"agreement", other} for other in ("promise", "mean_budget", "extra_answer", "stakes")),
    *({"agreement", limit} for limit in ("budget", "no_waits")),  # they bar the user's model
]
SAME_SETTING = [{"waits", "no_waits"}, {"final_model", "agreement"}]


def situations(seed: int) -> Iterator[Situation]:
    """Each shape at each size, and each pair of features in a shape and size that `seed` draws."""
    for shape in SHAPES:
        sizes = SIZES[:2] if shape == "wide" else SIZES
        yield from (Situation.of(shape, rows, (), seed) for rows in sizes)
    random = np.random.default_rng(seed)
    for pair in (pair for pair in combinations(FEATURES, 2) if set(pair) not in SAME_SETTING):
        shapes = [name for name in SHAPES if name != "wide"]
        if "agreement" in pair:
            shapes.remove("heavy_tail")
        shape, rows = str(random.choice(shapes)), int(random.choice(PAIR_SIZES))
        if "groups" in pair and shape == "rare_and_dear":  # or too few people have the rare class
            shape = "small_branch"
        yield Situation.of(shape, rows * (2 if "groups" in pair else 1), pair, seed)


def methods_for(situation: Situation) -> list[str]:
    """A model that ends in the user's own is always a cascade."""
    return METHODS[:1] if situation.final_model or _is_refused(situation) else METHODS


def _is_refused(situation: Situation) -> bool:
    return any(pair <= {*situation.features, *situation.world.needs} for pair in REFUSED)


def outcome(trial: Trial, method: str) -> dict[str, Any]:
    """The faults of one cell, with its true total cost and the least that is possible."""
    found: dict[str, Any] = {"situation": trial.situation.name, "method": method, "faults": []}
    start = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=cwcf.CwcfWarning):
        try:
            checks = Checks(trial, trial.model(method))
            found |= {"faults": checks.faults(), "tallies": checks.tallies}
            found |= {"total_cost": checks.truth.total_cost.sum(), "optimum": trial.optimum}
            found["acts"] = checks.model.method
        except Exception as error:
            if isinstance(error, cwcf.InputError) and _is_refused(trial.situation):
                found["refused"] = str(error)
            else:
                found["faults"] = [f"it raised: {traceback.format_exc(-3)}"]
    return found | {"seconds": time.process_time() - start}
