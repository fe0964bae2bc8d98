"""What each heuristic is worth: `PYTHONPATH=. python benchmarks/ablation.py --log ablation.log`.

A method is fitted with and without the heuristic, on development tables and seeds. Each figure is
the mean change when it is taken out, so a positive one speaks for keeping it. The standard error
is over the cases. A log is only valid for the code that wrote it.
"""

import argparse
import json
import multiprocessing
import re
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import cwcf
import demanding
import everyday_tables
import smooth
from benchmarks.heuristics import Heuristic, listed
from benchmarks.sweep.cells import outcome, situations
from benchmarks.sweep.trial import Trial
from cwcf.core.rows import Rows
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.real_rows import class_boost
from cwcf.learners.teacher.teacher import Teacher
from everyday_rivals import coded
from fits import Result

TABLES = {
    **{name: read for name, read in demanding.TABLES.items() if name not in demanding.REPORTED},
    **{
        name: lambda source=source: everyday_tables.read(source)
        for group in ("core", "development")
        for name, source in everyday_tables.SOURCES[group].items()
    },
    **smooth.TABLES["development"],
    **smooth.TABLES["joint"],
}
FIRST_DEVELOPMENT_SEED = 100
# A patch of these modules changes the teacher, so a stored one cannot be reused.
OF_THE_TEACHER = re.compile(r"teacher\.(teacher|members|stacking|encoding|plain_tree)\.")


