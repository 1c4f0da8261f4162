"""A disk that fails or fills: 503, nothing acknowledged is lost, and recovery needs no help."""

from itertools import count

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.clock import sleep_past, to_ms
from tests.scenario.harness.disks import FaultyDisk, SmallDisk
from tests.scenario.harness.events import (
    ALARMS, alarm, await_alerts, await_notifications, channel, post_events)
from tests.scenario.harness.receiver import Receiver
from tests.scenario.harness.server import Server, read_reply
from tests.scenario.harness.tasks import Queue, ids, outcomes

each_fault = pytest.mark.parametrize("fault", ["sync-fails", "write-fails"])


@each_fault
def test_a_failed_commit_is_503_and_safe_to_repeat(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk, fault: str) -> None:
    server.start()
    jobs.post([{"id": "running"}, {"id": "pending"}]).expect(200)
    lease = jobs.take()
    with faulty_disk.cue(fault):
        jobs.post({"id": "doubtful"}).expect_problem(503)
        server.await_readiness(503)
        jobs.report("complete", lease).expect_problem(503)
        jobs.post({"id": "doubtful"}).expect_problem(503)
        server.request("GET", "/healthz").expect(200)

    server.await_readiness(200)
    assert jobs.post({"id": "doubtful"}).status in (200, 201)
    jobs.complete(lease)
    assert jobs.counts() == {"SUCCESS": 1, "PENDING": 2}
    server.crash_and_restart()
    assert ids(jobs.lease()) == ["pending", "doubtful"]


@each_fault
def test_a_crash_during_the_outage_loses_nothing(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk, fault: str) -> None:
    server.start()
    jobs.create("acknowledged")
    with faulty_disk.cue(fault):
        jobs.post({"id": "doubtful"}).expect_problem(503)
        server.kill()

    server.start()
    assert jobs.post({"id": "doubtful"}).status in (200, 201)
    assert ids(jobs.lease()) == ["acknowledged", "doubtful"]


@each_fault
def test_events_repeated_after_a_failed_commit_count_once(
        server: Server, faulty_disk: FaultyDisk, fault: str) -> None:
    server.start(rules=ALARMS)
    with faulty_disk.cue(fault):
        post_events(server, [alarm("smoke")] * 3, key="k").expect_problem(503)
        server.await_readiness(503)

    server.await_readiness(200)
    assert post_events(server, [alarm("smoke")] * 3, key="k").expect(202) == {"accepted": 3}
    await_alerts(server, 3)


def test_a_lease_that_was_not_committed_is_not_handed_out(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk) -> None:
    server.start()
    poll = jobs.begin_long_poll()
    with faulty_disk.cue("sync-fails"):
        jobs.post({}).expect_problem(503)
        read_reply(poll).expect_problem(503)


@pytest.mark.parametrize("outlasts_lease", [False, True], ids=["short", "outlasts-the-lease"])
def test_a_handlers_success_during_an_outage_is_not_run_again(
        server: Server, jobs: Queue, receiver: Receiver, faulty_disk: FaultyDisk,
        outlasts_lease: bool) -> None:
    server.start(queues={"jobs": receiver.as_handler(timeout="2s" if outlasts_lease else "1h")})
    receiver.gate.clear()
    jobs.create("a")
    (call,) = receiver.await_calls(1)
    with faulty_disk.cue("write-fails"):
        receiver.gate.set()
        server.await_readiness(503)
        if outlasts_lease:
            sleep_past(to_ms(call.json["lease_ends_at"]))

    server.await_readiness(200)
    assert outcomes(jobs.await_status("a", "SUCCESS")) == ["SUCCESS"]
    assert len(receiver.calls) == 1


def test_sigterm_during_an_outage_is_still_a_clean_stop(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk) -> None:
    server.start()
    jobs.create("a")
    with faulty_disk.cue("write-fails"):
        jobs.post({}).expect_problem(503)
        server.stop()
    server.start()
    assert ids(jobs.lease()) == ["a"]


def test_the_disk_reserve_is_kept_for_what_must_go_through(
        server: Server, jobs: Queue, receiver: Receiver, small_disk: SmallDisk) -> None:
    server.start(limits={"disk_reserve": "8MiB"}, rules=ALARMS,
                 channels={"oncall": channel(receiver)})
    jobs.post([{"id": name} for name in "abc"]).expect(200)
    lease = jobs.take()
    small_disk.fill(leave_bytes=4 * 1024 * 1024)
    server.await_metric("detent_disk_low", 1)

    jobs.post({}).expect_problem(503, "DISK_FULL")
    post_events(server, alarm("smoke")).expect_problem(503, "DISK_FULL")
    jobs.complete(lease)
    jobs.cancel("b").expect(200)
    jobs.complete(jobs.take())
    post_events(server, alarm("fire")).expect(202)
    assert await_notifications(receiver, 1)[0]["alerts"][0]["rule"] == "fire"

    small_disk.free()
    wait_for("new work to be taken", lambda: jobs.post({}).status == 201)
    assert jobs.counts() == {"SUCCESS": 2, "CANCELLED": 1, "PENDING": 1}


def test_a_disk_that_really_fills_loses_nothing(
        server: Server, jobs: Queue, small_disk: SmallDisk) -> None:
    server.start(limits={"disk_reserve": "0B"})
    small_disk.fill(leave_bytes=1024 * 1024)
    payload = "x" * 20_000
    for number in count():
        reply = jobs.post({"id": str(number), "payload": payload})
        if reply.status != 201:
            break
    reply.expect_problem(503, "STORE_UNAVAILABLE")
    assert number > 0

    small_disk.free()
    wait_for("the repeat to be taken",
             lambda: jobs.post({"id": str(number), "payload": payload}).status in (200, 201))
    server.crash_and_restart()
    assert [(task["id"], task["payload"]) for task in jobs.lease()] == [
        (str(each), payload) for each in range(number + 1)]
