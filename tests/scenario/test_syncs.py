"""Nothing leaves the server before the sync that makes it true.

A kill cannot show this, since what a dead process wrote still reaches the disk. So these tests hold
the server inside a sync, and see that nothing arrives until they let it go.
"""

import select
import time
from collections.abc import Callable
from http.client import HTTPConnection

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.clock import QUIET_S
from tests.scenario.harness.disks import FaultyDisk
from tests.scenario.harness.events import ALARMS, alarm, channel, post_events
from tests.scenario.harness.receiver import Answer, Receiver
from tests.scenario.harness.server import Json, Server, read_reply
from tests.scenario.harness.tasks import Queue, ids


def is_answered(*connections: HTTPConnection) -> bool:
    return bool(select.select([connection.sock for connection in connections], [], [], 0)[0])


def assert_held_back(server: Server, disk: FaultyDisk, has_left: Callable[[], bool]) -> None:
    wait_for("a sync", lambda: disk.is_holding_a_sync() or has_left())
    server.request("GET", "/healthz").expect(200)  # the network loop turns, so it could have sent
    time.sleep(QUIET_S)
    assert not has_left()
    assert disk.is_holding_a_sync()


@pytest.mark.parametrize("method, path, body, status", [
    ("POST", "/v1/queues/jobs/tasks", {}, 201),
    ("POST", "/v1/queues/jobs/tasks", [{}, {}], 200),
    ("POST", "/v1/queues/jobs/lease", {}, 200),
    ("POST", "/v1/queues/jobs/tasks/running/complete", {"token": ...}, 200),
    ("POST", "/v1/queues/jobs/tasks/running/fail", {"token": ...}, 200),
    ("POST", "/v1/queues/jobs/tasks/running/extend", {"token": ..., "ttl": "2h"}, 200),
    ("POST", "/v1/queues/jobs/tasks/failed/retry", None, 200),
    ("DELETE", "/v1/queues/jobs/tasks/pending", None, 200),
    ("POST", "/v1/events", {"message": "hello"}, 202),
], ids=["create", "array", "lease", "complete", "fail", "extend", "retry", "cancel", "events"])
def test_no_answer_leaves_before_its_sync(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk, method: str, path: str,
        body: Json | list[Json] | None, status: int) -> None:
    server.start()
    jobs.post([{"id": "failed"}, {"id": "running"}, {"id": "pending"}]).expect(200)
    failed, running = jobs.lease(max=2)
    jobs.fail(failed, retry=False)
    if isinstance(body, dict) and "token" in body:
        body = {**body, "token": running["token"]}

    with faulty_disk.cue("hold"):
        connection = server.send(method, path, body)
        assert_held_back(server, faulty_disk, lambda: is_answered(connection))
    read_reply(connection).expect(status)


def test_neither_a_long_poll_nor_a_repeat_learns_of_a_task_before_its_sync(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk) -> None:
    server.start()
    poll = jobs.begin_long_poll()
    with faulty_disk.cue("hold"):
        twins = [server.send("POST", f"{jobs.path}/tasks", {"id": "a"}) for _ in range(2)]
        assert_held_back(server, faulty_disk, lambda: is_answered(poll, *twins))

    assert ids(read_reply(poll).expect(200)["tasks"]) == ["a"]
    assert sorted(read_reply(twin).status for twin in twins) == [200, 201]


def test_no_handler_is_called_before_its_lease_is_synced(
        server: Server, jobs: Queue, receiver: Receiver, faulty_disk: FaultyDisk) -> None:
    server.start(queues={"jobs": receiver.as_handler()})
    receiver.gate.clear()
    jobs.post([{"id": "first"}, {"id": "second"}]).expect(200)
    receiver.await_calls(1)

    with faulty_disk.cue("hold"):
        receiver.gate.set()
        assert_held_back(server, faulty_disk, lambda: len(receiver.calls) > 1)
    assert receiver.await_calls(2)[1].json["id"] == "second"


def test_no_notification_leaves_before_its_lease_is_synced(
        server: Server, receiver: Receiver, faulty_disk: FaultyDisk) -> None:
    """It takes a retry, whose lease has a sync to itself; a first call follows several."""
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, every="1h")})
    receiver.script = [Answer(503, {"Retry-After": "2"})]
    post_events(server, alarm("smoke")).expect(202)
    wait_for("the failure to be recorded", lambda: server.count_rows("attempts"))

    with faulty_disk.cue("hold"):
        assert_held_back(server, faulty_disk, lambda: len(receiver.calls) > 1)
    receiver.await_calls(2)


def test_requests_that_wait_together_share_a_commit(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk) -> None:
    server.start()
    commits = server.metric("detent_commits_total")
    with faulty_disk.cue("hold"):
        connections = [server.send("POST", f"{jobs.path}/tasks", {}) for _ in range(50)]
        assert_held_back(server, faulty_disk, lambda: is_answered(*connections))

    for connection in connections:
        read_reply(connection).expect(201)
    assert server.metric("detent_commits_total") - commits <= 5
