"""Devices, as their operator and as they themselves see the API."""

from http.client import HTTPConnection
from urllib.parse import quote

from tests.scenario.harness.server import Json, Reply, Server, read_reply


def path_of(device_id: str) -> str:
    return f"/v1/devices/{quote(device_id, safe='')}"


def put_device(server: Server, device_id: str, **fields: object) -> Reply:
    return server.request("PUT", path_of(device_id), fields)


def list_devices(server: Server, query: str = "") -> list[Json]:
    return list(server.request("GET", f"/v1/devices?{query}").expect(200)["devices"])


class Device:
    """Enrols by the admin's token."""

    def __init__(self, server: Server, device_id: str, **fields: object) -> None:
        self.server = server
        self.path = path_of(device_id)
        self.token = server.request("POST", f"{self.path}/enrol", fields).expect(201)["token"]

    def send(self, method: str, path: str, body: object = None, **headers: str) -> HTTPConnection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.server.send(method, path, body,
                                {"Authorization": f"Bearer {self.token}", **named})

    def request(self, method: str, path: str, body: object = None, **headers: str) -> Reply:
        return read_reply(self.send(method, path, body, **headers))

    def begin_poll(self, revision: int = 0, wait: str = "5m") -> HTTPConnection:
        return self.send("POST", "/v1/device/policy/poll", {"revision": revision, "wait": wait})

    def poll(self, revision: int = 0) -> Json:
        return dict(read_reply(self.begin_poll(revision, "0s")).expect(200))

    def report(self, revision: int, error: str | None = None) -> Reply:
        return self.request("POST", "/v1/device/policy/report",
                            {"revision": revision, "error": error})
