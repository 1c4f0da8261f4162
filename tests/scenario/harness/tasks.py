"""A queue, as its clients and workers see it."""

from http.client import HTTPConnection
from urllib.parse import quote

from scripts.detent import wait_for
from tests.scenario.harness.server import Json, Reply, Server


class Queue:
    """Methods that give a Reply leave the verdict to the test. The others insist on success."""

    def __init__(self, server: Server, name: str) -> None:
        self.server = server
        self.path = f"/v1/queues/{name}"

    def task_path(self, task_id: str) -> str:
        return f"{self.path}/tasks/{quote(task_id, safe='')}"

    def post(self, body: object) -> Reply:
        return self.server.request("POST", f"{self.path}/tasks", body)

    def look_up(self, task_id: str) -> Reply:
        return self.server.request("GET", self.task_path(task_id))

    def cancel(self, task_id: str) -> Reply:
        return self.server.request("DELETE", self.task_path(task_id))

    def retry(self, task_id: str) -> Reply:
        return self.server.request("POST", f"{self.task_path(task_id)}/retry")

    def ask(self, **fields: object) -> Reply:
        return self.server.request("POST", f"{self.path}/lease", fields)

    def report(self, action: str, lease: Json, **fields: object) -> Reply:
        path = f"{self.task_path(lease['id'])}/{action}"
        return self.server.request("POST", path, {"token": lease["token"], **fields})

    def create(self, task_id: str, **fields: object) -> Json:
        return dict(self.post(dict(fields, id=task_id)).expect(201))

    def get(self, task_id: str) -> Json:
        return dict(self.look_up(task_id).expect(200))

    def show(self) -> Json:
        return dict(self.server.request("GET", self.path).expect(200))

    def pause(self) -> Json:
        return dict(self.server.request("POST", f"{self.path}/pause").expect(200))

    def resume(self) -> Json:
        return dict(self.server.request("POST", f"{self.path}/resume").expect(200))

    def counts(self) -> dict[str, int]:
        """Without the zeros."""
        return {status: count for status, count in self.show()["counts"].items() if count}

    def lease(self, **fields: object) -> list[Json]:
        """All that can be had right now."""
        return list(self.ask(**{"max": 100, "ttl": "1h", **fields}).expect(200)["tasks"])

    def take(self, ttl: str = "1h") -> Json:
        """The next task, once there is one."""
        (task,) = self.lease(max=1, wait="30s", ttl=ttl)
        return task

    def complete(self, lease: Json) -> None:
        self.report("complete", lease).expect(200)

    def fail(self, lease: Json, **fields: object) -> None:
        self.report("fail", lease, **fields).expect(200)

    def begin_long_poll(self) -> HTTPConnection:
        """Returns once the server has the request."""
        waiting = self.server.metric("detent_long_polls")
        connection = self.server.send("POST", f"{self.path}/lease", {"wait": "2m", "ttl": "1h"})
        self.server.await_metric("detent_long_polls", waiting + 1)
        return connection

    def await_status(self, task_id: str, status: str) -> Json:
        return wait_for(f"task {task_id} to be {status}",
                        lambda: task if (task := self.get(task_id))["status"] == status else None)

    def await_counts(self, **counts: int) -> None:
        wait_for(f"the counts to be {counts}", lambda: self.counts() == counts)


def ids(tasks: list[Json]) -> list[str]:
    return [task["id"] for task in tasks]


def outcomes(task: Json) -> list[str]:
    return [attempt["outcome"] for attempt in task["history"]]
