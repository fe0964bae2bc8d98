import json
import socket
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

import ward
from cwcf.cli import main
from cwcf.errors import InputError
from cwcf.serve import steps
from cwcf.serve.access import Access, read_token
from cwcf.serve.requests import read_request
from service import serving
from ward import FEVER, IRON, PAIN, SEEN, SUGAR

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),  # random rows look shifted
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    ward.by_hand().save(path := tmp_path_factory.mktemp("served") / "ward.cwcf")
    return path


@pytest.fixture(scope="module")
def service(path):
    with serving(path) as service:
        yield service


def test_the_answers_are_as_the_openapi_description_says(service):
    _, api = service.call("/openapi.json")

    def checked(route, body=None):
        status, content = service.call(route, body)
        [operation] = api["paths"][route].values()
        schema = operation["responses"][str(status)]["content"]["application/json"]["schema"]
        jsonschema.validate(content, schema | {"components": api["components"]})
        return content

    assert checked("/healthz") == {"status": "ok"}
    features = {each["name"]: each for each in checked("/api/model")["features"]}
    kinds = ["number", "category", "number", "number", "flag", "date", "number"]
    assert [each["kind"] for each in features.values()] == kinds
    assert features[PAIN]["categories"] == ward.PAINS and features[IRON]["price"] == 3
    assert features[FEVER]["range"] == list(ward.by_hand().ranges[FEVER])
    assert checked("/api/next", {})["next"] == checked("/api/next", b"")["next"] == [FEVER]
    step = checked("/api/next", {"known": {FEVER: 39}, "bought": {PAIN: "it's"}, "pending": [IRON]})
    assert (step["next"], step["pending"], step["label"]) == ([SUGAR], [IRON], None)
    assert (step["spent"], step["price"]) == (0.2, 4)
    assert checked("/api/next", {"bought": 1})["field"] == "bought"


def test_50_clients_at_once_get_the_librarys_answers(service):
    def walk(row):
        told = {"bought": {}}
        while (step := service.call("/api/next", told)[1])["label"] is None:
            told["bought"] |= {name: row[name] for name in step["next"]}
        return step["label"], step["spent"]

    rows = ward.random_rows(ward.by_hand(), 500)
    with ThreadPoolExecutor(50) as pool:
        labels, spent = zip(*pool.map(walk, rows), strict=True)
    expected = ward.by_hand().acquire(rows)
    assert list(labels) == expected.label.tolist() and spent == pytest.approx(expected.spent)


def test_remembered_steps_are_the_librarys_and_are_capped(monkeypatch):
    monkeypatch.setattr(steps, "MOST_REMEMBERED", 20)
    model = ward.fitted("protocol", "rules")
    remembering = steps.Steps(model)
    for row in ward.random_rows(model, 300):
        told = {name: row[name] for name in (FEVER, PAIN, ward.SMOKER)}
        step = remembering.after(read_request(json.dumps({"bought": told}).encode(), model))
        case = model.new_case(bought=told)
        assert (step["next"], step["reason"]) == (case.ask_all(), str(case.reason()))
    assert len(remembering.remembered) == 20


@pytest.mark.parametrize(
    ("body", "status", "field", "cure"),
    [
        (b"{", 400, "body", "Send an object such as"),
        (b"\xff", 400, "body", "UTF-8"),
        pytest.param(b"[" * 100_000, 400, "body", "Send an object", id="deep"),
        ([], 422, "body", "Send one such as"),
        ({"bougth": {}}, 422, "bougth", "'bought'"),
        ({"model": "0123456789ab"}, 409, "model", "its own model"),
        ({"name": 7}, 422, "name", "in quotes"),
        ({"rounds": ["smoker"]}, 422, "rounds", '[["name"]]'),
        ({"rounds": [["smoker"], ["smoker"]]}, 422, "rounds", "Give it once"),
        ({"rounds": [["smokr"]]}, 422, "rounds.smokr", "'smoker'"),
        ({"known": []}, 422, "known", '{"name": value}'),
        ({"pending": "smoker"}, 422, "pending", '["name"]'),
        ({"bought": {"smokr": 1}}, 422, "bought.smokr", "'smoker'"),
        ({"bought": {FEVER: "warm"}}, 422, f"bought.{FEVER}", "a number such as"),
        ({"bought": {FEVER: [1]}}, 422, f"bought.{FEVER}", "Give a number"),
        ({"bought": {FEVER: float("inf")}}, 422, f"bought.{FEVER}", "a number such as"),
        ({"bought": {FEVER: 10**400}}, 422, f"bought.{FEVER}", "a number such as"),
        ({"bought": {PAIN: "nome"}}, 422, f"bought.{PAIN}", "'none'"),
        ({"bought": {SEEN: "2024-13-45"}}, 422, f"bought.{SEEN}", "2024-03-31"),
        ({"bought": {IRON: 1}, "pending": [IRON]}, 422, f"pending.{IRON}", "Give it once"),
        (b'{"known": {"smoker": 0, "smoker": 1}}', 422, "smoker", "Give it once"),
    ],
)
def test_a_bad_request_names_the_field_and_the_cure(service, body, status, field, cure):
    found, content = service.call("/api/next", body)
    assert (found, content["field"]) == (status, field) and cure in content["error"]


def test_a_wrong_route_lists_the_right_ones(service):
    for route, status in [("/api/nxt", 404), ("/api/next", 405)]:
        found, content = service.call(route)
        assert found == status and "POST /api/next" in content["error"]


def test_a_large_body_is_refused_before_it_is_all_sent(service):
    chunk = b"%x\r\n%s\r\n" % (1_000_001, b" " * 1_000_001)
    for header, sent in [
        (("Content-Length", 1_000_001), None),
        (("Transfer-Encoding", "chunked"), chunk),
    ]:
        with service.connect() as connection:
            connection.putrequest("POST", "/api/next")
            connection.putheader(*header)
            connection.endheaders(sent)
            assert connection.getresponse().status == 413
    assert service.call("/api/next", b"{}".ljust(1_000_000))[0] == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.test", 400), ("127.0.0.1.other.test", 400)],
)
def test_the_host_header_is_checked(service, host, status):
    assert service.call("/api/model", Host=host)[0] == status


def test_a_token_guards_the_api_and_no_value_is_logged(path, tmp_path):
    (tmp_path / "token").write_text("sixteen-letters!\r\n", "utf-16")  # as PowerShell writes it
    right = {"Authorization": "Bearer sixteen-letters!"}
    with serving(path, "--token-file", tmp_path / "token") as service:
        assert service.call("/healthz")[0] == 200
        assert service.call("/api/model")[0] == service.call("/api/next", {})[0] == 401
        assert service.call("/api/model", Authorization="Bearer sixteen-letters?")[0] == 401
        _, step = service.call("/api/next?patient=4711", {"bought": {FEVER: 4711}}, **right)
        assert "4711" in step["warnings"][0]
        assert service.call("/api/next", {"bought": {PAIN: "4711"}}, **right)[0] == 422
    assert service.printed == f"Serving {path} at {service.address} (Ctrl+C stops it)\n"


def test_any_other_address_needs_a_long_token(tmp_path):
    for host in ("0.0.0.0", "::", "", "other.test"):
        with pytest.raises(InputError, match="needs --token-file"):
            Access(host)
    (tmp_path / "token").write_text("short")
    with pytest.raises(InputError, match="at least 16"):
        read_token(tmp_path / "token")


def test_a_port_in_use_is_named(path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", str(path), "--port", str(taken.getsockname()[1])]) == 2
    assert "Give another --port" in capsys.readouterr().err
