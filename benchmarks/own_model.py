"""A user's own model as the last step: `python own_model.py tables [NAME ...]`, or `promise RUNS`.

`tables`: LightGBM learns half of a table of demanding.py. The other half, with no labels and no
repeated rows, goes to cwcf with min_agreement=0.99. A line gives the agreement on unseen rows, the
share of the model's own spending, and the fit's CPU seconds. NAME=FILE.csv reads a table whose
class is last.

`promise`: fits to many small samples, and counts those whose true agreement is as promised. The
truth is taken on 20,000 new rows.
"""

import sys
import time
import warnings

import lightgbm
import numpy as np
import pandas as pd

import cwcf
from demanding import named
from everyday_rivals import QUIET, coded

NAMES = ("forest", "diamonds", "particles", "spambase")
SAMPLE, NEW_ROWS, PROMISED = 1500, 20_000, 0.97


def on_table(table: str) -> str:
    name, case = table.partition("=")[0], named(table)
    X, X_test = (pd.DataFrame(x).add_prefix("x") for x in coded(case)[:2])
    half = len(X) // 2
    own = lightgbm.LGBMClassifier(n_estimators=100, **QUIET).fit(X[:half], case.y[:half])
    # One e-mail of spambase occurs 24 times, and so heavy a group rules out a promise of 0.99.
    rest, start = X[half:].drop_duplicates(), time.process_time()
    cheap = cwcf.CostAwareClassifier(case.prices, final_model=own, min_agreement=0.99).fit(rest)
    seconds, out = time.process_time() - start, cheap.acquire(X_test)
    agreement, share = (
        np.mean(out.label == own.predict(X_test)),
        out.spent.mean() / case.prices.sum(),
    )
    return f"{name}: agrees {agreement:.4f} for {share:.3f} of the spending; {seconds:.0f} s"


class Rule:
    def predict(self, x: np.ndarray) -> np.ndarray:
        return (x @ [3, 1.5, 1] > 1) * 1


def promise(runs: int) -> str:
    new, found = np.random.default_rng(0).normal(size=(NEW_ROWS, 3)), []
    for seed in range(1, runs + 1):
        cheap = cwcf.CostAwareClassifier(
            [1, 3, 10], effort=0.04, random_state=seed, final_model=Rule(), min_agreement=PROMISED
        )
        out = cheap.fit(np.random.default_rng(seed).normal(size=(SAMPLE, 3))).acquire(new)
        found.append([np.mean(out.label == Rule().predict(new)), out.spent.mean() / 14])
    agreements, shares = np.transpose(found)
    return (
        f"{(agreements >= PROMISED).sum()} of {runs} fits agree at least {PROMISED}; 90% must."
        f" On average they agree {agreements.mean():.4f} for {shares.mean():.3f} of the spending."
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "promise":
        print(promise(int(sys.argv[2])))
    else:
        for table in sys.argv[2:] or NAMES:
            print(on_table(table), flush=True)
