"""Listing queues and tasks, and retrying and cancelling by a filter."""

from collections.abc import Iterator

import pytest

from tests.scenario.harness.server import Json, Server
from tests.scenario.harness.tasks import Queue, ids


def pages(queue: Queue, method: str, target: str) -> Iterator[Json]:
    cursor = ""
    while True:
        page = queue.server.request(method, f"{queue.path}/{target}{cursor}").expect(200)
        yield page
        if "next" not in page:
            return
        cursor = f"&before={page['next']}"


def listed(queue: Queue, query: str) -> list[str]:
    return [name for page in pages(queue, "GET", f"tasks?{query}") for name in ids(page["tasks"])]


def test_queues_are_listed_by_name_with_the_configured_ones(server: Server, jobs: Queue) -> None:
    server.start(queues={"unused": {"concurrency": 2}})
    task = jobs.create("a")
    first, second = server.request("GET", "/v1/queues").expect(200)["queues"]
    assert (first["name"], first["oldest_due_at"]) == ("jobs", task["run_at"])
    assert (second["name"], second["concurrency"]) == ("unused", 2)


def test_pages_give_each_task_once_while_more_arrive(queue: Queue) -> None:
    names = [str(number) for number in range(25)]
    queue.post([{"id": name} for name in names]).expect(200)
    seen = []
    for page in pages(queue, "GET", "tasks?limit=10"):
        seen += ids(page["tasks"])
        queue.post({}).expect(201)
    assert seen == names[::-1]


def test_filters_combine_and_stay_in_their_queue(queue: Queue) -> None:
    key = "50% & 'more'"
    Queue(queue.server, "neighbour").create("stranger", key=key)
    for task_id, task_key in ("done", key), ("keyed", key), ("plain", None):
        queue.create(task_id, key=task_key)
    queue.complete(queue.take())

    assert listed(queue, "status=pending") == ["plain", "keyed"]
    assert listed(queue, "key=50%25+%26+'more'") == ["keyed", "done"]
    assert listed(queue, "key=50%25+%26+'more'&status=SUCCESS") == ["done"]


def test_dead_letters_are_retried_in_steps(queue: Queue) -> None:
    queue.post([{"max_retries": 0}] * 7).expect(200)
    done, *failing = queue.lease()
    queue.complete(done)
    for number, lease in enumerate(failing):
        queue.fail(lease, retry=number < 4)
    assert queue.counts() == {"SUCCESS": 1, "FAILED": 4, "RETRY_NOT_NEEDED": 2}

    counts = [page["count"] for page in pages(queue, "POST", "retry?status=FAILED&limit=3")]
    assert counts == [3, 1]
    assert [page["count"] for page in pages(queue, "POST", "retry?limit=9")] == [2]
    assert sorted(ids(queue.lease())) == sorted(ids(failing))


def test_a_backlog_is_cancelled_a_thousand_at_a_time(queue: Queue) -> None:
    queue.post([{"key": "old"}] * 2500 + [{"id": "kept"}]).expect(200)
    queue.take()
    assert [page["count"] for page in pages(queue, "POST", "cancel?key=old")] == [1000, 1000, 500]
    assert queue.counts() == {"CANCELLED": 2500, "PENDING": 1}


@pytest.mark.parametrize("target, body, name", [
    ("cancel?state=PENDING", None, "state"), ("cancel?status=FAILED", None, "status"),
    ("cancel", {"key": "k"}, "key"), ("cancel?limit=1001", None, "limit"),
    ("cancel?key=a&key=b", None, "key"),
])
def test_a_filter_that_is_not_understood_cancels_nothing(
        queue: Queue, target: str, body: object, name: str) -> None:
    queue.create("a")
    reply = queue.server.request("POST", f"{queue.path}/{target}", body)
    assert f"'{name}'" in reply.expect_problem(400)
    assert queue.counts() == {"PENDING": 1}


def test_an_empty_filter_cancels_nothing(queue: Queue) -> None:
    """As when a script's variable is not set."""
    queue.create("a")
    queue.server.request("POST", f"{queue.path}/cancel?key=")
    assert queue.counts() == {"PENDING": 1}
