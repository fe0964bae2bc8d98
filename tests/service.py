"""`cwcf serve` in a process of its own, on a free port of 127.0.0.1."""

import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass


@dataclass
class Service:
    port: int
    pid: int
    printed: str  # whole only once it has stopped

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/"

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def call(self, route, body=None, **headers):
        """The status and the JSON that come back. A body that is no bytes is sent as JSON."""
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", route, sent, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())


@contextmanager
def serving(path, *flags):
    command = [sys.executable, "-m", "cwcf", "serve", str(path), "--port", "0", *map(str, flags)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            first = process.stdout.readline()
            port = re.search(r"http://127\.0\.0\.1:(\d+)/", first)
            assert port, first + process.stdout.read()
            yield (service := Service(int(port[1]), process.pid, first))
            process.send_signal(signal.SIGINT)
            service.printed += process.communicate(timeout=60)[0]
        finally:
            process.kill()
