"""python -m benchmarks.sweep: runs the sweep, lists its faults, and fails if there are any."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy.stats import binomtest

from benchmarks.sweep import scores
from benchmarks.sweep.cells import is_quick, methods_for, outcome, situations
from benchmarks.sweep.situation import Situation
from benchmarks.sweep.trial import EFFORT, Trial

Outcome = dict[str, Any]
STATED_RATES = {"intervals cover": 0.95, "promises kept": 0.9}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="draws the rows, shapes and sizes")
    parser.add_argument("--together", type=int, default=3, help="the most features in one fit")
    parser.add_argument("--only", default="", help="a pattern for SHAPE/ROWS/FEATURES/METHOD")
    parser.add_argument("--sample", type=int, help="only so many quick situations, by the seed")
    parser.add_argument("--effort", type=float, default=EFFORT)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--log", type=Path, help="outcomes go here; clean ones are not run again")
    return parser.parse_args()


def run(situation: Situation, methods: list[str], effort: float) -> list[Outcome]:
    trial = Trial(situation, effort)
    return [outcome(trial, method) for method in methods]


def outcomes(options: argparse.Namespace) -> Iterator[Outcome]:
    lines = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    done = {f"{own['situation']}/{own['method']}": own for own in map(json.loads, lines)}
    every, work = list(situations(options.seed, options.together)), []
    every = [own for own in every if options.sample is None or is_quick(own)]
    for place in np.random.default_rng(options.seed).permutation(len(every))[: options.sample]:
        methods = []
        for method in methods_for(every[place]):
            if not re.search(options.only, name := f"{every[place].name}/{method}"):
                continue
            if name in done and not done[name]["faults"]:
                yield done[name]
            else:
                methods.append(method)
        work += [joblib.delayed(run)(every[place], methods, options.effort)] * bool(methods)
    for cell in [*scores.cells(options.seed)][: options.sample and 1 + options.sample // 3]:
        if re.search(options.only, name := f"{cell.situation}/{cell.method}"):
            if name in done and not done[name]["faults"]:
                yield done[name]
            else:
                work.append(joblib.delayed(scores.outcomes_of)(cell, options.effort))
    for found in joblib.Parallel(options.jobs, return_as="generator_unordered")(work):
        if options.log:
            with options.log.open("a") as log:
                log.writelines(f"{json.dumps(own)}\n" for own in found)
        yield from found


def rates_hold(found: list[Outcome]) -> bool:
    """Prints how often each stated rate came true, and says whether chance can explain that."""
    hold = True
    for name in ("figures given", *STATED_RATES):
        if tally := [hit for own in found for hit in own.get("tallies", {}).get(name, [])]:
            print(f"{name}: {sum(tally)} of {len(tally)} ({np.mean(tally):.1%})")
            # The methods of a situation share its rows, so it counts as one independent trial.
            count = len({own["situation"] for own in found if name in own.get("tallies", {})})
            rate = STATED_RATES.get(name, 0)
            hold &= binomtest(round(count * np.mean(tally)), count, rate, "less").pvalue > 0.01
    return hold


def main() -> int:
    found = []
    for own in outcomes(arguments()):
        found.append(own)
        for fault in own["faults"]:
            print(f"{own['situation']}/{own['method']}: {fault}", flush=True)
    for method in sorted({own["method"] for own in found}):
        fits = [own for own in found if own["method"] == method and "total_cost" in own]
        gaps = [own["total_cost"] - own["optimum"] for own in fits] or [np.nan]
        print(f"{method}: {len(fits)} fits, {np.median(gaps):.1f} over the optimum at the median")
    faulty, minutes = (
        sum(bool(own["faults"]) for own in found),
        sum(own["seconds"] for own in found) / 60,
    )
    hold = rates_hold(found)
    print(f"refused with a reason: {sum('refused' in own for own in found)}")
    print(f"{len(found)} cells in {minutes:.1f} CPU minutes, {faulty} with faults")
    return int(bool(faulty) or not hold)


if __name__ == "__main__":
    sys.exit(main())
