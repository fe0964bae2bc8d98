"""CIFAR-10 in grey at 20 x 20, as the poster uses it. `cifar2` is classes 0-4 against 5-9."""

import pickle
import tarfile
from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import File, Source

ARCHIVE = File(
    "cifar-10-python.tar.gz",
    "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz",
    "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce",
)
SOURCES = {
    name: Source(
        title,
        "Krizhevsky 2009.",
        (60_000, 400, classes),
        "cifar",
        (ARCHIVE,),
        (40_000, 10_000, 10_000),
        revision=1,
    )
    for name, title, classes in [("cifar", "CIFAR-10", 10), ("cifar2", "CIFAR, 2 classes", 2)]
}
CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read(name: str, files: list[Path]) -> Dataset:
    """Reads the archive. Its batches are pickles, so its hash must have been verified first."""
    # 32 and 20 pixels both divide 160; each new pixel is the mean of the area that it covers.
    shrink = np.repeat(np.eye(32, dtype=np.float32), 5, 0).reshape(20, 8, 32).mean(1)
    images, labels = [], []
    with tarfile.open(files[0]) as archive:
        for batch in BATCHES:
            member = archive.extractfile(f"cifar-10-batches-py/{batch}")
            assert member is not None
            content = pickle.load(member, encoding="latin-1")
            grey = (LUMA @ content["data"].reshape(-1, 3, 1024)).reshape(-1, 32, 32)
            images.append((shrink @ grey @ shrink.T).reshape(-1, 400))
            labels.append(np.array(content["labels"]))
    x, y, classes = np.concatenate(images), np.concatenate(labels), CLASSES
    if name == "cifar2":
        y, classes = (y >= 5).astype(int), ["classes 0-4", "classes 5-9"]
    features = [f"pixel {row},{column}" for row in range(20) for column in range(20)]
    return Dataset(x, y, features, classes, test_rows=len(labels[-1]))
