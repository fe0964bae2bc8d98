"""Requests that are worked out together get exactly the steps that each would get alone."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.files.pricing.price_list import read_prices
from cwcf.serve.gathering import Gathering
from cwcf.serve.ordinary_cases import OrdinaryCases
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
FIXTURES = Path(__file__).parents[1] / "fixtures"


def requests_of(model, random):
    """Each step of some cases, with and without its rounds, and some that have strayed."""
    rows = pd.read_csv(FIXTURES / "format_2_rows.csv")[model.features].astype(object)
    rows = rows.where(rows.notna() & (random.random(rows.shape) > 0.1), None)
    for row in rows.to_dict("records")[:16]:
        case = model.new_case()
        while True:
            body = {
                key: case.to_dict()[key] for key in ("bought", "unavailable", "rounds", "waited")
            }
            yield body
            yield body | {"rounds": None, "explain": bool(random.integers(2))}
            other = random.choice(model.features)
            if other not in [*case.bought, *case.unavailable]:
                yield body | {"pending": [other]}
                status = random.choice(["known", "bought"])
                yield body | {status: body.get(status, {}) | {other: row[other]}}
            if not (names := case.ask_all()):
                break
            for name in names:
                case.tell(name, row[name])


@pytest.mark.parametrize("terms", ["as saved", "plain", "limited"])
def test_together_as_alone(terms):
    model = cwcf.Model.load(
        FIXTURES / "format_2_lookahead.cwcf"
    )  # delays, a bundle, a prerequisite
    changes = {
        "as saved": {},
        "plain": {"prices": read_prices(3, model.schema), "budget": None, "max_waits": None},
        "limited": {"budget": 12, "max_waits": 1},
    }
    model = replace(model, goal=replace(model.goal, **changes[terms]))
    bodies = requests_of(model, np.random.default_rng(0))
    requests = [read_request(json.dumps(body).encode(), model) for body in bodies]
    steps, together = Steps(model), OrdinaryCases(model, hints=True).steps(requests)
    assert 0.3 < np.mean([found is not None for found in together]) < 0.95
    for request, found in zip(requests, together, strict=True):
        if found:
            ours, alone = steps.after(request, found), steps.after(request)
            assert ours == alone | {"proba": pytest.approx(alone["proba"], abs=1e-9)}
            assert list(ours) == list(alone) and bool(ours["reason"]) == request.explained


def test_requests_that_arrive_together_make_one_batch_and_a_failure_stays_in_its_own():
    batches = []
    gathering = Gathering(lambda numbers: batches.append(numbers) or [6 // own for own in numbers])

    async def results(*numbers):
        return await asyncio.gather(*map(gathering.result, numbers))

    assert asyncio.run(results(1, 2, 3)) == [6, 3, 2]
    assert asyncio.run(results(1, 0)) == [None, None]
    assert batches == [[1, 2, 3], [1, 0]]
