"""Quotas, orders and their streams, as clients see them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from scripts.detent import wait_for
from tests.scenario.harness.server import Json, Reply, Server


class Expert:
    def __init__(self, server: Server, name: str, capacity: int) -> None:
        self.server = server
        self.name = name
        self.path = f"/v1/quotas/{quote(name, safe='')}"
        server.request("PUT", self.path, {"capacity": capacity}).expect(200)

    def quota(self) -> Json:
        return dict(self.server.request("GET", self.path).expect(200))

    def claim(self, user: str, key: str | None = None, **fields: object) -> Reply:
        return self.server.request("POST", "/v1/orders", dict(fields, user=user, expert=self.name),
                                   {"Idempotency-Key": key})

    def book(self, user: str, **fields: object) -> "Order":
        return Order(self.server, self.claim(user, None, **fields))


class Order:
    def __init__(self, server: Server, booking: Reply) -> None:
        self.server = server
        self.id: str = booking.expect(201)["id"]
        self.path = f"/v1/orders/{self.id}"

    def get(self) -> Json:
        return dict(self.server.request("GET", self.path).expect(200))

    def post(self, what: str, actor: str | None, **fields: object) -> Reply:
        return self.server.request("POST", f"{self.path}/{what}", dict(fields, actor=actor))

    def take(self, actor: str, *actions: str) -> None:
        for action in actions:
            self.post(action, actor).expect(200)

    def say(self, actor: str, text: str) -> int:
        return int(self.post("messages", actor, text=text).expect(201)["seq"])

    def messages(self, query: str = "") -> list[Json]:
        reply = self.server.request("GET", f"{self.path}/messages{query}")
        return list(reply.expect(200)["messages"])

    def await_state(self, state: str) -> None:
        wait_for(f"the order to be {state}", lambda: bool(self.get()["state"] == state))


@dataclass
class Event:
    id: int | None
    name: str
    data: Json


class Stream:
    def __init__(self, order: Order, query: str = "",
                 headers: Mapping[str, str | None] = {}) -> None:
        self._connection = order.server.send("GET", f"{order.path}/stream{query}", None, headers)
        self.response = self._connection.getresponse()
        assert self.response.status == 200, self.response.read()
        assert self.response.headers["Content-Type"] == "text/event-stream"

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.response.close()
        self._connection.close()

    def next(self) -> Event | None:
        """None at the stream's end."""
        fields: dict[str, str] = {}
        for line in map(bytes.decode, self.response):
            if line == "\n" and fields:
                return Event(int(fields["id"]) if "id" in fields else None, fields["event"],
                             json.loads(fields["data"]))
            if name := line.strip().partition(":")[0]:
                fields[name] = line.partition(": ")[2].strip()
        return None

    def take(self, count: int) -> list[Event]:
        events = [event for _ in range(count) if (event := self.next())]
        assert len(events) == count
        return events
