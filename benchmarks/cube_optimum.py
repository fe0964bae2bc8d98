"""Bounds on the best possible return on CUBE: `python benchmarks/cube_optimum.py [LEVELS]`.

A feature's value matters only through its likelihood ratio: of the bit 0 or 1 against noise.
With that ratio cut to a few levels, dynamic programming over every state gives the best policy.
Merging ratios into bins loses information, which bounds the return from below. Spreading each
ratio to the levels on both sides of it adds information, which bounds it from above.
"""

import sys
from itertools import combinations

import numpy as np
from scipy.stats import norm

from cwcf.core.arrays import Array
from cwcf.core.terms import THESIS_ERROR_COST, THESIS_PRICE
from cwcf.data.catalogue import cube

VALUES = np.arange(-1.5, 2.5, 0.0005) + 0.00025
# The ratios at which bins end, and those that are spread to, by the number of levels.
BIN_ENDS = {1: [1.0], 2: [0.4, 5.0], 3: [0.2, 2.5, 9.0]}
SPREAD_TO = {1: [], 2: [4.0], 3: [1.5, 7.0]}


def outcomes(feature: int, levels: int, spread: bool) -> Array:
    """(outcomes, classes): the chance of each outcome of buying `feature`, given the class."""
    means, deviations = (table[:, feature] for table in cube.distributions())
    chances = norm.pdf(VALUES[:, None], means, deviations)
    chances /= chances.sum(0)
    noise = norm.pdf(VALUES, cube.NOISE_MEAN, cube.NOISE_DEVIATION)
    found = []
    for bit in np.unique(means[deviations == cube.BIT_DEVIATION]):
        # Across the middle a bit's ratio is under 2e-5, and counts as 0.
        own_side = np.abs(VALUES - bit) < 0.5
        ratio = own_side * norm.pdf(VALUES, bit, cube.BIT_DEVIATION) / noise
        if spread:
            coded = (means == bit) & (deviations == cube.BIT_DEVIATION)
            is_noise, grid = deviations != cube.BIT_DEVIATION, [0, *SPREAD_TO[levels], ratio.max()]
            for level, corner in list(zip(grid, np.eye(len(grid)), strict=True))[1:]:
                mass = np.interp(ratio, grid, corner) @ noise / noise.sum()
                found.append(mass * (is_noise + level * coded))
        else:
            bins = np.digitize(ratio, BIN_ENDS[levels])
            found += [chances[bins == level].sum(0) for level in range(1, levels + 1)]
    return np.array([(1 - np.sum(found, 0)).clip(0), *found], np.float32)


def best_return(levels: int, spread: bool) -> float:
    tables = [outcomes(feature, levels, spread) for feature in range(cube.BLOCK)]
    # For each set of bought features, and each of their outcomes: its chance times the least cost.
    costs: dict[tuple[int, ...], Array] = {}
    for count in range(cube.BLOCK, -1, -1):
        onward, costs = costs, {}
        for bought in combinations(range(cube.BLOCK), count):
            joint = np.full(cube.CLASSES, 1 / cube.CLASSES, np.float32)
            for feature in bought:
                joint = np.einsum("c...,oc->c...o", joint, tables[feature])
            chance = joint.sum(0)
            least = THESIS_ERROR_COST * (chance - joint.max(0))
            for feature in set(range(cube.BLOCK)) - set(bought):
                after = tuple(sorted((*bought, feature)))
                going_on = THESIS_PRICE * chance + onward[after].sum(after.index(feature))
                least = np.minimum(least, going_on)
            costs[bought] = least
    return 100 - float(costs[()])


if __name__ == "__main__":
    levels = int(sys.argv[1]) if sys.argv[1:] else 3
    print(f"Between {best_return(levels, False):.3f} and {best_return(levels, True):.3f}.")
