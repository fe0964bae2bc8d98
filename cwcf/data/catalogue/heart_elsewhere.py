"""Heart disease in Budapest and in Long Beach, the targets of the study `transfer`.

They have Cleveland's columns. We head them with other words than Cleveland's, as another hospital
would. Those headers were written by a model, before any run, and are not the publisher's.
"""

from pathlib import Path

import numpy as np

from cwcf.data.catalogue.heart import patients
from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

HEADERS = [
    "years old",
    "male patient",
    "kind of chest discomfort",
    "systolic BP on admission",
    "total chol (mg/dl)",
    "high fasting glucose",
    "baseline ECG result",
    "peak pulse in stress test",
    "chest pain on exertion",
    "ST drop vs rest (mm)",
    "ST slope",
    "calcified arteries seen on X-ray",
    "nuclear perfusion imaging",
]
NEVER_ZERO = [3, 4]  # blood pressure and cholesterol, for which Long Beach writes 0 if unknown
HOSPITALS = {  # the title, the number of patients, the file, its SHA-256, and the reader's revision
    "heart_budapest": (
        "Heart in Budapest",
        294,
        "processed.hungarian.data",
        "d1ad108f785768cd3d7e82dc522e6f5a61eea93cccfb3a46ee8076f73fc3d796",
        1,
    ),
    "heart_long_beach": (
        "Heart in Long Beach",
        200,
        "processed.va.data",
        "e7c93d8d0d2acdadfa4c5e8de768e2191e7f618b952e29623f1f0d5949ff6b8f",
        2,
    ),
}
SOURCES = {
    name: Source(
        title,
        "Janosi, Steinbrunn, Pfisterer and Detrano, UCI, doi:10.24432/C52P4X, CC BY 4.0."
        " The headers are model-written.",
        (rows, len(HEADERS), 2),
        "heart",
        (File(file, UCI + "45/heart+disease.zip", sha256, file),),
        titles=tuple(HEADERS),
        revision=revision,
    )
    for name, (title, rows, file, sha256, revision) in HOSPITALS.items()
}


def read(name: str, files: list[Path]) -> Dataset:
    table = np.genfromtxt(files[0], delimiter=",", missing_values="?")
    table[:, NEVER_ZERO] = np.where(table[:, NEVER_ZERO] == 0, np.nan, table[:, NEVER_ZERO])
    return patients(table, HEADERS)
