"""A server behind a Redis gate, and crowds of buyers."""

from collections import Counter

from scripts.detent import wait_for
from scripts.redis import Redis
from tests.scenario.harness.orders import Expert
from tests.scenario.harness.server import Server, read_reply


def start(server: Server, redis: Redis, **sections: object) -> None:
    server.start(redis=f"redis://127.0.0.1:{redis.port}", **sections)
    server.await_metric("detent_gate_up", 1)


def crowd(count: int, prefix: str = "user") -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]


def rush(expert: Expert, users: list[str]) -> Counter[str]:
    """The answers' codes. All claims are sent before any answer is read."""
    sent = [expert.server.send("POST", "/v1/orders", {"user": user, "expert": expert.name})
            for user in users]
    return Counter(reply.expect(reply.status)["code"] for reply in map(read_reply, sent))


def await_counter(redis: Redis, name: str, left: int) -> None:
    wait_for(f"Redis to have {left} left",
             lambda: redis.call("GET", f"expert:quota:{name}") == str(left))
