"""CUBE and CUBE-NM, the generated sets on which the field compares adaptive with fixed policies.

In a block of 10 features, those from y to y + 2 hold the three bits of class y, and the others
are noise. CUBE adds 10 more of noise. CUBE-NM has 5 blocks, and a context that says which of them
is coded. The context alone says nothing of the class, so a greedy method does not buy it.
"""

from pathlib import Path

import numpy as np

from cwcf.core.arrays import Array
from cwcf.data.rows import Dataset
from cwcf.data.source import Source

ROWS, CLASSES, BLOCK, CONTEXTS = 20_000, 8, 10, 5
NOISE_MEAN, NOISE_DEVIATION, BIT_DEVIATION = 0.5, 0.3, 0.1
CREDIT = "Generated, with the distributions of AFABench's generator."
SOURCES = {
    # benchmarks/cube_optimum.py gives the bounds.
    "cube": Source(
        "CUBE", CREDIT, (ROWS, 2 * BLOCK, CLASSES), embedded=True, best_return=(79.9, 82.8)
    ),
    # The best policy buys the context first, at a price of 3, and then acts as on CUBE.
    "cube_nm": Source(
        "CUBE-NM",
        CREDIT,
        (ROWS, 1 + CONTEXTS * BLOCK, CLASSES),
        embedded=True,
        best_return=(76.9, 79.8),
    ),
}


def distributions() -> tuple[Array, Array]:
    """Returns the (class, feature) means and standard deviations in the informative block."""
    label, place = np.arange(CLASSES)[:, None], np.arange(BLOCK)
    is_bit = (label <= place) & (place < label + 3)
    bits = label >> (place - label).clip(0) & 1  # the least significant comes first
    return np.where(is_bit, bits, NOISE_MEAN), np.where(is_bit, BIT_DEVIATION, NOISE_DEVIATION)


def read(name: str, files: list[Path]) -> Dataset:
    random, (means, deviations) = np.random.default_rng(0), distributions()
    y, classes = np.arange(ROWS) % CLASSES, [f"class {label}" for label in range(CLASSES)]
    context = np.zeros(ROWS, int) if name == "cube" else random.integers(CONTEXTS, size=ROWS)
    count = 2 if name == "cube" else CONTEXTS
    blocks = random.normal(NOISE_MEAN, NOISE_DEVIATION, (ROWS, count, BLOCK))
    blocks[np.arange(ROWS), context] = random.normal(means[y], deviations[y])
    x = blocks.reshape(ROWS, -1)
    if name == "cube":
        return Dataset(x, y, [f"feature {place}" for place in range(2 * BLOCK)], classes)
    names = [f"block {block}" for block in range(CONTEXTS)]
    features = [
        "context",
        *(f"{block}, feature {place}" for block in names for place in range(BLOCK)),
    ]
    return Dataset(np.column_stack([context, x]), y, features, classes, {"context": names})
