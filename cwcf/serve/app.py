"""The service's routes."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from cwcf.export.description import description
from cwcf.export.page import served_page
from cwcf.runtime.model import Model
from cwcf.serve import openapi
from cwcf.serve.access import Access
from cwcf.serve.gate import Gate, json_response, read_body
from cwcf.serve.gathering import Gathering
from cwcf.serve.ordinary_cases import OrdinaryCases
from cwcf.serve.requests import read_request
from cwcf.serve.steps import AuditedSteps, Steps
from cwcf.version import __version__

ROUTES = "GET /, GET /api/model, POST /api/next, GET /healthz or GET /openapi.json"


def create_app(
    model: Model, access: Access, title: str, name: str, hints: bool = True, audit: float = 0.0
) -> FastAPI:
    """Builds the service. `title` is shown to anyone, the model's `name` only with the token."""
    app = FastAPI(
        title="cwcf",
        version=__version__,
        summary="What to measure next, and when to answer. Each request carries its whole case.",
        docs_url=None,  # these two pages would load scripts from the internet
        redoc_url=None,
        telemetry={"auto_configure": False, "exclude": lambda _: True},  # traces may hold values
    )
    app.add_middleware(Gate, access=access)
    steps = AuditedSteps(model, hints, audit) if audit else Steps(model, hints)
    together = Gathering(OrdinaryCases(model, hints).steps) if OrdinaryCases.suit(model) else None
    page, described = served_page(title), description(model, name)
    secured: dict[str, Any] = {"security": [{"token": []}]} if access.token else {}

    @app.get("/healthz")
    async def health() -> Response:
        """Answers while the service runs."""
        return json_response({"status": "ok"})

    @app.post(
        "/api/next",
        response_model=openapi.Step,
        responses=openapi.refusals(400, 401, 409, 413, 422, 502),
        openapi_extra={"requestBody": openapi.as_json(openapi.Case.model_json_schema())} | secured,
    )
    async def next_step(request: Request) -> Response:
        """What to order next for one case, or its answer."""
        case = read_request(await read_body(request), model)
        if together and isinstance(steps, Steps):
            return json_response(steps.after(case, await together.result(case)))
        return json_response(steps.after(case))

    @app.get(
        "/api/model",
        responses={200: openapi.as_json(openapi.description_schema())} | openapi.refusals(400, 401),
        openapi_extra=secured,
    )
    async def describe_model() -> Response:
        """The features with their kind, range or categories, and price; the classes; the terms."""
        return json_response(described)

    @app.get("/", response_class=HTMLResponse)
    async def walk_a_case() -> Response:
        """A page that walks one case."""
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY"})

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        content = {"error": f"{error.detail}. Call {ROUTES}.", "field": "route"}
        return json_response(content, error.status_code, error.headers)

    if access.token:
        bearer = HTTPBearer().model.model_dump(mode="json", by_alias=True, exclude_none=True)
        app.openapi()["components"]["securitySchemes"] = {"token": bearer}
    return app
