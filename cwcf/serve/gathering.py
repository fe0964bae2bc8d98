"""Gathers the requests that arrive together, so that they can be worked out as one batch."""

import asyncio
from collections.abc import Callable
from typing import Any

from cwcf.serve.requests import CaseRequest

MOST_AT_ONCE = 256  # bounds the memory of a batch, and how long it holds up other routes


class Gathering:
    """Batches concurrent requests. A request waits only for those already received, not a timer."""

    def __init__(self, work: Callable[[list[CaseRequest]], list[Any]]) -> None:
        self.work, self.waiting = work, list[tuple[CaseRequest, asyncio.Future[Any]]]()

    async def result(self, request: CaseRequest) -> Any:
        """Returns this request's result from the next batch, or None if that batch fails."""
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_soon(self._run)
        self.waiting.append((request, future := loop.create_future()))
        return await future

    def _run(self) -> None:
        batch, self.waiting = self.waiting[:MOST_AT_ONCE], self.waiting[MOST_AT_ONCE:]
        if self.waiting:
            asyncio.get_running_loop().call_soon(self._run)
        try:
            results = self.work([request for request, _ in batch])
        except Exception:  # each is then tried alone, so the error goes to the request at fault
            results = [None] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if not future.cancelled():
                future.set_result(result)
