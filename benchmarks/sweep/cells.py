"""Which situations the sweep holds, and the outcome of one method in one of them."""

import time
import traceback
import warnings
from collections.abc import Iterator
from itertools import chain, combinations
from typing import Any

import numpy as np
from scipy.optimize import linprog
from threadpoolctl import threadpool_limits

import cwcf
from benchmarks.sweep.checks import Checks
from benchmarks.sweep.situation import FEATURES, Situation
from benchmarks.sweep.trial import Trial
from benchmarks.sweep.worlds import SHAPES
from cwcf.learners.methods.own import CANDIDATES
from cwcf.learners.sizing import TAUGHT_ROWS

METHODS = ["auto", *CANDIDATES]
KEEPING_DIRECTIONS = ["auto", *(name for name, own in CANDIDATES.items() if own.keeps_directions)]
CASCADE_ROWS = CANDIDATES["cascade"].fewest_rows
# On both sides of the sizes at which `auto` adds the cascade, and drops the teacher.
SWITCHES = [(CASCADE_ROWS - 100, CASCADE_ROWS + 100), (TAUGHT_ROWS - 1000, TAUGHT_ROWS + 1000)]
SMALL, COMBINED_SIZES = 300, [600, 1200, CASCADE_ROWS + 500]
# What cwcf says that it cannot do: these limits bar the user's model. The sweep checks that.
REFUSED = [{"agreement", limit} for limit in ("budget", "no_waits")]
REFUSED += [
    {"directions", own} for own in ("final_model", "agreement")
]  # nor vouch for its answers
REFUSED += [{"written", "final_model"}, {"written", "agreement"}]  # it ends in its own answers
FEW_FOR_A_PROMISE = 100
SAME_SETTING = [{"waits", "no_waits"}, {"final_model", "agreement"}]


def situations(seed: int, together: int = 3) -> Iterator[Situation]:
    """Each shape when small and around a switch, and then the features in combination.

    The seed draws which shape and size each gets, so other seeds cover other ground.
    """
    random = np.random.default_rng(seed)
    for shape in SHAPES:
        # The rare class is what both switches get wrong most easily.
        switches = SWITCHES if shape == "rare_and_dear" else [SWITCHES[random.random() < 0.25]]
        sizes = [SMALL] if shape == "wide" else [SMALL, *chain(*switches)]
        yield from (Situation.of(shape, rows, (), seed) for rows in sizes)
    for features in covering(together, random):
        shape = str(random.choice([name for name in SHAPES if _suits(name, features)]))
        rows = int(random.choice(COMBINED_SIZES)) * (2 if "groups" in features else 1)
        yield Situation.of(shape, rows, features, seed)
    yield from (Situation.of("one_dominant_test", 600, (*sorted(pair),), seed) for pair in REFUSED)


def covering(together: int, random: np.random.Generator) -> Iterator[tuple[str, ...]]:
    """Sets of up to `together` features, in which every pair meets under every method."""
    sets = [
        features
        for size in range(2, together + 1)
        for features in combinations(FEATURES, size)
        if not any(pair <= {*features} for pair in REFUSED + SAME_SETTING)
    ]
    left = {features for features in sets if len(features) == 2}
    sets = [sets[place] for place in random.permutation(len(sets))]

    def met(features: tuple[str, ...]) -> set[tuple[str, ...]]:
        """Some features bar methods, under which the other pairs must yet meet."""
        pairs = left.intersection(combinations(features, 2))
        return {pair for pair in pairs if _bars_methods(pair) == _bars_methods(features)}

    while left:
        yield (best := max(sets, key=lambda features: (len(met(features)), -len(features))))
        left -= met(best)


def _bars_methods(features: tuple[str, ...]) -> tuple[bool, bool]:
    """Whether they leave only one method, and whether they bar any."""
    leaves_one = bool({*features} & {"final_model", "agreement", "written"})
    return leaves_one, leaves_one or "directions" in features


def _suits(shape: str, features: tuple[str, ...]) -> bool:
    if shape == "three_classes":
        return "directions" not in features
    if shape == "rare_and_dear":  # in groups, too few people would have the rare class
        return "groups" not in features
    return shape != "wide" and not (shape == "heavy_tail" and "agreement" in features)


def is_quick(situation: Situation) -> bool:
    """A mean budget or a promise searches many times, and stakes multiply that tenfold."""
    searches_often = situation.mean_budget or situation.promises
    return situation.rows < TAUGHT_ROWS / 2 and not (situation.stakes and searches_often)


def methods_for(situation: Situation) -> list[str]:
    """A model that ends in the user's own is always a cascade, and a written one a protocol."""
    if situation.final_model or situation.written or _is_refused(situation):
        return METHODS[:1]
    return KEEPING_DIRECTIONS if situation.directions else METHODS


def _is_refused(situation: Situation) -> bool:
    return {*situation.features} in REFUSED


def _may_refuse(trial: Trial, reason: str) -> bool:
    """Besides `REFUSED`, a promise that too few rows could show, or that is out of reach."""
    too_few = "add rows" in reason.lower() and (trial.past.y == "ill").sum() < FEW_FOR_A_PROMISE
    out_of_reach = "cannot be promised" in reason and not _is_within_reach(trial)
    return _is_refused(trial.situation) or too_few or out_of_reach


def _is_within_reach(trial: Trial) -> bool:
    """Whether a mix of rivals within any mean budget makes at most half the misses allowed.

    Under an agreement only the user's model can keep a recall, as the cheap steps imitate it.
    """
    situation, rivals = trial.situation, [rival for _, rival in trial.rivals]
    if "min_agreement" not in situation.arguments:
        return True  # a recall can always be kept, by giving every case that answer
    shares = {"agreement": situation.arguments["min_agreement"]}
    if "min_recall" in situation.arguments:
        shares["recall"] = situation.arguments["min_recall"]["ill"]
        if (
            max(rivals, key=lambda own: own.agreement.sum()).recall.sum()
            < (1 + shares["recall"]) / 2
        ):
            return False
    needs = [
        ([-getattr(own, name).sum() for own in rivals], -(1 + share) / 2)
        for name, share in shares.items()
    ]
    needs.append(
        (
            [own.spent.sum() for own in rivals],
            situation.mean_budget or situation.prices.sum() + situation.fee,
        )
    )
    return linprog(
        np.zeros(len(rivals)), *zip(*needs, strict=True), np.ones((1, len(rivals))), [1]
    ).success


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
            if isinstance(error, cwcf.InputError) and _may_refuse(trial, str(error)):
                found["refused"] = str(error)
            else:
                found["faults"] = [f"it raised: {traceback.format_exc(-3)}"]
    return found | {"seconds": time.process_time() - start}
