"""Wine, from the copy inside scikit-learn."""

from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import Source

SOURCES = {
    "wine": Source(
        "Wine",
        "Aeberhard and Forina, UCI, doi:10.24432/C5PC7J, CC BY 4.0.",
        (178, 13, 3),
        poster_sizes=(70, 30, 78),
        embedded=True,
        revision=1,
    )
}
POSTER_PRICES = np.array([4, 4, 4, 8, 6, 4, 4, 4, 2, 2, 8, 8, 8]) / 10


def read(name: str, files: list[Path]) -> Dataset:
    from sklearn.datasets import load_wine

    wine = load_wine()
    classes = [f"cultivar {number}" for number in (1, 2, 3)]
    return Dataset(wine.data, wine.target, wine.feature_names, classes, poster_prices=POSTER_PRICES)
