"""Draw one seed's training, validation and test rows."""

from cwcf.data import partition
from cwcf.data.rows import Dataset
from cwcf.data.split import PARTS, save_arrays


def main(data: str, seed: int, sizes: list[int] | None, max_rows: int | None, output: str) -> None:
    dataset = Dataset.load(data)
    parts = partition.draw(
        dataset.y, seed, sizes, dataset.test_rows, max_rows, dataset.group, dataset.time
    )
    save_arrays(output, dict(zip(PARTS, parts, strict=True)))
