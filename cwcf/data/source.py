"""Where a built-in dataset comes from. The Snakefile imports this, so it must import quickly."""

import importlib
import pkgutil
from dataclasses import dataclass, field
from functools import cache

UCI = "https://archive.ics.uci.edu/static/public/"
# The study `transfer` embeds the features' plain-word names with this model, and pretrains on these
# tables.
TITLES_MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # on Hugging Face; Apache 2.0
SOURCE_TABLES = ("heart", "thyroid")


@dataclass(frozen=True)
class File:
    name: str  # in the cache and in a mirror, below the source's folder
    url: str
    sha256: str  # of the contents; for a .gz, after decompression
    member: str | None = None  # its path in the zip archive at `url`
    archive_sha256: str | None = None  # a whole archive with this hash is trusted too


@dataclass(frozen=True)
class Source:
    """One dataset in a module's `SOURCES`. The module's `read(name, files)` parses it."""

    title: str
    credit: str
    shape: tuple[int, int, int]  # rows, features and classes, to plan with before it is read
    folder: str = ""
    files: tuple[File, ...] = ()
    poster_sizes: tuple[int, int, int] | None = None  # training, validation and test rows
    has_own_split: bool = False  # every study then splits it by `poster_sizes`
    titles: tuple[str, ...] = ()  # of its features in plain words, where their names are codes
    embedded: bool = False  # needs no files
    best_return: tuple[float, float] | None = None  # bounds on the best possible return
    revision: int = 1  # raise it when `read` gives other arrays
    module: str = field(default="", compare=False)


@cache
def sources() -> dict[str, Source]:
    found = {}
    package = importlib.import_module("cwcf.data.catalogue")
    for info in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for name, source in importlib.import_module(info.name).SOURCES.items():
            found[name] = Source(**vars(source) | {"module": info.name})
    return found
