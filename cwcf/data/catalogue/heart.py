"""Heart disease in Cleveland, with Turney's prices in Canadian dollars."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cwcf.core.arrays import Array
from cwcf.data import turney
from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

HASHES = {
    "processed.cleveland.data": "a74b7efa387bc9d108d7d0115d831fe9b414b29ae7124f331b622b4efa0427c8",
    "costs/heart-disease.expense": (
        "1a760067be382086895a6fe3bc6a4c1f532d5f06b4c201c6654fce28af73dafe"
    ),
    "costs/heart-disease.group": "5304099521b34ba089857a8e1550221fc32f16d537cae080848a6a958aa37770",
}
TITLES = (
    "age",
    "sex",
    "chest pain type",
    "resting blood pressure",
    "serum cholesterol",
    "fasting blood sugar",
    "resting electrocardiogram",
    "maximum heart rate",
    "exercise-induced angina",
    "ST depression on exercise",
    "slope of the peak exercise ST segment",
    "major vessels coloured by fluoroscopy",
    "thallium scan",
)
SOURCES = {
    "heart": Source(
        "Heart",
        "Janosi, Steinbrunn, Pfisterer and Detrano, UCI, doi:10.24432/C52P4X, CC BY 4.0. "
        "Prices: Turney 1995, JAIR 2.",
        (303, 13, 2),
        "heart",
        tuple(File(name, UCI + "45/heart+disease.zip", sha, name) for name, sha in HASHES.items()),
        titles=TITLES,
        revision=1,
    )
}
ERROR_COST = 1000  # ours: the publisher gives none
CODES = {2: [1, 2, 3, 4], 6: [0, 1, 2], 12: [3, 6, 7]}  # by column: cp, restecg and thal


def read(name: str, files: list[Path]) -> Dataset:
    table = np.genfromtxt(files[0], delimiter=",", missing_values="?")
    features, terms = turney.priced(files[1], files[2], ERROR_COST * (1.0 - np.eye(2)))
    return replace(patients(table, features), own_terms=terms)


def patients(table: Array, features: list[str]) -> Dataset:
    """Converts one hospital's table to a dataset. A last column above 0 means disease."""
    x = table[:, :-1]
    for place, codes in CODES.items():
        x[:, place] = np.where(np.isnan(x[:, place]), np.nan, np.searchsorted(codes, x[:, place]))
    levels = {features[place]: list(map(str, codes)) for place, codes in CODES.items()}
    return Dataset(x, (table[:, -1] > 0).astype(int), features, ["healthy", "disease"], levels)
