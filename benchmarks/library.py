"""The library's speed: one ask, a million rows, and a fit on larger tables."""

import resource
from functools import partial

import numpy as np
from sklearn.datasets import make_classification

import cwcf
from shared import seconds


def table(rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(
        rows, features, n_informative=6, n_classes=4, class_sep=2, random_state=0
    )


def asking(model: cwcf.CostAwareClassifier, x: np.ndarray) -> None:
    times = []
    for row in x:
        case = model.new_case()
        while True:
            times.append(seconds(case.ask))
            if (name := case.ask()) is None:
                break
            case.tell(name, row[name])
    print(f"One ask on 16 features: {1000 * np.mean(times):.2f} ms")


if __name__ == "__main__":
    x, y = table(1_000_000, 16)
    model = cwcf.CostAwareClassifier(effort=0.15).fit(x[:5000], y[:5000])
    asking(model, x[:200])
    tenth, whole = (seconds(partial(model.acquire, x[:rows])) for rows in (100_000, 1_000_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"acquire on a million rows: {whole:.0f} s, {whole / tenth:.1f} times a tenth of them; peak"
        f" {peak:.2f} GB"
    )
    fit = cwcf.CostAwareClassifier(effort=0.3).fit
    base, longer, wider = (
        seconds(partial(fit, *table(*shape))) for shape in [(500, 10), (5000, 10), (500, 100)]
    )
    print(
        f"fit: {base:.1f} s; ten times the rows {longer / base:.1f} times that, the features"
        f" {wider / base:.1f}"
    )
