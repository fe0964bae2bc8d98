"""A slow or restarted service, a changed token and a proxy lose nothing of a case."""

import http.client
import io
import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from playwright.sync_api import expect

import ward
from browsing import click, field, give, save, shows
from cwcf.cli import main
from service import serving
from ward import FEVER, PAIN, SMOKER, WELL

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("handing over")]
PREFIX, ASK_FOR_TOKEN = "/apps/ward", "This service needs its token"


class Proxy(BaseHTTPRequestHandler):
    """Passes on what is under PREFIX, while its server's `open` is set."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith(PREFIX):
            return self.send_error(404)
        self.server.open.wait(60)
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        behind = http.client.HTTPConnection("127.0.0.1", self.server.behind, timeout=60)
        try:
            behind.request(self.command, self.path.removeprefix(PREFIX) or "/", body, headers)
            response = behind.getresponse()
            content = response.read()
        except OSError:
            return self.send_error(502)
        finally:
            behind.close()
        self.send_response(response.status)
        self.send_header("Content-Type", response.getheader("Content-Type"))
        self.end_headers()
        return self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def proxy_with_tls(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.socket = tls.wrap_socket(proxy.socket, True, do_handshake_on_connect=False)
        proxy.open, proxy.handle_error = threading.Event(), lambda *_: None
        proxy.open.set()
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield proxy
        finally:
            proxy.open.set()
            proxy.shutdown()


def unlock(page, token):
    field(page, ASK_FOR_TOKEN).fill(token)
    page.keyboard.press("Enter")


def test_a_case_outlasts_the_service_behind_a_proxy(page, tmp_path):
    ward.by_hand().save(path := tmp_path / "ward.cwcf")
    ward.in_own_words().save(other := tmp_path / "other.cwcf")
    token = tmp_path / "token"
    with proxy_with_tls(tmp_path) as proxy:
        token.write_text("the-first-long-token")
        with serving(path, "--token-file", token) as service:
            proxy.behind = service.port
            for ending in ("/", ""):
                page.goto(f"https://127.0.0.1:{proxy.server_port}{PREFIX}{ending}")
                unlock(page, "the-first-long-token")
                shows(page, f"Get {FEVER}", 0)
            expect(page.locator("#about")).to_contain_text("ward. Decides")
            proxy.open.clear()  # the service is slow
            give(page, {FEVER: "37"})
            shows(page, "Waiting for the service", "…")
            click(page, f"Correct {FEVER}")
            give(page, {FEVER: "39"})
            assert json.loads(save(page, tmp_path).read_text())["bought"] == {FEVER: 39}
            proxy.open.set()
            shows(page, f"Get {PAIN}", 0.1)  # and not the answer to the earlier call
        give(page, {PAIN: "none"})
        expect(page.locator("#problem")).to_contain_text("Your entries are still here")
        with serving(other) as service:
            proxy.behind = service.port
            click(page, "Try again")
            expect(page.locator("#problem")).to_contain_text("runs another model")
        token.write_text("the-second-long-token")
        with serving(path, "--token-file", token, "--no-hints") as service:
            proxy.behind = service.port
            click(page, "Try again")
            unlock(page, "the-second-long-token")
            shows(page, f"Get {SMOKER}", 0.3)
            step = service.call("/api/next", {}, Authorization="Bearer the-second-long-token")[1]
            assert (step["reason"], step["proba"]) == ("", {})
            give(page, {SMOKER: "0"})
            shows(page, f"Answer: {WELL}", 1.3)
            expect(page.locator("#why")).to_be_hidden()
    assert not page.questions


def test_an_audit_draws_the_same_cases_on_the_page_and_in_next(page, tmp_path, capsys):
    ward.by_hand().save(path := tmp_path / "ward.cwcf")
    names = [f"bed {number}" for number in range(20)]
    (tmp_path / "open.csv").write_text(f"bed,{FEVER}\n" + "".join(f"{n},37\n" for n in names))
    command = ["next", str(path), str(tmp_path / "open.csv"), "--audit", "0.5"]
    assert main(command) == 2 and "--id" in capsys.readouterr().err
    assert main([*command, "--id", "bed"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="bed")
    assert set(table["audited"]) == {0, 1} and (table["label"].isna() == table["audited"]).all()
    with serving(path, "--audit", "0.5") as service:
        assert service.call("/api/next", {})[1]["field"] == "name"
        for name, row in table.fillna({"next": ""}).iterrows():
            step = service.call("/api/next", {"name": name, "bought": {FEVER: 37}})[1]
            assert (step["audited"], ";".join(step["next"])) == (row["audited"], row["next"])
        page.goto(service.address)
        for name, notices in [(table["audited"].idxmax(), 1), (table["audited"].idxmin(), 0)]:
            field(page, "Case").fill(name)
            page.keyboard.press("Tab")
            shows(page, "Get 4 tests together" if notices else f"Get {FEVER}", 0)
            expect(page.get_by_text("drawn for an audit")).to_have_count(notices)
