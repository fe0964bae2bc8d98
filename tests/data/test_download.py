import gzip
import hashlib
import io
import socket
import ssl
import subprocess
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cwcf.data.download import Downloader, OutOfReach
from cwcf.data.source import File, Source

CONTENT = b"1,2,3\n" * 100
HASH = hashlib.sha256(CONTENT).hexdigest()


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("inner/toy.data", content)
    return buffer.getvalue()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        action = self.server.script.pop(0) if self.server.script else "whole"
        if action == "hang":
            time.sleep(1)
        elif isinstance(action, int):
            self.send_error(action)
        else:
            body = self.server.body
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if action == "half" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    # Every source in this file points at 127.0.0.1.
    monkeypatch.delenv("CWCF_OFFLINE")
    monkeypatch.delenv("CWCF_DATA_MIRROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CWCF_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.script, server.requests, server.body = [], 0, zipped(CONTENT)
        server.url = f"http://127.0.0.1:{server.server_port}/toy.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def locate(url, downloader=None, name="toy.data", member="inner/toy.data", archive=None):
    source = Source("Toy", "", (1, 1, 1), "toy", (File(name, url, HASH, member, archive),))
    return (downloader or Downloader((0.3, 0.3), pause=0)).locate("toy", source=source)[0]


def test_a_download_is_made_once(server):
    assert locate(server.url).read_bytes() == locate(server.url).read_bytes() == CONTENT
    assert server.requests == 1


def test_passing_faults_are_retried(server):
    server.script = [502, "half"]
    assert locate(server.url).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("script", "cause", "requests"),
    [
        ([502] * 9, "answered 502", 3),
        ([404], "answered 404", 1),
        (["half"] * 9, "incomplete", 3),
        (["hang"], "in time", 1),
    ],
)
def test_lasting_faults_give_their_cause_and_leave_nothing(
    server, tmp_path, script, cause, requests
):
    server.script = list(script)
    with pytest.raises(OutOfReach, match=f"{cause}.*CWCF_DATA_MIRROR"):
        locate(server.url)
    assert server.requests == requests
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_dead_host_is_given_up_on_once_a_run(server):
    server.script, downloader = ["hang"], Downloader((0.3, 0.3))
    for _ in range(3):
        with pytest.raises(OutOfReach, match="in time"):
            locate(server.url, downloader)
    assert server.requests == 1
    assert locate(server.url).exists()


def test_a_refused_connection(server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(OutOfReach, match="connection to 127.0.0.1"):
            locate(f"http://127.0.0.1:{unheard.getsockname()[1]}/toy.zip")


def test_a_bad_certificate(server, tmp_path):
    pem = tmp_path / "self.pem"
    make = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=toy",
        "-days",
        "1",
    ]
    subprocess.run(
        [*make, "-keyout", pem.with_suffix(".key"), "-out", pem], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, pem.with_suffix(".key"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.handle_request, daemon=True).start()
        with pytest.raises(OutOfReach, match="certificate"):
            locate(f"https://127.0.0.1:{secure.server_port}/toy.zip", Downloader())


def test_other_content_is_refused_unless_its_archive_is_known(server):
    server.body = zipped(b"other")
    with pytest.raises(OutOfReach, match="wrong checksum"):
        locate(server.url)
    known = hashlib.sha256(server.body).hexdigest()
    assert locate(server.url, archive=known).read_bytes() == b"other"
    server.script = [404]
    assert locate(server.url, archive=known).read_bytes() == b"other"


def test_a_gz_is_hashed_by_its_contents(server):
    server.body = gzip.compress(CONTENT, 1)
    assert locate(server.url, name="toy.gz", member=None).read_bytes() == server.body


def test_offline_uses_a_sound_mirror_and_never_the_publisher(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CWCF_OFFLINE", "1")
    monkeypatch.setenv("CWCF_DATA_MIRROR", str(tmp_path))
    (mirrored := tmp_path / "toy" / "toy.data").parent.mkdir()
    mirrored.write_bytes(b"damaged")
    with pytest.raises(OutOfReach, match="wrong checksum; CWCF_OFFLINE"):
        locate(server.url)
    mirrored.write_bytes(CONTENT)
    assert locate(server.url) == mirrored
    assert server.requests == 0
