"""Read a built-in dataset's files into arrays."""

import importlib

from cwcf.data.download import Downloader
from cwcf.data.source import sources


def main(dataset: str, output: str) -> None:
    files = Downloader().locate(dataset)  # verify again, since one reader unpickles its files
    importlib.import_module(sources()[dataset].module).read(dataset, files).save(output)
