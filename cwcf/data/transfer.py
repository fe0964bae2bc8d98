"""Downloading one address into one file, from a server that may be busy or may break off."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

PASSING_FAULTS = (408, 429, 500, 502, 503, 504)


class TransferFailed(Exception):
    """A download failed. The message is the cause, worded to fit within a longer sentence."""


@dataclass(frozen=True)
class Patience:
    """How long to keep trying. Times are in seconds."""

    timeout: tuple[float, float] = (5, 30)  # to connect, and between two pieces of an answer
    tries: int = 3
    backoff: float = 1  # doubles with every try
    longest_retry_after: int = 120  # a longer Retry-After from the server is cut to this

    def session(self) -> requests.Session:
        retry = urllib3.Retry(
            total=self.tries - 1,
            other=0,  # no retry for other errors, such as a bad certificate
            status_forcelist=PASSING_FAULTS,
            backoff_factor=self.backoff,
            retry_after_max=self.longest_retry_after,
            raise_on_status=False,
        )
        session = requests.Session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        return session


def transfer(url: str, path: Path, patience: Patience) -> None:
    """Downloads `url` into `path`, resuming after any bytes that `path` already holds.

    A transfer that breaks off is resumed for as long as it makes progress. After a failure, what
    has arrived stays in `path`.
    """
    host, furthest, fruitless = urlsplit(url).netloc, _size(path), 0
    with patience.session() as session:
        while fruitless < patience.tries:
            try:
                with suppress(urllib3.exceptions.HTTPError):  # the body broke off
                    return _append_the_rest(session, url, path, patience)
            except requests.RequestException as error:
                raise TransferFailed(_cause(error, host)) from None
            fruitless = 0 if _size(path) > furthest else fruitless + 1
            furthest = max(furthest, _size(path))
    raise TransferFailed(f"{host} kept sending an incomplete file")


def _append_the_rest(session: requests.Session, url: str, path: Path, patience: Patience) -> None:
    # Ranges count the bytes as they are sent, so the server must not compress them on the way.
    headers = {"Accept-Encoding": "identity"}
    if held := _size(path):
        headers["Range"] = f"bytes={held}-"
    with session.get(url, headers=headers, timeout=patience.timeout, stream=True) as response:
        if held and response.status_code == 416:  # nothing is left to send
            return
        response.raise_for_status()
        with path.open("ab" if response.status_code == 206 else "wb") as file:
            while piece := response.raw.read1(2**16, decode_content=False):
                file.write(piece)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _cause(error: requests.RequestException, host: str) -> str:
    if isinstance(error, requests.HTTPError):
        return f"{host} answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return f"the certificate of {host} is not valid"
    last = getattr(error.args[0], "reason", None) if error.args else None  # of urllib3's tries
    if isinstance(error, requests.Timeout) or isinstance(last, urllib3.exceptions.ReadTimeoutError):
        return f"{host} did not answer in time"
    return f"the connection to {host} failed"
