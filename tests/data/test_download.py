import gzip
import hashlib
import io
import math
import socket
import ssl
import subprocess
import threading
import time
import zipfile
from http.server import ThreadingHTTPServer
from unittest.mock import Mock

import pytest

from cwcf.data.download import Downloader, OutOfReach, is_at_hand
from cwcf.data.source import File, Source
from cwcf.data.transfer import Patience
from publisher import Publisher, publishing

CONTENT = b"1,2,3\n" * 100
HASTY = Patience((0.3, 0.3), backoff=0)
HASH = hashlib.sha256(CONTENT).hexdigest()


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("inner/toy.data", content)
    return buffer.getvalue()


@pytest.fixture
def server(tmp_path, monkeypatch):
    # Every source in this file points at 127.0.0.1.
    monkeypatch.delenv("CWCF_OFFLINE")
    monkeypatch.delenv("CWCF_DATA_MIRROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CWCF_CACHE", str(tmp_path / "cache"))
    with publishing(zipped(CONTENT)) as server:
        yield server


def toy(url, name="toy.data", member="inner/toy.data", archive=None):
    return Source("Toy", "", (1, 1, 1), "toy", (File(name, url, HASH, member, archive),))


def locate(url, patience=HASTY, **file):
    return Downloader(patience).locate("toy", toy(url, **file))[0]


def kept(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]


def test_a_download_is_made_once(server, tmp_path):
    assert not is_at_hand("toy", toy(server.url))
    assert locate(server.url).read_bytes() == locate(server.url).read_bytes() == CONTENT
    assert is_at_hand("toy", toy(server.url))
    assert len(server.starts) == 1 and kept(tmp_path) == ["toy.data"]


@pytest.mark.parametrize("fault", [502, 429, "hang", "half", "stall"])
def test_a_passing_fault_is_retried(server, fault):
    server.script = [fault, fault]
    assert locate(server.url).read_bytes() == CONTENT
    assert len(server.starts) == 3


@pytest.mark.parametrize(("asked", "waited"), [(7, 7), (86_400, 120)])
def test_retry_after_is_heeded_within_reason(server, monkeypatch, asked, waited):
    monkeypatch.setattr("urllib3.util.retry.time", clock := Mock(wraps=time, sleep=Mock()))
    server.script = [(429, asked)]
    assert locate(server.url).read_bytes() == CONTENT
    clock.sleep.assert_called_once_with(waited)


def test_a_broken_transfer_goes_on_for_as_long_as_it_gets_further(server):
    server.script, size = ["half"] * 5, len(server.body)
    assert locate(server.url).read_bytes() == CONTENT
    assert server.starts == [size - math.ceil(size / 2**broken) for broken in range(6)]


def test_a_later_run_goes_on_from_what_arrived(server):
    server.script = ["half", 404]
    with pytest.raises(OutOfReach, match="404"):
        locate(server.url)
    assert locate(server.url).read_bytes() == CONTENT
    assert server.starts[-1] == len(server.body) // 2


@pytest.mark.parametrize("other", [b"x" * 40, b"x" * 4000])
def test_the_start_of_another_file_is_dropped(server, other):
    right, server.body, server.script = server.body, other, ["half", 404]
    with pytest.raises(OutOfReach):
        locate(server.url)
    server.body = right
    assert locate(server.url).read_bytes() == CONTENT


def test_a_server_without_ranges_sends_all_again(server):
    server.serves_ranges, server.script = False, ["half"]
    assert locate(server.url).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("script", "cause", "requests"),
    [
        ([502] * 9, "answered 502", 3),
        ([404], "answered 404", 1),
        (["half"] * 9, "incomplete", 4),
        (["hang"] * 9, "in time", 3),
    ],
)
def test_lasting_faults_give_their_cause_and_no_file(server, tmp_path, script, cause, requests):
    server.script, server.serves_ranges = list(script), False
    with pytest.raises(OutOfReach, match=f"{cause}.*CWCF_DATA_MIRROR"):
        locate(server.url)
    assert len(server.starts) == requests
    assert all(name.endswith(".partial") for name in kept(tmp_path))


def test_one_files_timeouts_do_not_give_up_on_its_host(server):
    server.script, downloader = ["hang"] * 3, Downloader(HASTY)
    with pytest.raises(OutOfReach, match="in time"):
        downloader.locate("toy", toy(server.url))
    assert downloader.locate("toy", toy(server.url))[0].read_bytes() == CONTENT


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
            locate(f"https://127.0.0.1:{secure.server_port}/toy.zip", Patience())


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
    assert not server.starts


@pytest.mark.parametrize("name", ["the+toy.zip", "the toy.zip"])
def test_the_publishers_zip_serves_in_a_mirror(server, tmp_path, monkeypatch, name):
    monkeypatch.setenv("CWCF_OFFLINE", "1")
    monkeypatch.setenv("CWCF_DATA_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(OutOfReach, match="CWCF_OFFLINE"):
        is_at_hand("toy", toy(server.url))
    (archive := tmp_path / "mirror" / "toy" / name).parent.mkdir(parents=True)
    for wrong in (b"no zip", zipped(b"other")):
        archive.write_bytes(wrong)
        with pytest.raises(OutOfReach, match="zip has the wrong checksum; CWCF_OFFLINE"):
            locate(server.url)
    archive.write_bytes(server.body)
    assert not is_at_hand("toy", toy(server.url))  # it has yet to be unpacked
    assert locate(server.url).read_bytes() == CONTENT
    assert kept(tmp_path / "mirror") == [name] and not server.starts
