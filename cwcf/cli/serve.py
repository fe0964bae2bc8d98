"""`cwcf serve`: serves a model over HTTP, as a page for people and an API for programs."""

import socket
from argparse import Namespace
from pathlib import Path

import uvicorn

from cwcf.cli.shared import open_model
from cwcf.errors import InputError
from cwcf.files.tables.numbers import first_number
from cwcf.runtime.audit import checked_share
from cwcf.serve.access import Access, read_token
from cwcf.serve.app import create_app


def run(options: Namespace) -> None:
    token = None if options.token_file is None else read_token(options.token_file)
    access = Access(options.host.strip("[]"), token)
    share = first_number(options.audit)
    audit = checked_share(options.audit if share is None else share)
    name = Path(options.model).stem
    # The page's title is shown without the token, so a guarded model's name is not the default.
    title = options.title or ("Work through a case" if token else name)
    app = create_app(open_model(options).frozen_copy(), access, title, name, options.hints, audit)
    # No access log, since a caller may put values into an address.
    server = uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="error", ws="none"))
    with listen(access.host, options.port) as listener:
        host = f"[{access.host}]" if ":" in access.host else access.host
        address = f"http://{host}:{listener.getsockname()[1]}/"
        print(f"Serving {options.model} at {address} (Ctrl+C stops it)", flush=True)
        server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port is {port}. Give 1 to 65535, or 0 for any free port.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"{error.strerror}. Give another --port or --host.") from None
    # Without this, every answer on a keep-alive connection would be held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
