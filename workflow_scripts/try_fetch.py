"""Try to download a dataset that nobody named. A failure is written down, and stops nothing."""

from pathlib import Path

from cwcf.data.download import Downloader, OutOfReach
from cwcf.files.atomic import write_json


def main(dataset: str, output: str) -> None:
    """Writes the reason why the dataset is out of reach, or null if its files are now at hand."""
    try:
        Downloader().locate(dataset)
        reason = None
    except OutOfReach as error:
        reason = str(error)
    for earlier in Path(output).parent.glob("attempt.*.json"):
        earlier.unlink()
    write_json(output, reason)
