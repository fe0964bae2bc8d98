"""Who may call the service: the address, the Host header and the token."""

import hmac
import ipaddress
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from chardet import detect

from cwcf.errors import InputError
from cwcf.serve.requests import Refusal

SHORTEST_TOKEN = 16
MAKE_ONE = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())" > token.txt'


@lru_cache(64)
def is_loopback(host: str) -> bool:
    """Tells whether `host` is a loopback address or localhost.

    It does no DNS lookup, since a stranger's name may resolve to this machine.
    """
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_token(path: str | Path) -> str:
    raw = Path(path).read_bytes()  # PowerShell writes UTF-16
    encoding = "ascii" if raw.isascii() else detect(raw)["encoding"] or "ascii"
    token = raw.decode(encoding, "replace").strip().removeprefix("\ufeff")
    if not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise InputError(
            f"{path} must hold one token of at least {SHORTEST_TOKEN} ASCII characters, with no"
            f" space. {MAKE_ONE}"
        )
    return token


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"  # the address that is listened on
    token: str | None = None

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and not self.token:
            raise InputError(
                f"Other machines can reach {self.host!r}, so it needs --token-file FILE. {MAKE_ONE}"
            )

    def check(self, path: str, headers: dict[bytes, bytes]) -> None:
        """Raises a `Refusal` for a request that may not be answered."""
        called = re.sub(r":\d*$", "", headers.get(b"host", b"").decode("latin-1"))
        if is_loopback(self.host) and not is_loopback(called):
            message = "The Host header names another machine. Call 127.0.0.1 or localhost."
            raise Refusal(400, "Host", message)
        if self.token and path not in ("/", "/healthz", "/openapi.json"):
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            is_right = hmac.compare_digest(given.strip(), self.token.encode())
            if scheme.lower() != b"bearer" or not is_right:
                message = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`."
                raise Refusal(401, "Authorization", message)
