"""The bounds on what the server holds: retention, backlog and queues."""

from scripts.detent import wait_for
from tests.scenario.harness.clock import now_ms
from tests.scenario.harness.events import ALARMS, alarm, await_alerts, list_alerts, post_events
from tests.scenario.harness.server import Server
from tests.scenario.harness.tasks import Queue


def await_no_rows(server: Server, *tables: str) -> None:
    wait_for(f"{tables} to be empty", lambda: not any(map(server.count_rows, tables)))


def test_ended_tasks_leave_the_store_and_free_their_ids(server: Server, jobs: Queue) -> None:
    server.start(retention={"succeeded": "1ms", "failed": "1ms"})
    jobs.post([{"id": str(number), "payload": number} for number in range(300)]).expect(200)
    jobs.cancel("299").expect(200)
    failing, *others = jobs.lease(max=300)
    assert server.count_rows("task_payloads") >= 299
    jobs.fail(failing, retry=False)
    jobs.lease(complete=[{"id": task["id"], "token": task["token"]} for task in others])

    await_no_rows(server, "tasks", "task_payloads", "attempts", "queues")
    assert jobs.counts() == {}
    jobs.look_up("0").expect_problem(404)
    jobs.create("0")
    assert jobs.take()["token"] > others[-1]["token"]


def test_retention_is_never_early_and_spares_other_tasks(server: Server, jobs: Queue) -> None:
    server.start(retention={"succeeded": "1500ms", "failed": "1h"})
    jobs.post([{"id": name} for name in ("succeeds", "fails", "runs", "waits")]).expect(200)
    succeeds, fails, _ = jobs.lease(max=3)
    jobs.fail(fails, retry=False)
    before_ms = now_ms()
    jobs.complete(succeeds)

    wait_for("the task to go", lambda: jobs.look_up("succeeds").status == 404)
    assert now_ms() >= before_ms + 1500
    assert jobs.counts() == {"RETRY_NOT_NEEDED": 1, "RUNNING": 1, "PENDING": 1}


def test_old_alerts_and_events_leave_the_store(server: Server) -> None:
    server.start(rules=ALARMS, retention={"alerts": "2s", "events": "2s"})
    post_events(server, [alarm("smoke")] * 3).expect(202)
    await_alerts(server, 3)
    assert server.count_rows("event_batches") == 1

    await_no_rows(server, "alerts", "event_batches")
    assert list_alerts(server) == []


def test_a_full_backlog_refuses_only_new_tasks(server: Server, jobs: Queue) -> None:
    server.start(limits={"backlog": 3})
    jobs.post([{"id": "a"}, {"id": "b"}]).expect(200)
    jobs.post([{"id": "c"}, {"id": "d"}]).expect_problem(429, "BACKLOG_FULL")
    jobs.create("c")

    server.crash_and_restart()
    assert "limits.backlog" in Queue(server, "other").post({}).expect_problem(429, "BACKLOG_FULL")
    jobs.post({"id": "a"}).expect(200)
    jobs.complete(jobs.take())
    jobs.create("d")


def test_a_full_backlog_refuses_a_retry_by_hand(server: Server, jobs: Queue) -> None:
    server.start(limits={"backlog": 1})
    jobs.create("failed")
    jobs.fail(jobs.take(), retry=False)
    jobs.create("pending")

    jobs.retry("failed").expect_problem(429, "BACKLOG_FULL")
    jobs.cancel("pending").expect(200)
    jobs.retry("failed").expect(200)


def test_the_number_of_queues_is_bounded(server: Server) -> None:
    server.start(limits={"queues": 2}, retention={"succeeded": "1ms"})
    first, second, third = (Queue(server, name) for name in "abc")
    assert third.lease() == [] and third.counts() == {}  # looking takes no place
    first.create("a")
    second.create("a")

    assert "limits.queues" in third.post({}).expect_problem(429, "TOO_MANY_QUEUES")
    first.create("b")
    second.cancel("a").expect(200)
    wait_for("the empty queue to give way", lambda: third.post({}).status == 201)
