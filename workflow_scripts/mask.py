"""Draw the holes that every method of the missing study meets on one split."""

from cwcf.data import missingness
from cwcf.data.split import Split, save_arrays


def main(data: str, normalised: str, seed: int, curve_rows: int, output: str) -> None:
    split = Split.load(data, normalised)
    save_arrays(
        output, missingness.draw(split.train.x, split.valid.x, split.test.x, seed, curve_rows)
    )
