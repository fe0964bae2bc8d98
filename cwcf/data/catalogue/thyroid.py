"""Hypothyroidism in Sydney, with Turney's prices in Canadian dollars."""

from pathlib import Path

import numpy as np

from cwcf.data import turney
from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

ARCHIVE = UCI + "102/thyroid+disease.zip"
HASHES = {
    "ann-train.data": "3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6",
    "ann-test.data": "c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b",
    "costs/ann-thyroid.expense": "a0b3ab6a3b5743952f2bc061d3909edc9dacbd8c6b2c286261f094c70665ceac",
    "costs/ann-thyroid.group": "97b709a689cf3818c91df2eafe95552ad257f142a931524e18ac44cfabfc959a",
}
TITLES = (
    *("age", "sex", "on thyroxine", "query on thyroxine", "on antithyroid medication", "sick"),
    *("pregnant", "thyroid surgery", "radioactive iodine treatment", "query hypothyroid"),
    *("query hyperthyroid", "lithium", "goitre", "tumour", "hypopituitary", "psychiatric illness"),
    *("thyroid-stimulating hormone", "triiodothyronine", "total thyroxine", "thyroxine uptake"),
)
SOURCES = {
    "thyroid": Source(
        "Thyroid",
        "Quinlan 1986, UCI, doi:10.24432/C5D010, CC BY 4.0. Prices: Turney 1995, JAIR 2.",
        (7200, 20, 3),
        "thyroid",
        tuple(File(name, ARCHIVE, sha, name) for name, sha in HASHES.items()),
        titles=TITLES,
        revision=1,
    )
}
# The names of the publisher's classes 1 to 3, and the error costs. It gives neither, so both are
# ours.
CLASSES = ["overt", "mild", "normal"]
ERROR_COSTS = np.array([[0.0, 200, 3000], [200, 0, 1000], [200, 200, 0]])


def read(name: str, files: list[Path]) -> Dataset:
    table = np.vstack([np.loadtxt(file) for file in files[:2]])
    features, terms = turney.priced(files[2], files[3], ERROR_COSTS)
    # The last feature, FTI, is worked out from two others and has no price.
    return Dataset(
        table[:, : len(features)], table[:, -1].astype(int) - 1, features, CLASSES, own_terms=terms
    )
