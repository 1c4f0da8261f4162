"""Bad input gets a problem document that names the fault, and changes nothing."""

import socket
from http.client import HTTPResponse

import pytest

from scripts.detent import PATIENCE_S
from tests.scenario.harness.server import Json, Reply, Server
from tests.scenario.harness.tasks import Queue

TOO_MANY_BYTES = 17 * 1024 * 1024

BAD_TASK_FIELDS: list[tuple[str, object]] = [
    ("dealy", "5s"), ("url", "http://127.0.0.1/"), ("ID", "a"),
    ("id", 7), ("id", ""), ("id", "x" * 5000), ("id", "a\0b"), ("id", "\ud800"),
    ("delay", 5), ("delay", "5"), ("delay", "-1s"), ("delay", "soon"), ("delay", "9" * 30 + "d"),
    ("run_at", "2030-01-01T00:00:00"), ("run_at", "2030-02-30T00:00:00Z"), ("run_at", -1),
    ("run_at", 10**19), ("run_at", True),
    ("priority", "1"), ("priority", 1.5), ("priority", 2**63),
    ("key", ["k"]), ("max_retries", -1),
]


def exchange(server: Server, request: bytes) -> Reply:
    """Sends bytes that no HTTP library would."""
    with socket.create_connection(server.address, PATIENCE_S) as connection:
        connection.sendall(request)
        response = HTTPResponse(connection)
        response.begin()
        return Reply(response.status, response.headers, response.read())


def head(queue: Queue, *headers: str) -> bytes:
    lines = [f"POST {queue.path}/tasks HTTP/1.1", "Host: detent",
             f"Authorization: Bearer {queue.server.token}", *headers, "", ""]
    return "\r\n".join(lines).encode()


def chunked(*chunks: bytes) -> bytes:
    return b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in (*chunks, b""))


@pytest.mark.parametrize("name, value", BAD_TASK_FIELDS, ids=lambda value: ascii(value)[:24])
def test_a_bad_field_is_named_and_refuses_its_whole_array(
        queue: Queue, name: str, value: object) -> None:
    assert f"'{name}'" in queue.post({name: value}).expect_problem(400)
    assert f"'[1].{name}'" in queue.post([{}, {name: value}, {}]).expect_problem(400)
    assert queue.counts() == {}


@pytest.mark.parametrize("fields, cause", [
    ({"delay": "1.5s"}, "whole numbers"), ({"run_at": "1969-12-31T00:00:00Z"}, "from 1970"),
])
def test_a_refusal_names_the_rule_that_was_broken(queue: Queue, fields: object, cause: str) -> None:
    assert cause in queue.post(fields).expect_problem(400)


def test_run_at_and_delay_exclude_each_other(queue: Queue) -> None:
    detail = queue.post({"run_at": 1000, "delay": "1s"}).expect_problem(400)
    assert "run_at" in detail and "delay" in detail


@pytest.mark.parametrize("body", [
    b"{", b"{} {}", b"7", b"[7]", b"[[]]", b"id=a", b'{"payload": NaN}', b'{"payload": "\xff"}',
    b'{"id": "a", "id": "b"}', b'{"payload": 1}\0', b'{"payload": ' + b"[" * 100_000,
], ids=lambda body: repr(body[:24]))
def test_a_body_that_is_no_task_is_refused(queue: Queue, body: bytes) -> None:
    queue.post(body).expect_problem(400)
    assert queue.counts() == {}


@pytest.mark.parametrize("action, fields, name", [
    ("complete", {"token": "1"}, "token"), ("complete", {"token": None}, "token"),
    ("complete", {"error": "x"}, "error"), ("fail", {"retry": "no"}, "retry"),
    ("fail", {"error": 500}, "error"), ("extend", {}, "ttl"), ("extend", {"ttl": "0s"}, "ttl"),
])
def test_a_bad_report_leaves_the_task_running(
        queue: Queue, action: str, fields: Json, name: str) -> None:
    queue.create("a")
    lease = queue.take()
    task = queue.get("a")
    assert f"'{name}'" in queue.report(action, lease, **fields).expect_problem(400)
    assert queue.get("a") == task


