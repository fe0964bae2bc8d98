"""Try to download a dataset that nobody named. A failure is written down, and stops nothing."""

from collections.abc import Sequence
from pathlib import Path

from cwcf.data.download import Downloader, OutOfReach
from cwcf.data.titles import embedded
from cwcf.files.atomic import write_json


def main(dataset: str, output: str, sources: Sequence[str] = ()) -> None:
    """Writes the reason why the dataset is out of reach, or null if its files are now at hand.

    It is out of reach too without the `sources` that it pretrains on, or the model for its titles.
    """
    try:
        for name in [dataset, *sources]:
            Downloader().locate(name)
        if sources:
            embedded([dataset])
        reason = None
    except OutOfReach as error:
        reason = str(error)
    for earlier in Path(output).parent.glob("attempt.*.json"):
        earlier.unlink()
    write_json(output, reason)