@cache
def table(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    return TABLES[name]()


def of_the_teacher(problem: everyday_tables.Problem) -> Result:
    """The teacher's own error cost on the test rows, and its log loss with the classes boosted.

    These have far less noise than the cost of a policy that is fitted to its labels.
    """
    x, x_test, coded_columns = coded(problem)
    categories = np.zeros(x.shape[1], int)
    categories[coded_columns] = np.nanmax(x[:, coded_columns], 0) + 1
    rows, y = Rows(x, problem.y), problem.y_test
    encoding = Encoding.fit(rows, categories)
    boost = class_boost(problem.costs.max(1), rows.prior(len(problem.costs)), len(rows), [])
    teacher = Teacher.fit(rows, np.nan_to_num(encoding.scaler(x)), encoding, boost, 0)
    proba = teacher.predict_proba(x_test, encoding.scaler(x_test))
    losses = -np.log(proba[np.arange(len(y)), y] + 1e-6)
    return {
        "total_cost": problem.costs[y, (proba / boost @ problem.costs).argmin(1)].mean(),
        "log_loss": np.average(losses, weights=boost[y]),
    }


def on_table(case: str, heuristic: Heuristic) -> Result:
    name, rows, seed, *price = case.split("/")
    if int(seed) < FIRST_DEVELOPMENT_SEED:
        raise SystemExit(f"{case}: that seed is kept for reported figures")
    problem = everyday_tables.problem(name, *table(name), int(rows), int(seed))
    if heuristic.method == "teacher":
        return of_the_teacher(problem)
    prices = problem.prices * (float(price[0]) / 2 if price else 1)
    model = cwcf.CostAwareClassifier(
        prices,
        problem.costs,
        method=heuristic.method,
        effort=heuristic.effort,
        blanks="unavailable",
    )
    out = model.fit(problem.X, problem.y).acquire(problem.X_test)
    of_the_truth = out.proba[np.arange(len(out.proba)), problem.y_test]
    return {
        "total_cost": replace(problem, prices=prices).total_cost(out.label, out.bought),
        "log_loss": float(-np.log(of_the_truth.clip(1e-6)).mean()),
        "chosen": model.method_,
    }


def in_the_sweep(case: str, heuristic: Heuristic) -> Result:

    [situation] = [own for own in situations(FIRST_DEVELOPMENT_SEED) if f"sweep/{own.name}" == case]
    found = outcome(Trial(situation), heuristic.method)
    return {key: found[key] for key in ("total_cost", "faults") if key in found}


def in_a_test(case: str, _: Heuristic) -> Result:
    """Runs it in a fork, which has the patches, so that no fit that it caches is seen again."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        status = pool.submit(pytest.main, ["-qq", "-x", "--tb=line", "--no-header", case]).result()
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise SystemExit(f"{case} could not be run")
    return {"faults": ["the test fails"] if status else []}


@contextmanager
def teachers_reused(folder: Path) -> Iterator[list[float]]:
    """Stores each teacher in `folder`, and yields a list of the CPU seconds that this spares."""
    fit, spared = Teacher.fit, []

    def stored_or_fitted(*arguments: object) -> Teacher:
        path, start = folder / joblib.hash(arguments), time.process_time()
        if not path.exists():
            path.write_bytes(cloudpickle.dumps((fit(*arguments), time.process_time() - start)))
        teacher, seconds = cloudpickle.loads(path.read_bytes())
        spared.append(seconds - (time.process_time() - start))
        return teacher

    with mock.patch.object(Teacher, "fit", staticmethod(stored_or_fitted)):
        yield spared


def measured(case: str, heuristic: Heuristic, teachers: Path) -> Result:
    """Returns the outcome of one case with the `heuristic` switched off."""
    run = {"tests": in_a_test, "sweep": in_the_sweep}.get(case.partition("/")[0], on_table)
    with tempfile.TemporaryDirectory() as empty, heuristic.switched_off():
        is_same_teacher = not any(map(OF_THE_TEACHER.match, heuristic.off))
        with teachers_reused(teachers if is_same_teacher else Path(empty)) as spared:
            start = time.process_time()
            return run(case, heuristic) | {"seconds": time.process_time() - start + sum(spared)}


def summary(pairs: dict[str, tuple[Result, Result]]) -> str:
    """Describes the change from the first result of each case to the second."""
    parts = []
    for key, digits in (("total_cost", 2), ("log_loss", 3)):
        gaps = pd.Series(
            {
                case: off[key] - on[key]
                for case, (on, off) in pairs.items()
                if key in on.keys() & off
            }
        )
        if len(gaps):
            parts.append(
                f"{key} {gaps.mean():+.{digits}f} ± {gaps.sem():.{digits}f} "
                f"({(gaps != 0).sum()} of {len(gaps)} differ, "
                f"at worst {gaps.max():+.{digits}f} on {gaps.idxmax()})"
            )
    if ratios := [off["seconds"] / on["seconds"] for on, off in pairs.values() if on]:
        parts.append(f"time x{np.median(ratios):.2f}")
    parts += [f"{case}: {own}" for case, (_, off) in pairs.items() for own in off.get("faults", [])]
    return "; ".join(parts)


def main(heuristics: list[Heuristic]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the heuristics' names")
    parser.add_argument("--cases", default="", help="a regular expression for the cases' names")
    parser.add_argument("--log", type=Path, required=True, help="finished fits are not run again")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    (teachers := options.log.with_suffix(".teachers")).mkdir(exist_ok=True)
    lines = options.log.read_text().splitlines() if options.log.exists() else []
    finished = {line["fit"]: line for line in map(json.loads, lines)}

    def result(case: str, heuristic: Heuristic) -> Result:
        name = f"{heuristic.name} | {heuristic.method} | {heuristic.effort} | {case}"
        if name not in finished:
            finished[name] = {"fit": name} | measured(case, heuristic, teachers)
            with options.log.open("a") as log:
                print(json.dumps(finished[name]), file=log)
        return finished[name]

    for own in heuristics:
        cases = [case for case in own.cases if re.search(options.cases, case)]
        if cases and re.search(options.only, own.name):
            baseline = replace(own, name="baseline", off={})
            # A test is known to pass with every heuristic on.
            pairs = {
                case: (
                    {} if case.startswith("tests") else result(case, baseline),
                    result(case, own),
                )
                for case in cases
            }
            print(f"{own.name}: {summary(pairs)}", flush=True)


if __name__ == "__main__":
    main(listed())