@pytest.mark.parametrize("name, value", [("max", -1), ("wait", 5), ("ttl", "0s"), ("limit", 1)])
def test_a_bad_lease_request_completes_and_takes_nothing(
        queue: Queue, name: str, value: object) -> None:
    queue.post([{"id": "a"}, {"id": "b"}]).expect(200)
    done = [{"id": "a", "token": queue.take()["token"]}]
    assert f"'{name}'" in queue.ask(complete=done, **{name: value}).expect_problem(400)
    assert "'complete[1].token'" in queue.ask(complete=[*done, {"id": "b"}]).expect_problem(400)
    assert queue.counts() == {"RUNNING": 1, "PENDING": 1}


@pytest.mark.parametrize("path, name", [
    ("/v1/queues/two%20words", "queue"), ("/v1/queues/" + "q" * 129, "queue"),
    ("/v1/queues/q/tasks/a%00", "id"), ("/v1/queues/q/tasks/%ff", "id"),
    ("/v1/queues/q?verbose=1", "verbose"), ("/v1/alerts?limit=0", "limit"),
    ("/v1/alerts?limit=many", "limit"), ("/v1/alerts?before=yesterday", "before"),
], ids=lambda value: str(value)[:30])
def test_a_bad_path_or_parameter_is_named(shared_server: Server, path: str, name: str) -> None:
    assert f"'{name}'" in shared_server.request("GET", path).expect_problem(400)


def test_unknown_paths_and_methods_get_problem_documents(queue: Queue) -> None:
    queue.server.request("GET", "/v1/nothing").expect_problem(404)
    reply = queue.server.request("PUT", f"{queue.path}/tasks", {})
    reply.expect_problem(405)
    assert reply.headers["Allow"] == "GET, HEAD, POST"


def test_an_oversized_payload_is_413(queue: Queue) -> None:
    assert "'payload'" in queue.post({"payload": "x" * 4_000_000}).expect_problem(413)
    assert queue.counts() == {}


def test_an_oversized_body_is_413_to_a_client_that_sends_it_all(queue: Queue) -> None:
    queue.post(b" " * TOO_MANY_BYTES + b"{}").expect_problem(413)
    assert queue.counts() == {}


def test_an_oversized_chunked_body_is_413(queue: Queue) -> None:
    body = chunked(*[b" " * 65536] * (TOO_MANY_BYTES // 65536), b"{}")
    exchange(queue.server, head(queue, "Transfer-Encoding: chunked") + body).expect_problem(413)
    assert queue.counts() == {}


@pytest.mark.parametrize("headers", [[], ["Expect: 100-continue"]], ids=["plain", "expect"])
def test_an_oversized_length_is_413_before_the_body(queue: Queue, headers: list[str]) -> None:
    request = head(queue, f"Content-Length: {TOO_MANY_BYTES}", *headers)
    exchange(queue.server, request).expect_problem(413)


def test_chunks_and_expect_are_fine_within_the_limit(queue: Queue) -> None:
    request = head(queue, "Transfer-Encoding: chunked", "Expect: 100-continue")
    assert exchange(queue.server, request + chunked(b'{"id"', b': "a"}')).expect(201)["id"] == "a"


@pytest.mark.parametrize("request_bytes", [
    b"hello\r\n\r\n", b"\x16\x03\x01\x02\x00\x01\r\n\r\n", b"GET /healthz HTTP/9.9\r\n\r\n",
    b"BREW /healthz HTTP/1.1\r\n\r\n", b"GET /healthz HTTP/1.1\r\nno colon\r\n\r\n",
    b"GET /healthz HTTP/1.1\r\nCookie: " + b"x" * 200_000 + b"\r\n\r\n",
    b"POST /v1/events HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
], ids=lambda request: repr(request[:32]))
def test_malformed_http_gets_a_problem_document(
        shared_server: Server, request_bytes: bytes) -> None:
    reply = exchange(shared_server, request_bytes)
    assert reply.status // 100 == 4
    reply.expect_problem(reply.status)


def test_a_request_that_is_cut_short_changes_nothing(queue: Queue) -> None:
    with socket.create_connection(queue.server.address, PATIENCE_S) as connection:
        connection.sendall(head(queue, "Content-Length: 100") + b"{}")
        connection.shutdown(socket.SHUT_WR)
        assert not connection.recv(100).startswith(b"HTTP/1.1 2")
    assert queue.counts() == {}
