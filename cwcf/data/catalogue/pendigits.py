"""Pen Digits: eight points of a pen's path.

`pendigits` pools the publisher's two files. `pendigits_unpooled` keeps the second as the test set.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

URL = UCI + "81/pen+based+recognition+of+handwritten+digits.zip"
HASHES = {
    "pendigits.tra": "e2b9eb9f0d0467e2b64a4816a3420edf2b8043447576f4b84337aba44a9f97d3",
    "pendigits.tes": "8bd03229c5c5291fefe43e45465dd948d2645bf23328b9d993e0b777666b2015",
}
SOURCES = {
    "pendigits": Source(
        "Pen Digits",
        "Alpaydin and Alimoglu, UCI, doi:10.24432/C5MG6K, CC BY 4.0.",
        (10_992, 16, 10),
        "pendigits",
        tuple(File(name, URL, sha256, name) for name, sha256 in HASHES.items()),
        revision=1,
    )
}
TEST_ROWS = 3498
SOURCES["pendigits_unpooled"] = replace(
    SOURCES["pendigits"],
    title="Pen Digits, publisher's split",
    poster_sizes=(5620, 1874, TEST_ROWS),  # a quarter of the training file validates
    has_own_split=True,
)


def read(name: str, files: list[Path]) -> Dataset:
    table = np.concatenate([np.loadtxt(file, delimiter=",") for file in files])
    features = [f"{axis}{point}" for point in range(1, 9) for axis in "xy"]
    test_rows = TEST_ROWS if SOURCES[name].has_own_split else 0
    return Dataset(
        table[:, :-1], table[:, -1].astype(int), features, list("0123456789"), test_rows=test_rows
    )
