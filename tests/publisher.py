"""A publisher on 127.0.0.1 that misbehaves as its script says."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Publisher(BaseHTTPRequestHandler):
    """An action is a status, (status, Retry-After), "hang", "half", "stall" or "whole"."""

    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.serves_ranges else 0
        server.starts.append(start)
        action = server.script.pop(0) if server.script else "whole"
        if start >= len(server.body):
            action = 416
        if action == "hang":
            time.sleep(1)
        elif isinstance(action, int):
            self.send_error(action)
        elif isinstance(action, tuple):
            self.send_response(action[0])
            self.send_header("Retry-After", str(action[1]))
            self.end_headers()
        else:
            rest = server.body[start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(rest)))
            self.end_headers()
            self.wfile.write(rest if action == "whole" else rest[: len(rest) // 2])
            time.sleep(1 if action == "stall" else 0)

    def log_message(self, *_):
        pass


@contextmanager
def publishing(body):
    """`starts` gets the first byte that each request was served from."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.script, server.starts, server.body, server.serves_ranges = [], [], body, True
        server.url = f"http://127.0.0.1:{server.server_port}/the+toy.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
