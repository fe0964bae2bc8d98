"""Finding a dataset's files: in the cache, in a mirror, or at the publisher."""

import gzip
import hashlib
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests

from cwcf.data.source import File, Source, sources
from cwcf.errors import InputError
from cwcf.files import atomic


class OutOfReach(InputError):
    """A dataset's files cannot be had just now."""


def cache_folder() -> Path:
    return Path(os.environ.get("CWCF_CACHE") or pooch.os_cache("cwcf"))


def is_offline() -> bool:
    return os.environ.get("CWCF_OFFLINE", "").lower() not in ("", "0", "false", "no")


def is_sound(path: Path, file: File) -> bool:
    """A .gz is hashed by its contents, since it may have been compressed anew."""
    packed = file.name.endswith(".gz") and not file.name.endswith(".tar.gz")
    receipt = path.with_name(path.name + ".sha256")
    try:
        with gzip.open(path) if packed else path.open("rb") as contents:
            found = hashlib.file_digest(contents, "sha256").hexdigest()
    except (OSError, EOFError, zlib.error):
        return False
    return found == file.sha256 or (receipt.exists() and receipt.read_text() == found)


class Downloader:
    """Remembers dead hosts, so that each is given up on once."""

    def __init__(
        self, timeout: tuple[float, float] = (3, 20), tries: int = 3, pause: float = 0.5
    ) -> None:
        self.timeout, self.tries, self.pause = timeout, tries, pause
        self.dead: dict[str, str] = {}

    def locate(self, name: str, download: bool = True, source: Source | None = None) -> list[Path]:
        """Verified paths of a dataset's files. Without `download`, the publisher is trusted."""
        source = source or sources()[name]
        if not source.files and not source.embedded:
            raise OutOfReach(
                f"{name} is out of reach: no public copy is known. If you have one, add it to the "
                f"config as tables: {{{name}: {{path: <file>, target: <column>}}}}."
            )
        cache = cache_folder() / source.folder
        mirror = os.environ.get("CWCF_DATA_MIRROR")
        folders = [cache, *([Path(mirror) / source.folder] if mirror else [])]
        paths = []
        for file in source.files:
            places = [folder / file.name for folder in folders]
            path = next((place for place in places if is_sound(place, file)), None)
            if path is None:
                cause = "CWCF_OFFLINE is set" if is_offline() else None
                cause = cause or (self._download(file, source, cache) if download else None)
                if cause:
                    wrong = [
                        f"{place} has the wrong checksum; " for place in places if place.exists()
                    ]
                    raise OutOfReach(
                        f"{name} is out of reach: {''.join(wrong)}{cause}. Get {file.name} from "
                        f"{file.url}, put it in <folder>/{source.folder}/, set CWCF_DATA_MIRROR to "
                        "that folder, and run again."
                    )
            paths.append(path or places[0])
        return paths

    def _download(self, file: File, source: Source, cache: Path) -> str | None:
        """Returns the cause of failure, if any."""
        host, cause = urlsplit(file.url).netloc, ""
        if host in self.dead:
            return self.dead[host]
        for attempt in range(self.tries):
            time.sleep(self.pause * attempt)
            try:
                cache.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=cache) as scratch:
                    fetched = Path(scratch) / "download"
                    pooch.HTTPDownloader(timeout=self.timeout, chunk_size=2**16)(
                        file.url, str(fetched), None
                    )
                    for sibling in (each for each in source.files if each.url == file.url):
                        _keep(fetched, sibling, cache)
                return None
            except requests.HTTPError as error:
                cause = f"{host} answered {error.response.status_code}"
                if error.response.status_code < 500:
                    break
            except requests.exceptions.SSLError:
                return self.dead.setdefault(host, f"the certificate of {host} is not valid")
            except requests.Timeout:
                return self.dead.setdefault(host, f"{host} did not answer in time")
            except requests.ConnectionError:
                cause = f"the connection to {host} failed"
                if attempt == self.tries - 1:
                    self.dead[host] = cause
            except (requests.RequestException, zipfile.BadZipFile, zlib.error, KeyError):
                cause = f"{host} sent an incomplete or unexpected file"
            except ValueError:
                cause = f"{host} sent a file with the wrong checksum"
            except OSError as error:
                return f"the cache {cache} cannot be written ({error.strerror}); set CWCF_CACHE"
        return cause


def _keep(fetched: Path, file: File, cache: Path) -> None:
    """Move one file of a download into the cache, once it is verified."""
    unpacked = fetched
    if file.member:
        with zipfile.ZipFile(fetched) as archive:
            unpacked = Path(archive.extract(file.member, fetched.parent))
    if not is_sound(unpacked, file):
        if pooch.file_hash(str(fetched)) != file.archive_sha256:
            raise ValueError
        with atomic(cache / f"{file.name}.sha256") as receipt:  # vouched for by its archive's hash
            receipt.write(pooch.file_hash(str(unpacked)).encode())
    with unpacked.open("rb") as source, atomic(cache / file.name) as target:
        shutil.copyfileobj(source, target)
