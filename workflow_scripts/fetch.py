"""Download a dataset's files if need be, and verify them."""

from cwcf.data.download import Downloader
from cwcf.files.atomic import write_json


def main(dataset: str, output: str) -> None:
    write_json(output, [path.name for path in Downloader().locate(dataset)])
