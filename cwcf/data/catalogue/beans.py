"""Dry beans, measured on photographs."""

from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

ARFF = File(
    "Dry_Bean_Dataset.arff",
    UCI + "602/dry+bean+dataset.zip",
    "b2a4a76a2aedfb8ed415adfc1bfc70b5f202cb00cb72e500766e364c14834014",
    "DryBeanDataset/Dry_Bean_Dataset.arff",
)
CREDIT = "Koklu and Ozkan 2020, UCI, doi:10.24432/C50S4B, CC BY 4.0."
SOURCES = {"beans": Source("Beans", CREDIT, (13_611, 16, 7), "beans", (ARFF,), revision=1)}


def read(name: str, files: list[Path]) -> Dataset:
    header, body = files[0].read_text("latin-1").split("@DATA")
    names = [line.split()[1] for line in header.splitlines() if line.startswith("@ATTRIBUTE")]
    table = np.array([line.split(",") for line in body.split()])
    classes, y = np.unique(table[:, -1], return_inverse=True)
    return Dataset(table[:, :-1].astype(float), y, names[:-1], classes.tolist())
