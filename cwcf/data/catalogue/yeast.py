"""Yeast: where in the cell a protein goes."""

from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

DATA = File(
    "yeast.data",
    UCI + "110/yeast.zip",
    "7cf61776fc04f527f93bf57a327b863893a1225d82df02d457e8950173218258",
    "yeast.data",
)
CREDIT = "Nakai 1991, UCI, doi:10.24432/C5KG68, CC BY 4.0."
SOURCES = {
    "yeast": Source("Yeast", CREDIT, (1484, 8, 10), "yeast", (DATA,), (600, 200, 684), revision=1)
}
FEATURES = ["mcg", "gvh", "alm", "mit", "erl", "pox", "vac", "nuc"]
POSTER_PRICES = np.array([8, 2, 2, 4, 4, 8, 2, 8]) / 10


def read(name: str, files: list[Path]) -> Dataset:
    table = np.loadtxt(files[0], dtype=str)
    classes, y = np.unique(table[:, -1], return_inverse=True)
    x = table[:, 1:-1].astype(float)
    return Dataset(x, y, FEATURES, classes.tolist(), poster_prices=POSTER_PRICES)
