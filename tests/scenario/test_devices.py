"""The registry of devices, their tokens, and their silence."""

import socket
import struct
import time
import uuid

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.devices import Device, list_devices, path_of, put_device
from tests.scenario.harness.disks import SmallDisk
from tests.scenario.harness.events import (ALARMS, alarm, await_alerts, await_notifications,
                                           channel, list_alerts, post_events)
from tests.scenario.harness.receiver import Receiver
from tests.scenario.harness.server import Reply, Server
from tests.scenario.harness.shell import Shell


def ids(server: Server, query: str = "") -> list[str]:
    return [device["id"] for device in list_devices(server, query)]


def enrol(server: Server, token: str, device_id: str, key: str | None = None,
          **fields: object) -> Reply:
    return server.request("POST", f"{path_of(device_id)}/enrol", fields,
                          {"Authorization": f"Bearer {token}", "Idempotency-Key": key})


def make_shared_token(server: Server) -> str:
    body = {"name": "shared", "scopes": ["enrol"]}
    return str(server.request("POST", "/v1/tokens", body).expect(201)["token"])


def own_id(server: Server, token: str) -> str | None:
    reply = server.request("GET", "/v1/device", None, {"Authorization": f"Bearer {token}"})
    return None if reply.status == 401 else str(reply.expect(200)["id"])


def test_the_registry_survives_a_crash_and_is_listed_by_filters(server: Server) -> None:
    server.start()
    put_device(server, "防火墙/1", group="edge", labels={"site": "b"}, tz="Asia/Shanghai").expect(201)
    put_device(server, "sly", labels={"note": '","site":"b"', "website": "b"}).expect(201)
    post_events(server, b"Jan  1 00:00:00 gate sshd[1]: hello\n").expect(202)
    wait_for("gate to be known", lambda: len(ids(server)) == 3)
    server.crash_and_restart()

    assert ids(server) == ["gate", "sly", "防火墙/1"]
    assert ids(server, "group=edge") == ids(server, "label=site%3Db") == ["防火墙/1"]
    first = server.request("GET", "/v1/devices?limit=2").expect(200)
    assert ids(server, f"before={first['next']}") == ["防火墙/1"]

    moved = put_device(server, "防火墙/1", group="core").expect(200)
    assert (moved["labels"], moved["tz"]) == ({"site": "b"}, "Asia/Shanghai")
    assert "tz" not in put_device(server, "防火墙/1", tz="").expect(200)
    server.request("DELETE", path_of("sly")).expect(200)
    server.request("GET", path_of("sly")).expect_problem(404)
    assert server.request("GET", "/v1/device-groups").expect(200)["groups"] == [
        {"name": "core", "devices": 1, "silent": 0}, {"name": "default", "devices": 1, "silent": 0}]
    assert server.metric('detent_devices{group="core",status="active"}') == 1


@pytest.mark.parametrize("body, named", [
    ({"group": "a b"}, "group"), ({"tz": "Mars/Base"}, "tz"), ({"labels": ["a"]}, "labels"),
    ({"labels": {"a": 1}}, "labels.a"), ({"labels": {"a b": "c"}}, "labels"),
    ({"labels": {"a": "\0"}}, "labels.a"), (b'{"labels": {"a": "1", "a": "2"}}', "labels"),
])
def test_a_bad_field_is_refused_by_name(shared_server: Server, body: object, named: str) -> None:
    assert f"'{named}'" in shared_server.request("PUT", path_of("x"), body).expect_problem(400)
    assert ids(shared_server) == []


