"""How often `min_recall` holds over many training samples, and what it costs.

Three tests of rising price and power tell the ill, a quarter of all cases, from the well. A
policy's true recall and total cost are measured on 40,000 new rows. The yardstick is the same
method, fitted to all the rows of a sample, with the cost of a miss tuned on those new rows.

    python benchmarks/promise.py [SAMPLES]
"""

import sys
import time

import numpy as np
from scipy.stats import binomtest

import cwcf

RECALL, CONFIDENCE, ROWS = 0.9, 0.9, 600
PRICES, GAPS, ILL_SHARE, ERROR_COST = [1, 3, 9], np.array([1.0, 1.5, 2.5]), 0.25, 40
SETTINGS = {"prices": PRICES, "error_cost": ERROR_COST, "method": "protocol", "effort": 0.05}
TUNED_EVERY, TUNING_STEPS = 5, 6
NEW_Y = np.repeat([0, 1], 20_000)


def features(y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return random.normal(size=(len(y), len(GAPS))) + y[:, None] * GAPS


NEW_X = features(NEW_Y, np.random.default_rng(2**31))


def truth(model: cwcf.Model) -> tuple[float, float]:
    """Its recall and its total cost."""
    outcome = model.replay(NEW_X)
    costs = outcome.spent + ERROR_COST * (outcome.label != NEW_Y)
    weights = np.where(NEW_Y, ILL_SHARE, 1 - ILL_SHARE)
    return outcome.label[NEW_Y == 1].mean(), np.average(costs, weights=weights)


def tuned(model: cwcf.Model) -> tuple[float, float]:
    """The cheapest policy with the true recall that a bisection over the cost of a miss finds."""
    low, high, found = 0.0, 6.0, []
    for _ in range(TUNING_STEPS):
        middle = (low + high) / 2
        costs = {0: {1: ERROR_COST}, 1: {0: ERROR_COST * 2**middle}}
        found.append(truth(model.with_terms(error_cost=costs)))
        low, high = (low, middle) if found[-1][0] >= RECALL else (middle, high)
    return min((each for each in found if each[0] >= RECALL), key=lambda each: each[1])


if __name__ == "__main__":
    samples, promised, yardsticks = int(sys.argv[1]) if sys.argv[1:] else 200, [], []
    for seed in range(samples):
        random = np.random.default_rng(seed)
        y = (random.random(ROWS) < ILL_SHARE).astype(int)
        x, estimator = features(y, random), cwcf.CostAwareClassifier(**SETTINGS, random_state=seed)
        if seed % TUNED_EVERY == 0:
            plain = estimator.fit(x, y).model_
            yardsticks.append([truth(plain), tuned(plain)])
        estimator.set_params(min_recall={1: RECALL}, confidence=CONFIDENCE)
        promised.append(truth(estimator.fit(x, y).model_))
    recalls = np.array(promised)[:, 0]
    held = binomtest(int((recalls >= RECALL).sum()), samples)
    low, high = held.proportion_ci()
    print(
        f"A recall of {RECALL} at confidence {CONFIDENCE} held in {held.k} of {samples} samples of"
        f" {ROWS} rows: {held.statistic:.1%} (95% interval {low:.1%} to {high:.1%})."
    )
    print(f"On {len(yardsticks)} of them, the mean true recall and total cost:")
    means = [*np.mean(yardsticks, 0), np.mean(promised[::TUNED_EVERY], 0)]
    for name, (recall, cost) in zip(["no promise", "tuned", "promised"], means, strict=True):
        print(f"  {name:12}{recall:.3f}  {cost:.2f}  ({cost / means[1][1] - 1:+.1%} on tuned)")
    print(f"{time.process_time():.0f} s of CPU")
