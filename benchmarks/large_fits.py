"""Fits that take a minute or more: `python large_fits.py million|cores`.

`million`: a cascade's time and memory on a million rows of 20 features.
`cores`: `auto` on demanding.py's forest, with one core and with two. Run it on an idle machine.
"""

import resource
import sys
import time

import numpy as np
from sklearn.datasets import make_classification

import cwcf
from demanding import named


def million() -> str:
    x, y = make_classification(1_000_000, 20, n_informative=10, random_state=0)
    start = time.process_time()
    cwcf.CostAwareClassifier(0.2, 200, method="cascade").fit(x, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{time.process_time() - start:.0f} CPU seconds; the process took {peak:.2f} GB"


def cores() -> str:
    case, seconds, answers = named("forest"), [], []
    for jobs in (1, 2):
        start = time.perf_counter()
        model = cwcf.CostAwareClassifier(case.prices, case.costs, n_jobs=jobs).fit(case.X, case.y)
        seconds.append(time.perf_counter() - start)
        answers.append(model.predict_proba(case.X_test))
    return (
        f"{seconds[0]:.0f} s against {seconds[1]:.0f} s: {seconds[0] / seconds[1]:.2f} times as"
        f" fast. The same result: {np.array_equal(*answers)}"
    )


if __name__ == "__main__":
    print({"million": million, "cores": cores}[sys.argv[1]]())
