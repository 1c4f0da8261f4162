"""Pull workers: long polls, leases, fencing tokens and reports."""

import pytest

from tests.scenario.harness.clock import now_ms, sleep_past, to_ms
from tests.scenario.harness.server import Server, read_reply
from tests.scenario.harness.tasks import Queue, ids, outcomes


def test_a_lease_is_one_task_for_thirty_seconds_by_default(queue: Queue) -> None:
    assert queue.ask().expect(200) == {"tasks": []}
    created = queue.create("a", payload=[1])
    queue.create("b")

    (lease,) = queue.ask().expect(200)["tasks"]
    assert (lease["id"], lease["payload"], lease["attempt"]) == ("a", [1], 1)
    assert lease["run_at"] == created["run_at"]
    task = queue.get("a")
    assert task["status"] == "RUNNING"
    assert to_ms(lease["lease_ends_at"]) - to_ms(task["history"][0]["started_at"]) == 30_000


def test_a_long_poll_ends_empty_after_its_wait(queue: Queue) -> None:
    queue.create("a", delay="1h")
    before_ms = now_ms()
    assert queue.lease(wait="300ms") == []
    assert now_ms() >= before_ms + 300


def test_a_new_task_wakes_one_long_poll(queue: Queue) -> None:
    first, second = queue.begin_long_poll(), queue.begin_long_poll()
    queue.create("a")
    assert ids(read_reply(first).expect(200)["tasks"]) == ["a"]
    queue.create("b")
    assert ids(read_reply(second).expect(200)["tasks"]) == ["b"]


def test_a_due_time_wakes_a_long_poll_and_never_early(queue: Queue) -> None:
    queue.post([{"delay": f"{delay_ms}ms"} for delay_ms in range(600, 0, -60)]).expect(200)
    for _ in range(10):
        assert to_ms(queue.take()["run_at"]) <= now_ms()


def test_a_freed_key_wakes_a_long_poll(queue: Queue) -> None:
    queue.post([{"id": "a", "key": "k"}, {"id": "b", "key": "k"}]).expect(200)
    lease = queue.take()
    poll = queue.begin_long_poll()
    queue.complete(lease)
    assert ids(read_reply(poll).expect(200)["tasks"]) == ["b"]


def test_a_worker_that_hung_up_takes_no_task(server: Server, jobs: Queue) -> None:
    server.start()
    jobs.begin_long_poll().close()
    jobs.counts()  # a round trip, in which the server sees the end of that connection

    jobs.create("a")
    assert [(task["id"], task["attempt"]) for task in jobs.lease()] == [("a", 1)]
    server.await_metric("detent_long_polls", 0)


def test_a_result_is_kept_and_a_repeated_report_changes_nothing(queue: Queue) -> None:
    queue.create("a")
    lease = queue.take()
    queue.report("complete", lease, result={"sum": 3}).expect(200)
    task = queue.get("a")
    assert (task["status"], task["result"]) == ("SUCCESS", {"sum": 3})

    queue.report("complete", lease, result="another").expect(200)
    queue.report("fail", lease).expect_problem(409, "STALE_LEASE")
    queue.report("extend", lease, ttl="1h").expect_problem(409, "STALE_LEASE")
    assert queue.get("a") == task


def test_a_repeated_failure_does_not_touch_the_next_attempt(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"retry": {"backoff": "1ms"}}})
    jobs.create("a")
    first = jobs.take()
    jobs.fail(first)
    jobs.take()
    task = jobs.get("a")

    jobs.fail(first)
    assert jobs.get("a") == task


@pytest.mark.parametrize("action, fields", [("complete", {}), ("fail", {}),
                                            ("extend", {"ttl": "1ms"})])
def test_a_worker_that_lost_its_lease_is_fenced_off(
        server: Server, jobs: Queue, action: str, fields: dict[str, str]) -> None:
    server.start(queues={"jobs": {"retry": {"backoff": "1ms"}}})
    jobs.create("a")
    lost, held = jobs.take(ttl="50ms"), jobs.take()
    assert now_ms() >= to_ms(lost["lease_ends_at"])
    assert held["token"] > lost["token"]

    task = jobs.get("a")
    jobs.report(action, lost, **fields).expect_problem(409, "STALE_LEASE")
    assert jobs.get("a") == task
    jobs.complete(held)
    assert outcomes(jobs.get("a")) == ["LEASE_EXPIRED", "SUCCESS"]


def test_a_token_is_good_only_for_its_own_task(queue: Queue) -> None:
    queue.post([{"id": "a"}, {"id": "b"}, {"id": "pending"}]).expect(200)
    first, _ = queue.lease(max=2)
    queue.report("complete", {**first, "id": "b"}).expect_problem(409, "STALE_LEASE")
    queue.report("complete", {"id": "pending", "token": 0}).expect_problem(409, "STALE_LEASE")
    assert queue.counts() == {"RUNNING": 2, "PENDING": 1}


def test_extending_keeps_a_lease_past_its_first_end(queue: Queue) -> None:
    queue.create("a")
    lease = queue.take(ttl="2s")
    queue.report("extend", lease, ttl="1h").expect(200)

    sleep_past(to_ms(lease["lease_ends_at"]))
    assert queue.lease(wait="100ms") == []
    queue.complete(lease)
    assert outcomes(queue.get("a")) == ["SUCCESS"]


def test_a_lease_request_completes_tasks_and_names_the_stale(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"concurrency": 2}})
    jobs.post([{"id": name} for name in "abc"]).expect(200)
    a, b = jobs.lease()
    done = [{"id": "a", "token": a["token"]}, {"id": "b", "token": b["token"] + 1000},
            {"id": "unknown", "token": 1}]

    answer = jobs.ask(complete=done).expect(200)
    assert (ids(answer["tasks"]), answer["stale"]) == (["c"], ["b", "unknown"])
    assert jobs.ask(complete=done[:1]).expect(200) == {"tasks": [], "stale": []}
    assert jobs.counts() == {"SUCCESS": 1, "RUNNING": 2}


def test_a_lease_that_runs_out_uses_up_a_retry(queue: Queue) -> None:
    queue.create("a", max_retries=0)
    queue.take(ttl="50ms")
    assert outcomes(queue.await_status("a", "FAILED")) == ["LEASE_EXPIRED"]


def test_the_servers_death_does_not_use_up_a_retry(server: Server, jobs: Queue) -> None:
    server.start()
    jobs.create("a", max_retries=0)
    first = jobs.take(ttl="2s")
    server.crash_and_restart()

    second = jobs.take()
    assert now_ms() >= to_ms(first["lease_ends_at"])
    assert second["token"] > first["token"]
    jobs.complete(second)
    assert outcomes(jobs.get("a")) == ["INTERRUPTED", "SUCCESS"]


def test_a_worker_can_report_though_its_lease_ended_while_the_server_was_down(
        server: Server, jobs: Queue) -> None:
    server.start()
    jobs.create("a")
    lease = jobs.take(ttl="2s")
    server.kill()
    sleep_past(to_ms(lease["lease_ends_at"]))

    server.start()
    assert jobs.lease() == []
    jobs.complete(lease)
    server.crash_and_restart()
    jobs.complete(lease)
    assert outcomes(jobs.get("a")) == ["SUCCESS"]
