"""The bodies of the service, as its OpenAPI description gives them."""

import json
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

Value = float | str | bool | None


class Case(BaseModel):
    """All that is known of one case. Give each feature at most once; a date is ISO text."""

    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, description="The case's own name or id.")
    model: str | None = Field(None, description="A fingerprint. Another model refuses the case.")
    saved: str | None = Field(None, description="When a file was written. It is not used.")
    known: dict[str, Value] = Field({}, description="Values that cost nothing.")
    bought: dict[str, Value] = Field({}, description="Values that were paid for.")
    unavailable: list[str] = Field([], description="Features that cannot be had.")
    pending: list[str] = Field([], description="Features whose results are still out.")
    rounds: list[list[str]] | None = Field(
        None, description="Those of the last step, as they came."
    )
    waited: list[str] = Field([], description="That of the last step, as it came.")
    explain: bool = Field(True, description="With false, the step has no reason, which is faster.")
    drafts: dict[str, Any] = Field({}, description="Typed on a page, not entered. It is not used.")


class Step(BaseModel):
    """What to do next. The case is over when `label` is not null."""

    next: list[str] = Field(description="The features to order now, together.")
    pending: list[str] = Field(description="Those that are still out; they are not in `next`.")
    price: float = Field(description="What `next` would add to the bill.")
    label: Value = Field(description="The answer, once nothing is next or pending.")
    proba: dict[str, float] = Field(description="The probability of each class, as of now.")
    estimate: dict[str, float] | None = Field(
        None, description="Only for a score: its `value`, `low` and `high`, as of now."
    )
    spent: float = Field(description="The bill for the results that are in.")
    ordered: float = Field(description="What the pending results will add to it.")
    waits: int = Field(description="How often the case has waited for delayed results.")
    rounds: list[list[str]] = Field(description="What was ordered together, with `next` last.")
    waited: list[str] = Field(description="Delayed features whose results have come at any time.")
    set_aside: list[str] = Field(description="Features whose prerequisites are no longer met.")
    cannot_order: dict[str, str] = Field(
        description="Why an unavailable feature may not be ordered after all."
    )
    why_it_stops: str | None = Field(description="At the end, why nothing more is asked for.")
    stopped_by: list[str] = Field(description="The limits that end it: `budget`, `waits` or none.")
    audited: bool = Field(False, description="Only with --audit: the case gets every test.")
    reason: str = Field(description="Why, as lines of text.")
    warnings: list[str] = Field(
        description="About limits passed, and values that are far out, unlisted or settle nothing."
    )


class Problem(BaseModel):
    """Why a request was refused."""

    error: str = Field(description="The cause and the cure.")
    field: str = Field(description="The part at fault, such as `bought.age` or `Host`.")


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = {
        400: "The body is not JSON, or the Host header is wrong",
        401: "The token is missing or wrong",
        409: "The case is of another model",
        413: "The body is over 1 MB",
        422: "A key, name or value is wrong",
        502: "The user's own final model failed on this case",
    }
    return {code: {"model": Problem, "description": meanings[code]} for code in statuses}


def as_json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def description_schema() -> dict[str, Any]:
    """The JSON schema of a model's description: an exported file's, without the policy."""
    exported = json.loads(files("cwcf.export").joinpath("schema.json").read_text("utf-8"))
    policy = ("cwcf_export", "plan", "steps")
    names = [name for name in exported["required"] if name not in policy]
    properties = {name: own for name, own in exported["properties"].items() if name not in policy}
    return {"type": "object", "required": names, "properties": properties}
