"""Named locks."""

from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.server import Json, Reply, Server, read_reply


class Lock:
    def __init__(self, server: Server, name: str) -> None:
        self.server = server
        self.path = f"/v1/locks/{name}"

    def post(self, action: str, key: str | None = None, **fields: object) -> Reply:
        return self.server.request("POST", f"{self.path}/{action}", fields,
                                   {"Idempotency-Key": key})

    def acquire(self, **fields: object) -> Json:
        return dict(self.post("acquire", None, ttl="1h", **fields).expect(200))

    def release(self, hold: Json) -> None:
        self.post("release", token=hold["token"]).expect(200)

    def get(self) -> Json:
        return dict(self.server.request("GET", self.path).expect(200))

    def await_waiting(self, count: int) -> None:
        wait_for(f"{count} to wait", lambda: int(self.get()["waiting"]) == count)

    def join_line(self) -> HTTPConnection:
        waiting = self.get()["waiting"]
        connection = self.server.send("POST", f"{self.path}/acquire", {"ttl": "1h", "wait": "2m"})
        self.await_waiting(waiting + 1)
        return connection


def test_a_hold_and_its_fence_survive_a_kill(server: Server) -> None:
    server.start()
    lock = Lock(server, "migrate")
    hold = lock.acquire(owner="web-3")
    server.crash_and_restart()

    shown = lock.get()
    assert (shown["owner"], shown["fence"]) == ("web-3", hold["fence"])
    assert shown["expires_at"] == hold["expires_at"]
    assert hold["token"] not in str(shown) + server.log()
    lock.post("acquire", ttl="1h", owner="web-3").expect_problem(409, "LOCK_HELD")
    lock.post("release", token="guess").expect_problem(409, "STALE_LEASE")
    renewed = lock.post("renew", token=hold["token"], ttl="2h").expect(200)
    assert renewed["expires_at"] > hold["expires_at"]
    lock.release(hold)
    server.crash_and_restart()

    assert lock.get() == {"name": "migrate", "held": False}
    assert lock.acquire()["fence"] > hold["fence"]


def test_the_line_keeps_its_order_and_passes_over_who_hung_up(shared_server: Server) -> None:
    lock = Lock(shared_server, "line")
    hold = lock.acquire()
    gone, first, second = lock.join_line(), lock.join_line(), lock.join_line()
    gone.close()
    lock.await_waiting(2)
    for waiter in (first, second):
        lock.release(hold)
        hold = read_reply(waiter).expect(200)
        assert lock.get()["fence"] == hold["fence"]


def test_a_stop_answers_those_who_wait(server: Server) -> None:
    server.start()
    lock = Lock(server, "stop")
    lock.acquire()
    waiter = lock.join_line()
    server.stop()
    read_reply(waiter).expect_problem(409, "LOCK_HELD")


def test_an_idempotency_key_gets_the_same_hold(shared_server: Server) -> None:
    lock = Lock(shared_server, "repeat")
    first, repeat = (lock.post("acquire", "key", ttl="1h").expect(200) for _ in range(2))
    assert (repeat["token"], repeat["fence"]) == (first["token"], first["fence"])
    lock.post("acquire", "key", ttl="2h").expect_problem(422, "IDEMPOTENCY_KEY_REUSED")
    lock.post("acquire", "k" * 256, ttl="1h").expect_problem(400, "INVALID_FIELD")


def test_contenders_take_turns(shared_server: Server) -> None:
    lock = Lock(shared_server, "contended")
    seen: list[int] = []

    def take_turn(_: int) -> str:
        hold = lock.acquire(wait="2m")
        seen.append(hold["fence"])
        assert lock.get()["fence"] == hold["fence"] == seen[-1]
        lock.release(hold)
        return str(hold["token"])

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(take_turn, range(80)))) == 80
    assert seen == sorted(set(seen))


@pytest.mark.parametrize("action, fields, culprit", [
    ("acquire", {}, "ttl"),
    ("acquire", {"ttl": "0s"}, "ttl"),
    ("acquire", {"ttl": "2d"}, "ttl"),
    ("acquire", {"ttl": "1s", "wait": "1h"}, "wait"),
    ("acquire", {"ttl": "1s", "token": "mine"}, "token"),
    ("renew", {"token": "a"}, "ttl"),
    ("release", {"token": 1}, "token"),
])
def test_a_bad_field_is_named(
        shared_server: Server, action: str, fields: Json, culprit: str) -> None:
    assert f"'{culprit}'" in Lock(shared_server, "bad").post(action, **fields).expect_problem(400)
