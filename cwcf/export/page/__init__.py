"""The HTML page that takes a person through one case, test by test.

When exported, it computes each step in the browser. When served, it asks the service for each.
"""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any

SHARED = ("values.js", "words.js", "estimates.js", "case.js", "fields.js", "view.js", "walk.js")
OFFLINE = (
    *("rules.js", "policy.js"),  # the model's evaluator
    *("history.js", "limits.js", "what_if.js", "reason.js", "offline.js"),
)


def offline_page(document: dict[str, Any], title: str) -> str:
    return _page(title, [*SHARED, *OFFLINE], document, "'none'")


def served_page(title: str) -> str:
    """Returns the page of `cwcf serve`. It holds nothing of the model, so it needs no token."""
    return _page(title, [*SHARED, "served.js"], None, "'self'")


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _page(title: str, scripts: list[str], document: Any, may_connect_to: str) -> str:
    style, script = _read("style.css"), "\n".join(['"use strict";', *map(_read, scripts)])
    # With this content security policy, the browser refuses any other script or connection.
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:;"
        f" connect-src {may_connect_to}; form-action 'none'; base-uri 'none'"
    )
    return Template(_read("page.html")).substitute(
        policy=policy,
        title=html.escape(title),
        style=style,
        data=json.dumps(document, allow_nan=False).replace("<", "\\u003c"),
        script=script,
    )
