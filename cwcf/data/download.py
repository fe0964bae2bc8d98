"""Finding a dataset's files: in the cache, in a mirror, or at the publisher."""

import gzip
import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote_plus, urlsplit

import platformdirs
from filelock import FileLock

from cwcf.data.source import File, Source, sources
from cwcf.data.transfer import Patience, TransferFailed, transfer
from cwcf.errors import InputError
from cwcf.files.atomic import atomic

OFFLINE = "CWCF_OFFLINE is set"


class OutOfReach(InputError):
    """A dataset's files are not here, and cannot be downloaded now."""


class WrongContents(Exception):
    """A download or an archive does not hold the file with the expected checksum."""


def cache_folder() -> Path:
    return Path(os.environ.get("CWCF_CACHE") or platformdirs.user_cache_dir("cwcf"))


def is_offline() -> bool:
    return os.environ.get("CWCF_OFFLINE", "").lower() not in ("", "0", "false", "no")


def is_at_hand(name: str, source: Source | None = None) -> bool:
    """Tells whether all of a dataset's files are here and verified, without network or writing.

    It returns False if a file has still to be downloaded or unpacked. It raises `OutOfReach` if
    that is impossible, as when we are offline and have no archive.
    """
    source = _public(name, source)
    lacking = [file for file in source.files if not _sound_copy(file, source)]
    for file in lacking:
        if is_offline() and not _archives(file, source):
            raise _out_of_reach(name, file, source, OFFLINE)
    return not lacking


@dataclass(frozen=True)
class Downloader:
    patience: Patience = Patience()

    def locate(self, name: str, source: Source | None = None) -> list[Path]:
        """A dataset's verified files, unpacked or downloaded into the cache if need be."""
        source = _public(name, source)
        cache, paths = cache_folder() / source.folder, []
        for file in source.files:
            try:
                if not (path := _sound_copy(file, source)):
                    cache.mkdir(parents=True, exist_ok=True)
                    with FileLock(cache / ".lock"):  # two datasets may share a file
                        path = _sound_copy(file, source) or _obtain(file, source, self.patience)
            except TransferFailed as error:
                raise _out_of_reach(name, file, source, str(error)) from None
            except OSError as error:
                cause = f"the cache {cache} cannot be written ({error.strerror}); set CWCF_CACHE"
                raise _out_of_reach(name, file, source, cause) from None
            paths.append(path)
        return paths


def _public(name: str, source: Source | None) -> Source:
    """Returns the dataset's source, or raises `OutOfReach` if no public copy of it is known."""
    source = source or sources()[name]
    if not source.files and not source.embedded:
        raise OutOfReach(
            f"{name} is out of reach: we found no copy of it. If you have one, add it to the "
            f"config as tables: {{{name}: {{path: <file>, target: <column>}}}}."
        )
    return source


def _out_of_reach(name: str, file: File, source: Source, cause: str) -> OutOfReach:
    places = [folder / file.name for folder in _folders(source)] + _archives(file, source)
    wrong = "".join(f"{place} has the wrong checksum; " for place in places if place.exists())
    return OutOfReach(
        f"{name} is out of reach: {wrong}{cause}. Get {file.name} from {file.url}, put it in "
        f"<folder>/{source.folder}/, set CWCF_DATA_MIRROR to that folder, and run again."
    )


def _folders(source: Source) -> list[Path]:
    mirror = os.environ.get("CWCF_DATA_MIRROR")
    return [root / source.folder for root in [cache_folder(), *([Path(mirror)] if mirror else [])]]


def _sound_copy(file: File, source: Source) -> Path | None:
    """Returns a copy of the file with the right checksum from the cache or the mirror, or None."""
    places = (folder / file.name for folder in _folders(source))
    return next((place for place in places if _is_sound(place, file)), None)


def _archives(file: File, source: Source) -> list[Path]:
    """Finds the publisher's zip in the cache or the mirror, named as a browser saves it."""
    name = PurePosixPath(urlsplit(file.url).path).name
    names = dict.fromkeys([name, unquote_plus(name)]) if file.member else {}
    places = [folder / spelling for folder in _folders(source) for spelling in names]
    return [place for place in places if place.is_file()]


def _is_sound(path: Path, file: File) -> bool:
    """Tells whether the file's SHA-256 is the expected one, or the one in its `.sha256` file.

    That file is written when the file is unpacked from an archive whose own checksum was right. A
    .gz is hashed after decompression, since it may have been compressed anew.
    """
    packed = file.name.endswith(".gz") and not file.name.endswith(".tar.gz")
    receipt = path.with_name(path.name + ".sha256")
    try:
        found = _sha256(path, packed)
    except (OSError, EOFError, zlib.error):
        return False
    return found == file.sha256 or (receipt.exists() and receipt.read_text() == found)


def _sha256(path: Path, decompress: bool = False) -> str:
    with gzip.open(path) if decompress else path.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()


def _obtain(file: File, source: Source, patience: Patience) -> Path:
    """Brings `file` into the cache, from an archive at hand or else from the publisher."""
    cache = cache_folder() / source.folder
    for archive in _archives(file, source):
        with suppress(WrongContents):
            _unpack(archive, file, cache)
            return cache / file.name
    if is_offline():
        raise TransferFailed(OFFLINE)
    partial = cache / f".{hashlib.sha256(file.url.encode()).hexdigest()[:12]}.partial"
    # Try twice: a partial file from an earlier run may be the start of another version.
    for _ in range(2):
        transfer(file.url, partial, patience)
        try:
            with suppress(WrongContents):
                for sibling in (other for other in source.files if other.url == file.url):
                    _unpack(partial, sibling, cache)
                return cache / file.name
        finally:
            partial.unlink()
    raise TransferFailed(f"{urlsplit(file.url).netloc} sent a file with the wrong checksum")


def _unpack(download: Path, file: File, cache: Path) -> None:
    """Copies one file of a download into the cache, once it is verified."""
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        unpacked = download
        if file.member:
            try:
                with zipfile.ZipFile(download) as archive:
                    unpacked = Path(archive.extract(file.member, scratch))
            except (zipfile.BadZipFile, zlib.error, EOFError, KeyError):
                raise WrongContents from None
        if not _is_sound(unpacked, file):
            if _sha256(download) != file.archive_sha256:
                raise WrongContents
            with atomic(cache / f"{file.name}.sha256") as receipt:  # the whole archive is verified
                receipt.write(_sha256(unpacked).encode())
        with unpacked.open("rb") as source, atomic(cache / file.name) as target:
            shutil.copyfileobj(source, target)
