"""`with_terms` against a refit: `python new_terms.py everyday|pendigits|routes|xor`.

`everyday`: the core tables at 300 rows, with their prices shuffled. `pendigits`: from the thesis's
even prices to log-normal ones. `routes`: either of two pairs of features settles the class, and
the dear pair becomes the cheap one, so that the best total cost stays 2. `xor`: one feature settles
the class, and so does an XOR pair, which becomes the cheaper route; the best total cost is then 4.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import cwcf
from everyday_tables import SOURCES, Problem, problem, read
from shared import SEED, load

Change = tuple[str, str, Problem, np.ndarray]  # a name, the method, a problem and its new prices


def everyday() -> Iterator[Change]:
    for name, table in SOURCES["core"].items():
        old = problem(name, *read(table), rows=300, seed=0)
        yield name, "auto", old, np.random.default_rng(0).permutation(old.prices)


def pendigits() -> Iterator[Change]:
    task, test = load("pendigits")
    terms, X, X_test = task.terms, pd.DataFrame(task.train.x), pd.DataFrame(test.x)
    old = Problem(X, task.train.y, X_test, test.y, terms.prices, terms.error_costs)
    yield "pendigits", "auto", old, terms.prices * np.random.default_rng(0).lognormal(0, 0.8, 16)


def routes() -> Iterator[Change]:
    random = np.random.default_rng(SEED)
    y, first = random.integers(2, size=8000), random.integers(2, size=(8000, 2))
    bits = np.column_stack([first, first ^ y[:, None]])[:, [0, 2, 1, 3]]
    X = pd.DataFrame(np.hstack([bits, 0 * bits]) + 0.1 * random.normal(size=(8000, 8)))
    prices = np.array([1, 1, 8, 8, 2, 2, 2, 2.0])
    old = Problem(X[:3000], y[:3000], X[3000:], y[3000:], prices, 200 * (1 - np.eye(2)))
    for method in ("auto", "lookahead"):
        yield "routes", method, old, prices[[2, 3, 0, 1, 4, 5, 6, 7]]


def xor() -> Iterator[Change]:
    for rows, features, blurred in [(600, 8, False), (3000, 16, False), (3000, 8, True)]:
        random = np.random.default_rng(SEED)
        x = random.normal(size=(rows + 3000, features))
        x[:, :3] = x[:, :3] if blurred else np.sign(x[:, :3]) + 0.2 * x[:, :3]
        y = (x[:, 1] * x[:, 2] > 0) * 1
        x[:, 0] = abs(x[:, 0]) * (2 * y - 1)
        X, rest = pd.DataFrame(x), [3.0] * (features - 3)
        prices, costs = np.array([2, 9, 9, *rest]), 200 * (1 - np.eye(2))
        old = Problem(X[:rows], y[:rows], X[rows:], y[rows:], prices, costs)
        name = f"{rows} rows of {features} {'normal' if blurred else 'two-peaked'} features"
        yield name, "auto", old, np.array([9, 2, 2, *rest])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    gaps, changes = [], {own.__name__: own for own in (everyday, pendigits, routes, xor)}
    for name, method, old, prices in changes[sys.argv[1]]():
        new, settings = replace(old, prices=prices), {"method": method, "blanks": "unavailable"}
        first = cwcf.CostAwareClassifier(old.prices, old.costs, **settings).fit(old.X, old.y)
        start = time.process_time()
        repriced, middle = first.with_terms(prices), time.process_time()
        refit = cwcf.CostAwareClassifier(prices, old.costs, **settings).fit(old.X, old.y)
        share = (middle - start) / (time.process_time() - middle)
        outs = [model.acquire(new.X_test) for model in (repriced, refit)]
        kept, fresh = (new.total_cost(out.label, out.bought) for out in outs)
        gaps.append(kept - fresh)
        print(
            f"{name}, {method}: {kept:.2f} in {share:.2f} of the time of a refit, which has"
            f" {fresh:.2f} ({refit.method_})",
            flush=True,
        )
    print(f"Mean difference {np.mean(gaps):+.2f}, largest {max(gaps):+.2f}")
