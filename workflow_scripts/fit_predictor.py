"""Fit the predictor that all agents of the study `shared` are scored with, once for a split."""

from cwcf.data.split import Split, save_arrays
from cwcf.research.shared_predictor import SharedPredictor
from cwcf.research.studies.job import task_of


def main(data: str, normalised: str, seed: int, output: str) -> None:
    split = Split.load(data, normalised)
    save_arrays(output, SharedPredictor.fit(task_of(split, split.dataset.terms), seed).weights())
