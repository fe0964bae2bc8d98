"""`cwcf serve` under 50 clients at once: its speed against /healthz, its answers and its memory.

python benchmarks/service.py [METHOD] [REQUESTS]
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sklearn.datasets import load_wine

import cwcf

CLIENTS, TURNS, CASES = 50, 5, 2000
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
NEXT = b"POST /api/next HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n%s"


def steps_of(
    model: cwcf.Model, rows: Any, options: dict[str, Any]
) -> Iterator[tuple[bytes, tuple[Any, ...]]]:
    """A request for each step of each row, with the library's next, label and spent."""
    for row in rows:
        case = model.new_case()
        while True:
            body = json.dumps(
                {"bought": case.bought, "unavailable": case.unavailable} | options
            ).encode()
            names = case.ask_all()
            yield NEXT % (len(body), body), (names, None if names else case.label, case.spent)
            if not names:
                break
            for name in names:
                case.tell(name, row[name])


async def send(port: int, requests: list[bytes]) -> list[bytes]:
    """Bare sockets that are kept open, so that the clients take far less time than the server."""
    bodies, places = [b""] * len(requests), iter(range(len(requests)))

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for place in places:
            writer.write(requests[place])
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(head.split(b"content-length: ")[1].split(b"\r")[0])
            bodies[place] = await reader.readexactly(length)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return bodies


def timed(server: psutil.Process, port: int, requests: list[bytes]) -> tuple[Any, list[bytes]]:
    """Seconds by the clock and of the server's CPU, and the answers."""
    start = np.array([time.perf_counter(), sum(server.cpu_times()[:2])])
    bodies = asyncio.run(send(port, requests))
    return np.array([time.perf_counter(), sum(server.cpu_times()[:2])]) - start, bodies


def measure(server: psutil.Process, port: int, steps: list[Any], count: int) -> None:
    seconds, memory, wrong, endless = np.zeros((2, 2)), [], 0, cycle(steps)
    for _ in range(TURNS):  # the two routes take turns, so that both meet the same machine
        requests, expected = zip(*islice(endless, count // TURNS), strict=True)
        seconds[0] += timed(server, port, [HEALTH] * len(requests))[0]
        taken, bodies = timed(server, port, list(requests))
        seconds[1] += taken
        for step, own in zip(map(json.loads, bodies), expected, strict=True):
            wrong += (step["next"], step["label"], step["spent"]) != own
        memory.append(f"{server.memory_info().rss / 1e6:.1f}")
    for clock, (health, walking) in zip(("clock", "server's CPU"), count / seconds.T, strict=True):
        print(
            f"/api/next against /healthz by the {clock}: {walking / health:.2f}"
            f" ({walking:,.0f} against {health:,.0f} requests a second)"
        )
    print(f"Wrong answers: {wrong} of {count:,}. MB after each fifth: {', '.join(memory)}")


def main(method: str = "protocol", count: str = "100000") -> None:
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = cwcf.CostAwareClassifier(3, 200, method=method).fit(X, y).model_
    random, rows = np.random.default_rng(0), X.sample(CASES, replace=True, random_state=0)
    rows = (rows * random.uniform(0.97, 1.03, rows.shape)).mask(random.random(rows.shape) < 0.05)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "wine.cwcf"))
        command = [sys.executable, "-m", "cwcf", "serve", path, "--port", "0"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(server.stdout.readline().split("127.0.0.1:")[1].split("/")[0])
                for options in ({}, {"explain": False}):
                    print("With no reasons:" if options else "With reasons:")
                    steps = steps_of(model, rows.to_dict("records"), options)
                    measure(server, port, list(islice(steps, int(count))), int(count))
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
