"""Fit MICE on a split's training rows, once for all the methods that use it."""

from cwcf.data.split import Split, load_arrays, save_arrays
from cwcf.research.imputer import Imputer


def main(data: str, normalised: str, masks: str, holes: str, seed: int, output: str) -> None:
    train = Split.load(data, normalised).train
    if holes == "static":
        train = train.hiding(load_arrays(masks)["static"])
    save_arrays(output, vars(Imputer.fit(train.x, seed)))
