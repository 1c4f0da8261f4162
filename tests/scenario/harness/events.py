"""Sending events, and reading the alerts that they cause."""

from datetime import datetime, timedelta, timezone
from urllib.parse import urlencode

from scripts.detent import wait_for
from tests.scenario.harness.receiver import Receiver
from tests.scenario.harness.server import Json, Reply, Server

SSH_BRUTE_FORCE = {
    "match": {"process.name|startswith": "sshd", "message|contains": "Failed password"},
    "threshold": {"count": 5, "within": "60s", "by": ["source.ip"]},
    "severity": "high",
}

# Each event with one of these messages is an alert.
ALARMS: Json = {
    "smoke": {"match": {"message": "smoke"}},
    "fire": {"match": {"message": "fire"}, "severity": "critical"},
}


def alarm(message: str, device: str = "gate") -> Json:
    return {"message": message, "device.id": device}


def failed_password(source: str, second: int) -> bytes:
    """A line of sshd's, that long after 2024-03-01T10:00:00Z."""
    time = datetime(2024, 3, 1, 10, tzinfo=timezone.utc) + timedelta(seconds=second)
    message = f"Failed password for root from {source} port 4022 ssh2"
    return f"{time.isoformat()} gate sshd[7]: {message}\n".encode()


def channel(receiver: Receiver, wait: str = "0s", every: str = "0s", path: str = "/") -> Json:
    """The short timeout is for calls that a crash cuts off, whose lease must run out."""
    return {"webhook": {"url": receiver.url + path}, "timeout": "3s",
            "digest": {"wait": wait, "every": every}}


def post_events(server: Server, body: object, key: str | None = None) -> Reply:
    """Bytes are log lines, and anything else is JSON."""
    media_type = "text/plain" if isinstance(body, bytes) else "application/json"
    return server.request("POST", "/v1/events", body,
                          {"Content-Type": media_type, "Idempotency-Key": key})


def read_pages(server: Server, path: str, **query: object) -> list[list[Json]]:
    pages = []
    while True:
        page = server.request("GET", f"{path}?{urlencode(query)}").expect(200)
        pages.append(page["events"])
        if "next" not in page:
            return pages
        query["before"] = page["next"]


def find_events(server: Server, **query: object) -> list[Json]:
    """In the order of their arrival."""
    pages = read_pages(server, "/v1/events", **{"limit": 1000} | query)
    return [event for page in pages for event in page][::-1]


def find_messages(server: Server, **query: object) -> list[str]:
    return [event["message"] for event in find_events(server, **query)]


def await_messages(server: Server, expected: list[str]) -> None:
    """Just those, in that order."""
    wait_for(f"{len(expected)} events", lambda: len(find_events(server)) >= len(expected))
    assert find_messages(server) == expected


def list_alerts(server: Server) -> list[Json]:
    return list(server.request("GET", "/v1/alerts?limit=1000").expect(200)["alerts"])


def await_alerts(server: Server, count: int) -> list[Json]:
    """Once there are that many occurrences in all the alerts together; more is a failure."""
    def counted() -> int:
        return sum(alert["count"] for alert in list_alerts(server))

    wait_for(f"alerts to count {count} events", lambda: counted() >= count)
    assert counted() == count
    return list_alerts(server)


def notifications(receiver: Receiver) -> list[Json]:
    """Those that the receiver accepted, without repeats, as a careful receiver would drop them."""
    accepted = (call for call in receiver.calls if call.status == 200)
    return list({call.headers["webhook-id"]: call.json for call in accepted}.values())


def await_notifications(receiver: Receiver, count: int) -> list[Json]:
    wait_for(f"{count} notifications", lambda: len(notifications(receiver)) >= count)
    return notifications(receiver)
