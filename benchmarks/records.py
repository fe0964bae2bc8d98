"""Printed figures against the truth.

    python records.py THYROID_FOLDER LOG FIRST_SEED COUNT [CASE ...]

Each sample is fitted as a protocol and cross-validated. Samples are added to the file LOG, so a run
can be taken up again, and the table is of all that it holds.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import cwcf
from records_cases import PRICES, Sample, cases

EFFORT = 0.05
NOT_JUDGED = ("budget", "rows_60")  # these ask about the fit alone


def measure(name: str, sample: Sample) -> dict[str, float]:
    terms = {"prices": PRICES, "error_cost": 200} | sample.terms
    estimator = cwcf.CostAwareClassifier(**terms, method="protocol", effort=EFFORT)
    model = estimator.fit(sample.X, sample.y, **sample.records).model_
    x, labels = model.encode(sample.new[0]), sample.new[1]
    outcome, y = model.replay(x), model.classes.searchsorted(labels)
    truth = outcome.metrics(y, model.terms)
    found = {"spent": truth["spent"], "total_cost": truth["total_cost"], "right": truth["accuracy"]}
    found["stated_right"] = outcome.proba[np.arange(len(y)), outcome.label].mean()
    if model.promises:
        found["promise_held"] = (
            np.mean(outcome.label[labels == "ill"] == 0) >= model.promises[0].recall
        )
    if name.startswith(NOT_JUDGED):
        return found
    printed = cwcf.cross_validate(
        model, sample.X, sample.y, folds=sample.folds, rivals=False, **sample.records
    ).to_dict()
    found["has_figures"] = printed["supported"]
    for key in ("accuracy", "total_cost") * printed["supported"]:
        low, high = printed["intervals"][key]
        found |= {f"covers_{key}": low <= truth[key] <= high, f"width_{key}": high - low}
    return found | {f"printed_{key}": printed[key] for key in ("spent", "total_cost")}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    folder, log, first, count, *names = sys.argv[1:]
    every, log = cases(Path(folder)), Path(log)
    log.touch()
    done = {(line["case"], line["seed"]) for line in map(json.loads, log.read_text().splitlines())}
    for seed in range(int(first), int(first) + int(count)):
        for name in (name for name in names or every if (name, seed) not in done):
            found = measure(name, every[name](np.random.default_rng(seed)))
            with log.open("a") as file:
                print(json.dumps({"case": name, "seed": seed} | found, default=float), file=file)
    runs = pd.read_json(log, lines=True).groupby("case", sort=False)
    print(runs.mean().drop(columns="seed").assign(samples=runs.size()).round(3).T.to_string())
