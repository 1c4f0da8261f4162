"""Pauses, rate limits, batches and dead handlers, and what a queue says of them."""

import time

from scripts.detent import wait_for
from tests.scenario.harness.clock import QUIET_S, to_ms
from tests.scenario.harness.receiver import Answer, Receiver
from tests.scenario.harness.server import Server, read_reply, reserve_port
from tests.scenario.harness.tasks import Queue, ids, outcomes


def test_a_pause_outlasts_a_crash_and_its_end_wakes_a_worker(server: Server, jobs: Queue) -> None:
    server.start()
    jobs.create("running")
    lease = jobs.take()
    assert jobs.pause()["paused"]
    jobs.create("held")
    server.crash_and_restart()

    jobs.complete(lease)
    assert jobs.lease() == []
    poll = jobs.begin_long_poll()
    assert not jobs.resume()["paused"]
    assert ids(read_reply(poll).expect(200)["tasks"]) == ["held"]


def test_a_waiting_task_says_why(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"concurrency": 1, "rate": {"max": 2, "per": "1h"}}})
    assert jobs.create("later", delay="1h")["waiting"] == "not_due"
    for task_id, key in ("first", "k"), ("twin", "k"), ("other", None):
        jobs.create(task_id, key=key)
    assert jobs.get("first")["waiting"] == "no_worker"

    lease = jobs.take()
    assert "waiting" not in jobs.get("first")
    assert jobs.get("twin")["waiting"] == "key_busy"
    assert jobs.get("other")["waiting"] == "queue_full"

    jobs.complete(lease)
    jobs.complete(jobs.take())
    assert jobs.get("other")["waiting"] == "rate_limit"
    jobs.pause()
    assert jobs.get("other")["waiting"] == "paused"


def test_a_rate_limit_spaces_the_calls(server: Server, jobs: Queue, receiver: Receiver) -> None:
    rate = {"max": 4, "per": "300ms"}
    server.start(queues={"jobs": receiver.as_handler(concurrency=50, rate=rate)})
    jobs.post([{"id": str(number)} for number in range(14)]).expect(200)
    jobs.await_counts(SUCCESS=14)

    starts = sorted(to_ms(jobs.get(str(n))["history"][0]["started_at"]) for n in range(14))
    assert all(later - earlier >= 300 for earlier, later in zip(starts, starts[4:]))


def test_a_batch_works_off_one_keys_backlog(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler(batch=3)})
    jobs.post([{"id": f"{key}{number}", "key": key, "payload": number}
               for key, count in (("a", 4), ("b", 1)) for number in range(count)]).expect(200)
    jobs.await_counts(SUCCESS=5)

    calls = [(call.json["key"], ids(call.json["tasks"])) for call in receiver.calls]
    assert calls == [("a", ["a0", "a1", "a2"]), ("a", ["a3"]), ("b", ["b0"])]
    assert [task["payload"] for task in receiver.calls[0].json["tasks"]] == [0, 1, 2]


def test_a_dead_handler_costs_no_retries_and_is_found_again(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    retry = {"max": 1, "backoff": "10ms", "max_backoff": "50ms"}
    server.start(queues={"jobs": receiver.as_handler(retry=retry)})
    receiver.respond = lambda call: Answer(503)
    jobs.post([{"id": str(number)} for number in range(6)]).expect(200)
    receiver.await_calls(30)
    assert jobs.show()["handler"] == "down"
    assert "FAILED" not in jobs.counts()
    wait_for("a cause", lambda: jobs.get("5").get("waiting") == "handler_down")

    receiver.respond = lambda call: Answer()
    jobs.await_counts(SUCCESS=6)
    assert jobs.show()["handler"] == "up"
    assert "DEFERRED" in outcomes(jobs.get("4"))


def test_a_dead_handler_costs_a_batch_no_retries(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    retry = {"max": 1, "backoff": "10ms", "max_backoff": "50ms"}
    server.start(queues={"jobs": receiver.as_handler(batch=10, retry=retry)})
    receiver.respond = lambda call: Answer(503)
    jobs.post([{"key": "k"}] * 30).expect(200)
    receiver.await_calls(6)
    assert "FAILED" not in jobs.counts()

    receiver.respond = lambda call: Answer()
    jobs.await_counts(SUCCESS=30)


def test_slow_and_dead_handlers_hold_up_no_other_queue(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    with reserve_port() as dead, reserve_port() as silent:
        silent.listen()
        server.start(queues={"jobs": receiver.as_handler(), **{
            name: {"http": {"url": "http://%s:%d" % port.getsockname()}, "concurrency": 200,
                   "timeout": "1h"} for name, port in (("dead", dead), ("silent", silent))}})
        for name in "dead", "silent":
            Queue(server, name).post([{}] * 500).expect(200)
        Queue(server, "silent").await_counts(PENDING=300, RUNNING=200)

        jobs.post([{}] * 20).expect(200)
        jobs.await_counts(SUCCESS=20)


def test_a_queue_tells_its_channel_of_failures_and_of_a_stall(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(
        queues={"jobs": {"notify": "ops"}, "idle": {"notify": "ops", "stall": "100ms"}},
        channels={"ops": {"webhook": {"url": receiver.url}, "digest": {"wait": "10ms"}}})
    jobs.create("a", max_retries=0)
    jobs.fail(jobs.take(), error="no such user")
    (alert,) = receiver.await_calls(1)[0].json["alerts"]
    assert (alert["rule"], alert["group"]) == ("task-failed", {"queue": "jobs"})
    assert (alert["event"]["task.id"], alert["event"]["message"]) == ("a", "no such user")

    Queue(server, "idle").create("b")
    (alert,) = receiver.await_calls(2)[1].json["alerts"]
    assert (alert["rule"], alert["group"]) == ("queue-stalled", {"queue": "idle"})
    time.sleep(QUIET_S)
    assert len(server.request("GET", "/v1/alerts").expect(200)["alerts"]) == 2
