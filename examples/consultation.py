"""Ada consults Grace, from booking to rating, on a real server with a temporary data folder.

The back end holds the server's token. Ada and Grace hold only tokens of their own, as their
browsers would.
"""

import json
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from scripts.detent import PATIENCE_S, Detent, Failure

CONFIG = "flows: {consult: {publish: [notifications]}}"


class Browser:
    def __init__(self, back_end: Detent, actor: str) -> None:
        self._address = urlsplit(back_end.url).netloc
        self._token = back_end.call("POST", "/v1/actor-tokens", {"actor": actor})["token"]

    def call(self, method: str, path: str, **fields: object) -> Any:
        with closing(HTTPConnection(self._address, timeout=PATIENCE_S)) as connection:
            connection.request(method, path, json.dumps(fields),
                               {"Authorization": f"Bearer {self._token}"})
            answer = connection.getresponse()
            if answer.status >= 400:
                raise Failure(json.load(answer)["detail"])
            return json.load(answer)

    def follow(self, order: str) -> Iterator[Any]:
        """The data of each event. Like an EventSource, this sends a ticket and no header."""
        ticket = self.call("POST", f"{order}/ticket")["ticket"]
        with closing(HTTPConnection(self._address, timeout=PATIENCE_S)) as connection:
            connection.request("GET", f"{order}/stream?ticket={ticket}")
            with connection.getresponse() as stream:
                yield from (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))


def consult(back_end: Detent) -> None:
    back_end.call("PUT", "/v1/quotas/grace", {"capacity": 3})
    ada, grace = Browser(back_end, "ada"), Browser(back_end, "grace")

    booking = ada.call("POST", "/v1/orders", expert="grace", payload={"topic": "compilers"})
    order = f"/v1/orders/{booking['id']}"
    adas_screen = ada.follow(order)
    print("Ada sees", next(adas_screen)["state"])

    [waiting] = grace.call("GET", "/v1/orders?expert=grace&state=CREATED")["orders"]
    for action in "accept", "start":
        grace.call("POST", f"/v1/orders/{waiting['id']}/{action}")
        print("Ada sees", next(adas_screen)["state"])

    for browser, text in (ada, "Why does my loop never end?"), (grace, "Look in relay 70."):
        browser.call("POST", f"{order}/messages", text=text)
        print("{actor}: {text}".format_map(next(adas_screen)))
    grace.call("POST", f"{order}/read", seq=1)
    print("Grace has read up to message", next(adas_screen)["read"]["expert"])

    grace.call("POST", f"{order}/finish", deliverable={"cause": "a moth"})
    print("Ada sees", next(adas_screen)["state"], "with", ada.call("GET", order)["deliverable"])
    ada.call("POST", f"{order}/evaluate", rating=5, comment="Found it.")

    quota = back_end.call("GET", "/v1/quotas/grace")
    print("Grace has {remaining} slots left, and a rating of {ratings[average]}".format_map(quota))


def notify(back_end: Detent) -> None:
    """A worker, such as one that sends push messages, gets each change in its turn."""
    lease = "/v1/queues/notifications/lease"
    done: list[Any] = []
    while tasks := back_end.call("POST", lease, {"complete": done})["tasks"]:
        done = [{"id": task["id"], "token": task["token"]} for task in tasks]
        for task in tasks:
            print("Published {version}: {type}".format_map(task["payload"]))


def main() -> None:
    with TemporaryDirectory(prefix="detent-consultation-") as folder:
        config = Path(folder) / "detent.yaml"
        config.write_text(CONFIG)
        with Detent(Path(folder), config) as back_end:
            consult(back_end)
            notify(back_end)
            back_end.stop()


if __name__ == "__main__":
    main()
