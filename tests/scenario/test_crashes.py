"""The server is killed again and again under load, and every acknowledged task runs.

The disk is made slow, so that most kills land in the middle of a commit. On a fast one hardly any
would, and a server that answered before it had written would pass.
"""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from http.client import HTTPException
from itertools import count
from operator import itemgetter

from scripts.detent import wait_for
from tests.scenario.harness.disks import FaultyDisk
from tests.scenario.harness.receiver import Receiver
from tests.scenario.harness.server import Json, Server
from tests.scenario.harness.tasks import Queue, ids

KILLS = 12
TASKS_BETWEEN_KILLS = 40


class Load:
    """Clients and workers that write down what they were told.

    No client repeats a request, since that would make up for a task that the server lost.
    """

    def __init__(self) -> None:
        self.acknowledged: dict[str, set[str]] = {"pulled": set(), "pushed": set()}
        self.leases: list[Json] = []
        self.completed: dict[str, int] = {}  # the token that the server accepted
        self._numbers = count()

    def acknowledged_count(self) -> int:
        return sum(map(len, self.acknowledged.values()))

    def submit(self, server: Server, name: str) -> None:
        numbers = [next(self._numbers) for _ in range(random.randint(1, 3))]
        tasks = [{"id": str(number), "payload": number, "delay": f"{number % 3 * 40}ms",
                  "key": f"k{number % 50}" if number % 7 == 0 else None, "max_retries": 100}
                 for number in numbers]
        if len(tasks) == 1:
            Queue(server, name).post(tasks[0]).expect(201)
        else:
            Queue(server, name).post(tasks).expect(200)
        self.acknowledged[name].update(ids(tasks))

    def work(self, queue: Queue) -> None:
        leases = queue.lease(max=3, wait="100ms", ttl="1s")
        self.leases += leases
        for lease in leases:
            reply = queue.report("complete", lease)
            if reply.status == 200:
                assert self.completed.setdefault(lease["id"], lease["token"]) == lease["token"]
            else:
                reply.expect_problem(409, "STALE_LEASE")


def repeat_until(stop: threading.Event, step: Callable[[], None]) -> None:
    while not stop.is_set():
        try:
            step()
        except (ConnectionError, HTTPException):
            time.sleep(0.02)


def assert_fenced(runs: list[Json]) -> None:
    """No token is used twice, and each task's tokens grow with its attempts."""
    assert len({run["token"] for run in runs}) == len(runs)
    by_task = defaultdict(list)
    for run in sorted(runs, key=itemgetter("token")):
        assert run["payload"] == int(run["id"])
        by_task[run["id"]].append(run["attempt"])
    for attempts in by_task.values():
        assert attempts == sorted(set(attempts))


def test_every_acknowledged_task_runs(
        server: Server, receiver: Receiver, faulty_disk: FaultyDisk) -> None:
    server.start(queues={"pushed": receiver.as_handler(concurrency=64, timeout="2s")})
    pulled, pushed = Queue(server, "pulled"), Queue(server, "pushed")
    load = Load()
    stop_clients, stop_workers = threading.Event(), threading.Event()

    with faulty_disk.cue("slow"), ThreadPoolExecutor(max_workers=7) as pool:
        clients = [pool.submit(repeat_until, stop_clients, partial(load.submit, server, name))
                   for name in ("pulled", "pushed") * 2]
        workers = [pool.submit(repeat_until, stop_workers, partial(load.work, pulled))
                   for _ in range(3)]
        try:
            for _ in range(KILLS):
                goal = load.acknowledged_count() + TASKS_BETWEEN_KILLS
                wait_for("more tasks", lambda: load.acknowledged_count() >= goal)
                server.crash_and_restart()
            stop_clients.set()
            wait(clients)
            wait_for("the queues to drain, or a worker to find a fault",
                     lambda: {*pulled.counts(), *pushed.counts()} == {"SUCCESS"}
                     or any(worker.done() for worker in workers))
        finally:
            stop_clients.set()
            stop_workers.set()
            for thread in clients + workers:
                thread.result()

    calls = [call.json for call in receiver.calls]
    assert load.acknowledged["pulled"] <= set(ids(load.leases))
    assert load.acknowledged["pushed"] <= set(ids(calls))
    assert_fenced(load.leases)
    assert_fenced(calls)
    for lease in load.leases:
        assert lease["token"] <= load.completed.get(lease["id"], lease["token"]), "ran when done"
