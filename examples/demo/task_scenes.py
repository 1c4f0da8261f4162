"""The part of the tour that is about tasks."""

import json
import time
from typing import Any

from examples.demo import screen
from scripts.detent import Detent, Failure, wait_for

CRASH_TASKS = 1000


def post(detent: Detent, path: str, body: object) -> Any:
    screen.action(f"POST {path} {json.dumps(body)}")
    return detent.call("POST", path, body)


def time_of_day(timestamp: str) -> str:
    return timestamp.partition("T")[2]


def delayed_task(detent: Detent) -> None:
    screen.heading("1. A delayed task, pulled by a worker")
    queue = "/v1/queues/mail"
    start = time.monotonic()
    task = post(detent, f"{queue}/tasks", {"id": "welcome", "delay": "2s", "payload": "Hi, Ada"})
    screen.answer(f"{task['status']}, due at {time_of_day(task['run_at'])}")

    [lease] = post(detent, f"{queue}/lease", {"wait": "30s"})["tasks"]
    waited_s = time.monotonic() - start
    screen.answer(f"{lease['id']}: {json.dumps(lease['payload'])}, with token {lease['token']}")

    post(detent, f"{queue}/tasks/{lease['id']}/complete", {"token": lease["token"]})
    screen.answer(detent.call("GET", f"{queue}/tasks/{lease['id']}")["status"])
    screen.conclusion(f"The waiting worker got the task after {waited_s:.3f} s.")


def retried_task(detent: Detent) -> None:
    def ended_task() -> Any:
        task = detent.call("GET", path)
        return None if task["status"] in ("PENDING", "RUNNING") else task

    screen.heading("2. An HTTP handler that fails, and is retried")
    tasks = "/v1/queues/invoices/tasks"
    task = post(detent, tasks, {"id": "march", "payload": {"cents": 4200}})
    screen.answer(task["status"])

    path = f"{tasks}/{task['id']}"
    screen.action(f"GET {path}")
    task = wait_for("the task to end", ended_task)
    for attempt in task["history"]:
        error = f": {attempt['error']}" if attempt.get("error") else ""
        screen.answer(f"attempt {attempt['attempt']} at {time_of_day(attempt['started_at'])}  "
                      f"{attempt['outcome']}{error}")
    screen.conclusion(f"{task['status']} after {task['attempt']} attempts, each one on record.")


def crash(detent: Detent) -> None:
    screen.heading("3. A crash that loses nothing")
    queue = "/v1/queues/reports"
    screen.action(f"POST {queue}/tasks [{CRASH_TASKS:,} tasks]")
    answer = detent.call("POST", f"{queue}/tasks", [{"payload": n} for n in range(CRASH_TASKS)])
    detent.kill()
    acknowledged = {task["id"] for task in answer["tasks"]}
    screen.answer(f"{len(acknowledged):,} acknowledged")

    screen.action(f"kill -9 {detent.process.pid}; detent serve")
    detent.start()
    screen.answer(f"ready on {detent.url}")

    leased = {task["id"] for task in post(detent, f"{queue}/lease", {"max": CRASH_TASKS})["tasks"]}
    screen.answer(f"{len(leased):,} leased")
    if leased != acknowledged:
        raise Failure("the tasks after the crash are not those that were acknowledged")
    screen.conclusion("Every acknowledged task is still there.")
