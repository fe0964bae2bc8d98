"""Fit the scaling into [0, 1] on a split's training rows."""

from cwcf.data.rows import Dataset
from cwcf.data.split import load_arrays, normalisation, save_arrays


def main(data: str, split: str, output: str) -> None:
    save_arrays(output, normalisation(Dataset.load(data), load_arrays(split)))
