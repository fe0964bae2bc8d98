"""`with_terms` against a refit, on the everyday tables at 300 rows, with the prices shuffled."""

import warnings
from dataclasses import replace

import numpy as np

import cwcf
import shared  # noqa: F401  (one thread)
from everyday_tables import SOURCES, problem, read

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    gaps = []
    for name, table in SOURCES["core"].items():
        old = problem(name, *read(table), rows=300, seed=0)
        new = replace(old, prices=np.random.default_rng(0).permutation(old.prices))
        first, refit = (
            cwcf.CostAwareClassifier(case.prices, case.costs, blanks="unavailable").fit(
                case.X, case.y
            )
            for case in (old, new)
        )
        outs = [model.acquire(new.X_test) for model in (first.with_terms(new.prices), refit)]
        kept, fresh = (new.total_cost(out.label, out.bought) for out in outs)
        gaps.append(kept - fresh)
        print(
            f"{name:10}{kept:6.1f} with no refit, {fresh:.1f} with one ({refit.method_})",
            flush=True,
        )
    print(f"Mean difference {np.mean(gaps):+.2f}, largest {max(gaps):+.2f}")
