"""The rough shape of a user's table, for a job's time and memory, without reading the table."""

from contextlib import suppress
from functools import cache
from pathlib import Path

Shape = tuple[int, int, int]  # rows, features, classes


@cache  # asked again for every job
def rough_shape(path: Path) -> Shape:
    with path.open("rb") as file:
        start = file.read(100_000)
    if start.startswith(b"PAR1"):  # compressed, so its size says little
        import pyarrow.parquet

        with suppress(pyarrow.ArrowException, OSError):  # the job that reads it names the damage
            footer = pyarrow.parquet.read_metadata(path)
            return max(100, footer.num_rows), max(1, footer.num_columns - 1), 2
    separators = max(start.count(separator) for separator in (b",", b";", b"\t"))
    features = 30 if b"\0" in start else max(1, round(separators / (start.count(b"\n") + 1)))
    return max(100, path.stat().st_size // (6 * features)), features, 2
