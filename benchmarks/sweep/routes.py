"""The ways to use a model, each taking a few full records to their answers, bills and waits."""

import json
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

import cwcf
from cwcf.export.formats import export
from cwcf.files.tables.schema import OTHER
from cwcf.runtime.acquisition import Acquisition
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps

MANUAL = Path(__file__).parents[2] / "docs" / "handing-over.md"
Ending = tuple[str, float, int]  # the answer, the bill and the waits
Row = dict[str, Any]  # None is a value that cannot be had


def by_every_route(model: cwcf.Model, X: pd.DataFrame, final_model: Any) -> dict[str, list[Ending]]:
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.cwcf"))
        saved = cwcf.Model.load(Path(folder, "model.cwcf"), final_model)
        service = Steps(saved, hints=False)
        found = {
            "batch": _of_batch(model.acquire(X)),
            "lazy": _of_batch(model.acquire_lazily(X.index, lambda name, at: X.loc[at, name])),
            "live": [_live(model, row) for row in rows],
            "saved": _of_batch(saved.acquire(X)),
            "served": [_served(service, row) for row in rows],
        }
        if model.plan:
            export(model, path := Path(folder, "model.json"), "A title")
            document = json.loads(path.read_text("utf-8"))
            walks = (by_the_manual(document, row) for row in rows)
            found["exported"] = [(label, bill, waits) for label, _, bill, waits in walks]
            found["sql"], found["nightly sql"] = _by_sql(model, X), _by_nightly_sql(model, rows)
    return {
        route: [(str(label), round(float(bill), 6), int(waits)) for label, bill, waits in endings]
        for route, endings in found.items()
    }


def _of_batch(out: Acquisition) -> list[Ending]:
    return list(zip(out.label, out.spent, out.waits, strict=True))


def _queried(query: str, cases: pd.DataFrame) -> pd.DataFrame:
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("cases", cases.assign(case_id=range(len(cases))))
        return connection.execute(f"{query} ORDER BY case_id").df()


def _of_query(found: pd.DataFrame) -> list[Ending]:
    answers = found["label" if "label" in found else "value"]
    return list(zip(answers, found["spent"], found.get("waits", [0] * len(found)), strict=True))


def _by_sql(model: cwcf.Model, X: pd.DataFrame) -> list[Ending]:
    return _of_query(_queried(model.to_sql("duckdb", id_column="case_id"), X))


def _by_nightly_sql(model: cwcf.Model, rows: list[Row]) -> list[Ending]:
    """The query for open cases, with its orders filled in until it has none."""
    query = model.to_sql("duckdb", next=True, id_column="case_id")
    cases = pd.DataFrame("", range(len(rows)), model.features)
    while (found := _queried(query, cases))["next"].any():
        for at, names in enumerate(found["next"]):
            for name in filter(None, names.split(";")):
                cases.loc[at, name] = (
                    "unavailable" if rows[at][name] is None else str(rows[at][name])
                )
    return _of_query(found)


def _live(model: cwcf.Model, row: Row) -> Ending:
    case = model.new_case()
    while names := case.ask_all():
        for name in names:
            case.tell(name, row[name])
    return case.label, case.spent, case.waits


def _served(service: Steps, row: Row) -> Ending:
    """Through the code behind POST /api/next, with no socket."""
    told: dict[str, Any] = {"bought": {}, "unavailable": []}
    while True:
        step = service.after(read_request(json.dumps(told).encode(), service.model))
        if step["label"] is not None:
            return step["label"], step["spent"], step["waits"]
        told["rounds"] = step["rounds"]
        told["bought"] |= {name: row[name] for name in step["next"] if row[name] is not None}
        told["unavailable"] += [name for name in step["next"] if row[name] is None]


def by_the_manual(document: dict[str, Any], row: Row) -> tuple[Any, set[str], float, int]:
    """Follows an exported file. Returns the answer, the tests bought, the bill and the waits."""
    answer, values = manual_evaluator()(document["steps"], row)
    stake = document["terms"].get("stake", {}).get("feature")
    bought = {
        own["name"]
        for own in document["features"]
        if (value := values.get(f"result of {own['name']}")) is not None
        and {value, OTHER} & {*own.get("categories", [value])}
    }
    return values.get("estimate", answer), bought - {stake}, values["spent"], values["waits"]


@cache
def manual_evaluator() -> Callable[[list[Any], Row], tuple[Any, dict[str, Any]]]:
    """The function that the manual tells users to copy."""
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)
    names: dict[str, Any] = {}
    exec("".join(block for block in blocks if "def " in block), names)
    return names["follow"]
