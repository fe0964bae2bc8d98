"""MNIST; every pixel is a feature."""

import gzip
from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import File, Source

URL = "https://ossci-datasets.s3.amazonaws.com/mnist/"
HASHES = {
    "train-images-idx3": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "t10k-images-idx3": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "train-labels-idx1": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-labels-idx1": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
FILES = tuple(
    File(f"{stem}-ubyte.gz", f"{URL}{stem}-ubyte.gz", sha) for stem, sha in HASHES.items()
)
CREDIT = "LeCun, Bottou, Bengio and Haffner 1998."
SOURCES = {
    "mnist": Source(
        "MNIST", CREDIT, (70_000, 784, 10), "mnist", FILES, (50_000, 10_000, 10_000), revision=1
    )
}


def read(name: str, files: list[Path]) -> Dataset:
    def body(file: Path, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header)

    x = np.concatenate([body(file, 16) for file in files[:2]]).reshape(-1, 784)
    labels = [body(file, 8).astype(int) for file in files[2:]]
    features = [f"pixel {row},{column}" for row in range(28) for column in range(28)]
    return Dataset(
        x, np.concatenate(labels), features, list("0123456789"), test_rows=len(labels[1])
    )
