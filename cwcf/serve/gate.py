"""Middleware for every request: access control, a size limit, and errors that leak no value."""

import json
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cwcf.serve.access import Access
from cwcf.serve.log import log_failure
from cwcf.serve.requests import Refusal

MOST_BYTES = 1_000_000
TOO_LARGE = 413, "body", "The body is over 1 MB. Send one case to a request."


def json_response(content: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(json.dumps(content), status, headers, "application/json")


async def read_body(request: Request) -> bytes:
    """Reads the body, and refuses it as soon as it passes the cap, even without a stated length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise Refusal(*TOO_LARGE)
    return bytes(body)


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            headers = dict(scope["headers"])
            self.access.check(scope["path"], headers)
            if int(headers.get(b"content-length", 0)) > MOST_BYTES:
                raise Refusal(*TOO_LARGE)
            return await self.app(scope, receive, send)
        except ClientDisconnect:
            return
        except Refusal as refusal:
            content, status = {"error": str(refusal), "field": refusal.field}, refusal.status
        except (Exception, SystemExit) as error:  # or uvicorn would log its message
            log_failure(error)
            content, status = {"error": "The service failed. Its log says where.", "field": ""}, 500
        challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        await json_response(content, status, challenge)(scope, receive, send)
