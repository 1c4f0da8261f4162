"""Queues whose tasks are posted to an HTTP handler."""

import base64
import hmac
import time

import pytest

from tests.scenario.harness.clock import QUIET_S, now_ms, to_ms
from tests.scenario.harness.receiver import HANG_UP, Answer, Receiver
from tests.scenario.harness.server import Server, reserve_port
from tests.scenario.harness.tasks import Queue, outcomes

AT_ONCE = {"backoff": "1ms"}


def test_a_handler_gets_the_task_when_it_is_due(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler()})
    payload = b'{"z": 12345678901234567890.10, "a": 1}'
    task = jobs.post(b'{"id": "a", "delay": "300ms", "payload": %s}' % payload).expect(201)

    (call,) = receiver.await_calls(1)
    assert call.received_ms >= to_ms(task["run_at"])
    assert call.headers["Content-Type"] == "application/json"
    assert payload in call.body
    token = jobs.await_status("a", "SUCCESS")["history"][0]["token"]
    expected = {"id": "a", "queue": "jobs", "run_at": task["run_at"], "attempt": 1, "token": token}
    assert expected.items() <= call.json.items()


def test_every_attempt_is_signed_and_has_the_tasks_own_webhook_id(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    key = bytes(range(32))
    http = {"url": receiver.url, "secret": "whsec_" + base64.b64encode(key).decode()}
    server.start(queues={name: {"http": http, "retry": AT_ONCE} for name in ("jobs", "other")})
    receiver.script = [Answer(500)]
    before_s = now_ms() // 1000
    jobs.create("a")
    receiver.await_calls(2)
    Queue(server, "other").create("a")

    calls = receiver.await_calls(3)
    first, retried, namesake = (call.headers["webhook-id"] for call in calls)
    assert first == retried != namesake
    for call in calls:
        timestamp = call.headers["webhook-timestamp"]
        assert before_s <= int(timestamp) <= call.received_ms // 1000
        signed = f"{call.headers['webhook-id']}.{timestamp}.".encode() + call.body
        signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        assert call.headers["webhook-signature"] == f"v1,{signature}"


@pytest.mark.parametrize("statuses, ending, attempts", [
    ([200, 201, 202, 204, 299], "SUCCESS", 1),
    ([400, 410, 422], "RETRY_NOT_NEEDED", 1),
    ([301, 307, 401, 403, 404, 408, 409, 429, 500, 503, HANG_UP], "FAILED", 4),
], ids=["success", "refusal", "failure"])
def test_the_status_decides_what_becomes_of_the_task(
        server: Server, jobs: Queue, receiver: Receiver, statuses: list[int], ending: str,
        attempts: int) -> None:
    server.start(queues={"jobs": receiver.as_handler(retry=AT_ONCE)})
    receiver.respond = lambda call: Answer(call.json["payload"], {"Location": "/elsewhere"})
    jobs.post([{"id": str(status), "payload": status} for status in statuses]).expect(200)

    for status in statuses:
        assert jobs.await_status(str(status), ending)["attempt"] == attempts
    assert [call.path for call in receiver.calls] == ["/"] * len(statuses) * attempts


def test_the_history_quotes_a_failing_handler_whatever_it_says(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler()})
    receiver.script = [Answer(500, body=b"out of ink \0\xff" + b"x" * 1_000_000)]
    jobs.create("a", max_retries=0)
    error = jobs.await_status("a", "FAILED")["history"][0]["error"]
    assert "500" in error and "out of ink" in error


def test_retry_after_is_obeyed(server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler(retry={"max_backoff": "1ms"})})
    receiver.script = [Answer(429, {"Retry-After": "1"})]
    jobs.create("a")
    first, second = receiver.await_calls(2)
    assert second.received_ms >= first.received_ms + 1000


def test_a_silent_handler_is_timed_out_never_early_and_retried(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    """Calls overlap, so that the server is often awake just before one's time is up."""
    server.start(queues={"jobs": receiver.as_handler(timeout="51ms", concurrency=20,
                                                     retry={"max": 9, "max_backoff": "5ms"})})
    receiver.gate.clear()
    jobs.post([{"id": str(number), "delay": f"{3 * number}ms"} for number in range(20)]).expect(200)

    for number in range(20):
        task = jobs.await_status(str(number), "FAILED")
        assert outcomes(task) == ["TIMEOUT"] * 10
        for attempt in task["history"]:
            assert to_ms(attempt["ended_at"]) - to_ms(attempt["started_at"]) >= 51


def test_a_refused_connection_is_retried(server: Server, jobs: Queue) -> None:
    with reserve_port() as closed:
        url = "http://%s:%d/" % closed.getsockname()
        server.start(queues={"jobs": {"http": {"url": url}, "retry": AT_ONCE}})
        jobs.create("a", max_retries=1)
        task = jobs.await_status("a", "FAILED")
    assert outcomes(task) == ["ERROR", "ERROR"]
    assert "connect" in task["error"].lower()


@pytest.mark.parametrize("settings, limit", [({}, 1), ({"concurrency": 3}, 3)])
def test_a_handler_runs_one_task_at_a_time_unless_told_otherwise(
        server: Server, jobs: Queue, receiver: Receiver, settings: dict[str, int],
        limit: int) -> None:
    server.start(queues={"jobs": receiver.as_handler(**settings)})
    receiver.gate.clear()
    jobs.post([{}] * 5).expect(200)
    receiver.await_calls(limit)
    assert jobs.counts() == {"RUNNING": limit, "PENDING": 5 - limit}

    receiver.gate.set()
    jobs.await_counts(SUCCESS=5)
    assert len(receiver.calls) == 5


def test_a_cancelled_call_holds_its_slot_and_is_not_retried(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler(retry=AT_ONCE)})
    receiver.script = [Answer(500)]
    receiver.gate.clear()
    jobs.post([{"id": "a"}, {"id": "b"}]).expect(200)
    receiver.await_calls(1)
    jobs.cancel("a").expect(200)
    time.sleep(QUIET_S)
    assert jobs.counts() == {"CANCELLED": 1, "PENDING": 1}

    receiver.gate.set()
    jobs.await_counts(CANCELLED=1, SUCCESS=1)
    assert [call.json["id"] for call in receiver.calls] == ["a", "b"]


def test_a_call_cut_off_by_a_crash_is_repeated_after_its_lease(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler(timeout="2s")})
    receiver.gate.clear()
    jobs.create("a", max_retries=0)
    receiver.await_calls(1)
    server.crash_and_restart()
    receiver.gate.set()

    assert outcomes(jobs.await_status("a", "SUCCESS")) == ["INTERRUPTED", "SUCCESS"]
    first, second = receiver.calls
    assert second.received_ms >= to_ms(first.json["lease_ends_at"])
    assert second.headers["webhook-id"] == first.headers["webhook-id"]


def test_workers_cannot_take_a_handlers_tasks(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler()})
    jobs.ask().expect_problem(409)