def test_a_device_cannot_report_as_another(server: Server) -> None:
    server.start(rules=ALARMS)
    device = Device(server, "fw-1", tz="Asia/Shanghai")
    device.request("POST", "/v1/events", [alarm("smoke", "fw-2"), {
        "message": "smoke", "device": {"id": "fw-3"}}], Idempotency_Key="1").expect(202)
    device.request("POST", "/v1/events", b"2024-03-01 18:00:00 fw-4 app: smoke",
                   Content_Type="text/plain").expect(202)

    events = [alert["event"] for alert in await_alerts(server, 3)]
    assert [event["device.id"] for event in events] == ["fw-1"] * 3
    assert events[0]["@timestamp"] == "2024-03-01T10:00:00.000Z"
    assert ids(server) == ["fw-1"]
    stored = server.request("GET", "/v1/events").expect(200)["events"]
    assert [event["device.id"] for event in stored] == ["fw-1"] * 3

    other = Device(server, "fw-2")
    other.request("POST", "/v1/events", alarm("smoke"), Idempotency_Key="1").expect(202)
    await_alerts(server, 4)


def test_a_devices_token_opens_nothing_else_and_ends_when_revoked(server: Server) -> None:
    server.start()
    device = Device(server, "fw-1")
    for method, path in [("GET", "/v1/devices"), ("GET", device.path), ("PUT", device.path),
                         ("POST", "/v1/devices/fw-2/enrol"), ("GET", "/v1/me"),
                         ("GET", "/v1/status"), ("GET", "/v1/queues/q")]:
        device.request(method, path).expect_problem(403, "FORBIDDEN")
    server.request("GET", "/v1/device").expect_problem(403, "FORBIDDEN")
    server.crash_and_restart()

    assert own_id(server, device.token) == "fw-1"
    assert own_id(server, device.token[:-1] + "x") is None
    random = device.token.rpartition("_")[2]
    assert not any(random.encode() in file.read_bytes() for file in server.data.iterdir())
    assert "enrolled_at" not in server.request("DELETE", f"{device.path}/token").expect(200)
    assert own_id(server, device.token) is None
    assert random not in server.log()


def test_devices_that_hang_up_while_they_are_checked_do_no_harm(server: Server) -> None:
    server.start()
    device = Device(server, "fw-1")
    requests = [("/v1/events", alarm("hi")), ("/v1/device/policy/poll", {"wait": "5m"})]
    for path, body in requests * 50:
        connection = device.send("POST", path, body)
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()
    assert own_id(server, device.token) == "fw-1"
    server.await_metric("detent_long_polls", 0)


def test_a_shared_token_takes_over_no_device(server: Server) -> None:
    server.start(devices={"open_groups": ["guests"]})
    shared, key = make_shared_token(server), str(uuid.uuid4())
    lost = enrol(server, shared, "a", key, group="guests").expect(201)["token"]
    for other_key in None, str(uuid.uuid4()):
        enrol(server, shared, "a", other_key).expect_problem(409, "ALREADY_ENROLLED")
    assert own_id(server, lost) == "a"

    repeated = enrol(server, shared, "a", key, group="guests").expect(201)["token"]
    assert (own_id(server, lost), own_id(server, repeated)) == (None, "a")
    server.request("DELETE", f"{path_of('a')}/token").expect(200)
    enrol(server, shared, "a").expect(201)

    enrol(server, shared, "b", "host-b").expect_problem(400)
    assert "open_groups" in enrol(server, shared, "b", group="vault").expect_problem(403)
    put_device(server, "b", group="edge").expect(201)
    assert enrol(server, shared, "b", group="guests").expect(201)["group"] == "edge"


def test_invented_hosts_leave_room_for_enrolment(server: Server) -> None:
    server.start(limits={"devices": 10})
    post_events(server, [alarm("hi", f"host-{i}") for i in range(50)]).expect(202)
    server.await_metric("detent_devices_turned_away_total", 41)
    Device(server, "real")
    put_device(server, "more").expect_problem(429, "TOO_MANY_DEVICES")


