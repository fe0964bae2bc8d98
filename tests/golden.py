"""What each method and each step of the pipeline gives at its declared revision.

`make golden` runs this file. It records the cases that are new or have a new revision, and
refuses to overwrite the values of an unchanged revision. Names as arguments narrow it.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import tiny_fits
from cwcf.data import missingness, partition
from cwcf.data.catalogue import cube, synthetic, wine
from cwcf.data.rows import Dataset
from cwcf.data.source import sources
from cwcf.data.split import PARTS, Split, normalisation
from cwcf.data.user_dataset import read_dataset
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from cwcf.research.imputer import Imputer
from cwcf.research.shared_predictor import SharedPredictor
from cwcf.research.studies import budget, costly, holes, missing, shared, tradeoff, transfer
from cwcf.research.studies.job import Job, task_of
from planning.identity import REVISIONS

FOLDER = Path(__file__).parent / "fixtures" / "golden"
TOLERANCE = 2e-4  # processors differ by under a tenth of it
ROWS = tiny_fits.TRAIN
DATASET = Dataset(ROWS.x, ROWS.y, list("abcde"), ["no", "yes"], {"e": list("xyz")})


@dataclass(frozen=True)
class Case:
    revision: object
    compute: Callable  # settings -> an array of numbers
    settings: dict = field(default_factory=dict)  # stored, as a new default needs no new revision


def _fit(method, settings):
    known = {key: value for key, value in settings.items() if key in method.defaults}
    # Among lookahead's thousands of choices in a cycle, some are so close that rounding decides.
    with patch("cwcf.learners.lookahead.training.STATES", 256):
        return tiny_fits.behaviour(method, known, Run(seed=1))


def _normalised():
    return normalisation(
        DATASET, dict(zip(PARTS, partition.draw(ROWS.y, 1, None, 0, 50), strict=True))
    )


def _masks(split):
    return missingness.draw(split.train.x, split.valid.x, split.test.x, 1, 5)


def _predictor(split):
    with patch("cwcf.research.shared_predictor.STEPS", 20):
        return SharedPredictor.fit(task_of(split, DATASET.terms), 1)


def _study(name, method, settings):
    split, job = Split.of(DATASET, _normalised()), Job(method, settings, [0.01, 0.1], None)
    run_job = {
        "costly": partial(costly.run_job, synthetic=False),
        "missing": partial(missing.run_job, masks=_masks(split), imputer=None),
        "tradeoff": tradeoff.run_job,
        "budget": budget.run_job,
        "holes": holes.run_job,
        "shared": lambda *arguments: shared.run_job(*arguments, _predictor(split)),
        "transfer": partial(transfer.run_job, title_vectors=None, sources=()),
    }[name]
    result = run_job(job, split, Run(seed=1))
    return [row["value"] for row in result["validation"] + result["test"]]


def _outline(dataset):
    """A few rows, each column's mean, and the prices."""
    parts = [dataset.x[:2], np.nanmean(dataset.x, 0), dataset.y.mean(), dataset.terms.prices]
    return np.concatenate([np.ravel(part) for part in parts])


def _read(reader, name, settings):
    return _outline(reader.read(name, []))


def _table():
    folder = FOLDER.parent / "format_1_results"
    return read_dataset(str(folder / "clinic.csv"), "outcome", str(folder / "prices.csv"))


def _imputer():
    return np.concatenate([np.ravel(each)[:12] for each in vars(Imputer.fit(ROWS.x, 1)).values()])


def cases():
    """By name. Methods from other packages keep their own."""
    found = {
        name: Case(method.revision, partial(_fit, method), tiny_fits.tiny_settings(method))
        for name, method in methods().items()
        if method.module.startswith("cwcf.")
    }
    steps = {
        "parse_table": lambda: _outline(_table()),
        "split": lambda: np.concatenate([_normalised()[part] for part in PARTS]),
        "normalise": lambda: [_normalised()[part] for part in ("offset", "scale")],
        "mask": lambda: [
            np.flatnonzero(mask).sum() for mask in _masks(Split.of(DATASET, _normalised())).values()
        ],
        "impute": _imputer,
        "fit_predictor": lambda: _predictor(Split.of(DATASET, _normalised())).predict_proba(
            tiny_fits.TEST.x
        )[:, 1],
    }
    for name, compute in steps.items():
        found[f"step.{name}"] = Case(REVISIONS[name], lambda _, compute=compute: compute())
    for name, method in [
        ("costly", methods()["budget_prune"]),
        ("missing", methods()["xgboost_static"]),
        ("tradeoff", methods()["budget_prune"]),
        ("budget", methods()["budget_prune"]),
        ("holes", methods()["budget_prune"]),
        ("shared", methods()["budget_prune"]),
        ("transfer", methods()["xgboost_static"]),
    ]:
        compute, settings = partial(_study, name, method.name), tiny_fits.tiny_settings(method)
        found[f"study.{name}"] = Case([REVISIONS[name], method.revision], compute, settings)
    for name, reader in [
        ("wine", wine),
        ("synthetic", synthetic),
        ("cube", cube),
        ("cube_nm", cube),
    ]:
        found[f"dataset.{name}"] = Case(sources()[name].revision, partial(_read, reader, name))
    return found


def stored(name, case):
    """The golden values of this revision, or None."""
    path = FOLDER / f"{name}.json"
    golden = json.loads(path.read_text()) if path.exists() else {}
    return golden if golden.get("revision") == case.revision else None


def difference(case, golden):
    """The largest gap between what the case gives now and its golden values."""
    values, expected = np.ravel(case.compute(golden["settings"])), np.array(golden["values"])
    if values.shape != expected.shape or np.isnan(values).any():
        return np.inf
    return np.abs(values - expected).max()


def renew(names):
    """Records what has no values at its revision. Returns the names that changed without one."""
    refused = []
    for name, case in cases().items():
        if names and name not in names:
            continue
        if golden := stored(name, case):
            refused += [name] * bool(difference(case, golden) > TOLERANCE)
            continue
        values = np.ravel(case.compute(case.settings)).astype(float).round(6).tolist()
        golden = {"revision": case.revision, "settings": case.settings, "values": values}
        (FOLDER / f"{name}.json").write_text(json.dumps(golden, allow_nan=False) + "\n")
        print(f"Recorded {name} at revision {case.revision}.")
    return refused


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(cases()):
        sys.exit(f"There is no case {min(unknown)!r}. Valid: {', '.join(cases())}.")
    if refused := renew(sys.argv[1:]):
        sys.exit(f"Not overwritten: {', '.join(refused)}. Raise the revision, or undo the change.")
