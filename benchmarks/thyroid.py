"""Thyroid at its real prices: `python thyroid.py FOLDER`.

The folder holds the publisher's split as `train.csv` and `test.csv`, with the label `diagnosis`,
and `prices.csv` and `error_costs.csv`. docs/benchmarks.md gives their sources.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import sem

import cwcf
import shared  # noqa: F401  (one thread)

FOLDER = Path(sys.argv[1])
TRAIN, TEST = (pd.read_csv(FOLDER / name) for name in ("train.csv", "test.csv"))
Y, Y_TEST = TRAIN.pop("diagnosis"), TEST.pop("diagnosis")
COSTS = pd.read_csv(FOLDER / "error_costs.csv", index_col=0)
SINGLE_CASES = 1000


def fitted(title: str, **terms: object) -> cwcf.CostAwareClassifier:
    start = time.process_time()
    estimator = cwcf.CostAwareClassifier(FOLDER / "prices.csv", COSTS, **terms).fit(TRAIN, Y)
    seconds, out = time.process_time() - start, estimator.acquire(TEST)
    totals = out.spent + COSTS.stack()[list(zip(Y_TEST, out.label, strict=True))].to_numpy()
    men_asked = np.asarray(out.bought)[TEST["sex"] == 1, TEST.columns.get_loc("pregnant")].sum()
    print(
        f"{title}: total cost {totals.mean():.1f} ± {sem(totals):.1f}, by a {estimator.method_} of"
        f" size {estimator.candidates_.query('chosen')['size'].item():g} in {seconds:.0f} s; at"
        f" most {out.waits.max()} waits; {men_asked} men asked about pregnancy; recall of the ill"
        f" {(out.label[Y_TEST != 'normal'] != 'normal').mean():.3f}",
        flush=True,
    )
    return estimator


def warned(estimator: cwcf.CostAwareClassifier, title: str, rows: pd.DataFrame) -> None:
    alone = []
    for row in rows[:SINGLE_CASES].to_dict("records"):
        case = estimator.new_case()
        while (name := case.ask()) is not None:
            case.tell(name, row[name])
        alone.append(bool(case.warnings))
    print(
        f"{title}: {len(estimator.acquire(rows).warnings)} warnings in a batch, and one in"
        f" {np.mean(alone):.1%} of single cases"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fitted("Any number of waits")
    one_trip = fitted("One wait", max_waits=1)
    fitted("One wait, and a promise", max_waits=1, min_recall={("mild", "overt"): 0.95})
    warned(one_trip, "The test rows", TEST)
    warned(one_trip, "TSH times 1,000", TEST.assign(TSH=1000 * TEST["TSH"]))
