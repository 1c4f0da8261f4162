"""Cancelling, retrying by hand, and the retries that follow a failure."""

import pytest

from tests.scenario.harness.clock import now_ms, to_ms
from tests.scenario.harness.server import Server
from tests.scenario.harness.tasks import Queue, ids, outcomes


def test_a_cancelled_task_never_runs(queue: Queue) -> None:
    queue.create("a")
    assert queue.cancel("a").expect(200)["status"] == "CANCELLED"
    assert queue.lease() == []


def test_a_task_that_has_ended_cannot_be_cancelled(queue: Queue) -> None:
    queue.create("a")
    queue.complete(queue.take())
    queue.cancel("a").expect_problem(409)
    assert queue.get("a")["status"] == "SUCCESS"


@pytest.mark.parametrize("settings, fields", [({"concurrency": 1}, {}), ({}, {"key": "k"})],
                         ids=["slot", "key"])
def test_a_cancelled_run_holds_its_place_until_it_stops(
        server: Server, jobs: Queue, settings: dict[str, int], fields: dict[str, str]) -> None:
    server.start(queues={"jobs": settings})
    jobs.create("a", **fields)
    jobs.create("b", **fields)
    lease = jobs.take()
    jobs.cancel("a").expect(200)
    jobs.report("extend", lease, ttl="1h").expect_problem(409, "STALE_LEASE")
    assert jobs.lease() == []

    server.crash_and_restart()
    assert jobs.lease() == []
    jobs.report("complete", lease).expect_problem(409, "STALE_LEASE")
    assert ids(jobs.lease()) == ["b"]
    assert jobs.get("a")["status"] == "CANCELLED"


def test_a_cancelled_run_gives_up_its_key_when_its_lease_ends(queue: Queue) -> None:
    queue.post([{"id": "a", "key": "k"}, {"id": "b", "key": "k"}]).expect(200)
    lease = queue.take(ttl="2s")
    queue.cancel("a").expect(200)

    assert queue.take()["id"] == "b"
    assert now_ms() >= to_ms(lease["lease_ends_at"])
    assert (queue.get("a")["status"], queue.get("a")["attempt"]) == ("CANCELLED", 1)


@pytest.mark.parametrize("retry, status", [(True, "FAILED"), (False, "RETRY_NOT_NEEDED")])
def test_a_failed_task_can_be_retried_by_hand(queue: Queue, retry: bool, status: str) -> None:
    queue.create("a", payload=7, max_retries=0 if retry else 3)
    queue.fail(queue.take(), retry=retry)
    assert queue.get("a")["status"] == status

    assert queue.retry("a").expect(200)["status"] == "PENDING"
    again = queue.take()
    assert (again["payload"], again["attempt"]) == (7, 2)


def test_only_a_failed_task_can_be_retried_by_hand(queue: Queue) -> None:
    queue.create("a")
    queue.retry("a").expect_problem(409)
    lease = queue.take()
    queue.retry("a").expect_problem(409)
    queue.complete(lease)
    queue.retry("a").expect_problem(409)
    queue.retry("unknown").expect_problem(404)


def test_the_default_allows_four_attempts_and_records_each(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"retry": {"backoff": "1ms"}}})
    run_at = jobs.create("a")["run_at"]
    leases = []
    for attempt in (1, 2, 3, 4):
        leases.append(lease := jobs.take())
        assert (lease["attempt"], lease["run_at"]) == (attempt, run_at)
        jobs.fail(lease, error=f"fault {attempt}")

    server.crash_and_restart()
    task = jobs.get("a")
    assert (task["status"], outcomes(task)) == ("FAILED", ["ERROR"] * 4)
    assert [(each["attempt"], each["token"], each["error"]) for each in task["history"]] == [
        (lease["attempt"], lease["token"], f"fault {lease['attempt']}") for lease in leases]
    times = [each[name] for each in task["history"] for name in ("started_at", "ended_at")]
    assert times == sorted(times)


def test_backoff_doubles_up_to_its_cap(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"retry": {"max": 4, "backoff": "100ms", "max_backoff": "500ms"}}})
    jobs.create("a")
    lease = jobs.take()
    for least_ms in (100, 200, 400, 400):
        retry_ms = to_ms(jobs.report("fail", lease).expect(200)["retry_at"])
        lease = jobs.take()
        *_, failed, running = jobs.get("a")["history"]
        assert least_ms <= retry_ms - to_ms(failed["ended_at"]) <= min(2 * least_ms, 500)
        assert to_ms(running["started_at"]) >= retry_ms


def test_tasks_that_fail_together_retry_apart_even_at_the_cap(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"retry": {"backoff": "1h", "max_backoff": "1h"}}})
    jobs.post([{}] * 10).expect(200)
    waits_ms = set()
    for lease in jobs.lease():
        jobs.fail(lease)
        task = jobs.get(lease["id"])
        waits_ms.add(to_ms(task["retry_at"]) - to_ms(task["history"][0]["ended_at"]))
    assert len(waits_ms) > 5
    assert max(waits_ms) <= 3_600_000


def test_any_error_text_can_be_recorded(queue: Queue) -> None:
    queue.create("a")
    queue.fail(queue.take(), error="before\0after\ud800" + "é" * 100_000, retry=False)
    assert queue.get("a")["error"].startswith("before\ufffdafter")