def test_many_fall_silent_in_one_notification_and_return_after_a_crash(
        server: Server, receiver: Receiver) -> None:
    beats = [alarm("hi", f"host-{i}") for i in range(300)]
    sections = {"channels": {"oncall": channel(receiver, wait="4s")}}
    server.start(devices={"watch": {"default": {"silence": "1s"}}}, **sections)
    post_events(server, beats).expect(202)
    (notification,) = await_notifications(receiver, 1)
    assert notification["count"] == 300
    assert notification["alerts"][0]["rule"] == "device-silent"

    server.configure(devices={"watch": {"default": {"silence": "1h"}}}, **sections)
    server.crash_and_restart()
    assert len(ids(server, "status=silent&limit=1000")) == 300
    post_events(server, beats[:2] * 2).expect(202)
    returns = await_alerts(server, 302)[:2]
    assert sorted((alert["rule"], alert["group"]["device.id"]) for alert in returns) == [
        ("device-returned", "host-0"), ("device-returned", "host-1")]


@pytest.mark.parametrize("crashes", [False, True])
def test_a_device_that_is_still_away_after_its_maintenance_is_told_of(
        server: Server, receiver: Receiver, crashes: bool) -> None:
    sections = {"channels": {"oncall": channel(receiver, wait="10ms")}}
    server.start(devices={"watch": {"default": {"silence": "1s"}}}, **sections)
    maintenance = {"match": {"device.id": "fw-*"}, "duration": "1h"}
    silence = server.request("POST", "/v1/silences", maintenance).expect(201)
    post_events(server, [alarm("hi", "fw-away"), alarm("hi", "fw-back")]).expect(202)
    await_alerts(server, 2)
    server.configure(devices={"watch": {"default": {"silence": "1h"}}}, **sections)
    server.request("POST", "/v1/reload").expect(200)
    post_events(server, [alarm("hi", "fw-back")]).expect(202)
    await_alerts(server, 3)
    if crashes:
        server.crash_and_restart()
    assert receiver.calls == []

    server.request("DELETE", f"/v1/silences/{silence['id']}").expect(200)
    (notification,) = await_notifications(receiver, 1)
    assert [alert["group"] for alert in notification["alerts"]] == [{"device.id": "fw-away"}]
    wait_for("its row to go", lambda: server.count_rows("standing_alerts") == 0)


def test_a_full_disk_is_not_taken_for_the_silence_of_devices(
        server: Server, small_disk: SmallDisk) -> None:
    server.start(devices={"watch": {"default": {"silence": "2s"}}}, limits={"disk_reserve": "8MiB"})
    post_events(server, [alarm("hi")]).expect(202)
    small_disk.fill(leave_bytes=4 * 2**20)
    server.await_metric("detent_disk_low", 1)
    time.sleep(5)  # past the limit, and the two seconds that an alert may take
    post_events(server, [alarm("hi")]).expect_problem(503)
    assert list_alerts(server) == []

    small_disk.free()
    assert await_alerts(server, 1)[0]["rule"] == "device-silent"


def test_a_clean_stop_keeps_the_last_seen_times(server: Server) -> None:
    server.start()
    seen = Device(server, "a").request("GET", "/v1/device").expect(200)["last_seen"]
    server.stop()
    server.start()
    assert list_devices(server)[0]["last_seen"] == seen


def test_the_commands(server: Server, shell: Shell) -> None:
    server.start()
    shown = shell.record("device set fw-1 --group edge --label site=a=b --label rack=7")
    assert (shown["group"], shown["labels"]) == ("edge", "site=a=b rack=7")
    assert "NAME=VALUE" in shell.refusal(2, "device set fw-1 --label site")
    token = shell.output("device enrol fw-1").strip()
    assert own_id(server, token) == "fw-1"
    assert [row["DEVICE"] for row in shell.table("device list --label site=a=b")] == ["fw-1"]
    assert shell.table("device groups")[0]["DEVICES"] == "1"
    shell.output("device revoke fw-1")
    assert own_id(server, token) is None
    shell.output("device delete fw-1")
    shell.refusal(3, "device show fw-1")
