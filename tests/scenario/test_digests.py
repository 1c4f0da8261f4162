"""Alerts become few, timely notifications."""

from scripts.detent import wait_for
from tests.scenario.harness.clock import now_ms, to_ms
from tests.scenario.harness.events import (
    ALARMS, alarm, await_alerts, await_notifications, channel, notifications, post_events)
from tests.scenario.harness.receiver import Answer, Receiver
from tests.scenario.harness.server import Server, read_reply
from tests.scenario.harness.tasks import ids


def test_fifty_alerts_of_one_device_are_one_notification(
        server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, wait="3s")})
    before_ms = now_ms()
    for connection in [server.send("POST", "/v1/events", alarm("smoke")) for _ in range(50)]:
        read_reply(connection).expect(202)

    (notification,) = await_notifications(receiver, 1)
    assert receiver.calls[0].received_ms >= before_ms + 3000
    assert (notification["channel"], notification["group"], notification["count"]) == (
        "oncall", {"device.id": "gate"}, 50)
    assert sorted(ids(notification["alerts"])) == sorted(ids(await_alerts(server, 50)))


def test_a_cut_list_keeps_its_count(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, wait="2s")})
    post_events(server, [alarm("smoke")] * 500).expect(202)
    (notification,) = await_notifications(receiver, 1)
    assert 0 < len(notification["alerts"]) < notification["count"] == 500


def test_each_device_has_a_digest_of_its_own(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, wait="1s", every="1h")})
    post_events(server, [alarm("smoke", device) for device in "ababa"]).expect(202)
    sent = await_notifications(receiver, 2)
    assert {each["group"]["device.id"]: each["count"] for each in sent} == {"a": 3, "b": 2}


def test_a_group_is_notified_at_most_once_for_each_every_even_across_a_crash(
        server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, every="2s")})
    post_events(server, alarm("smoke")).expect(202)
    await_notifications(receiver, 1)
    server.crash_and_restart()
    post_events(server, [alarm("smoke")] * 3).expect(202)

    first, second = await_notifications(receiver, 2)
    assert (first["count"], second["count"]) == (1, 3)
    assert to_ms(second["created_at"]) >= to_ms(first["created_at"]) + 2000


def test_a_critical_alert_waits_for_nothing(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, wait="1h", every="1h")})
    post_events(server, alarm("smoke")).expect(202)
    for count in (1, 2):
        post_events(server, alarm("fire")).expect(202)
        sent = await_notifications(receiver, count)
    assert [alert["rule"] for each in sent for alert in each["alerts"]] == ["fire", "fire"]


def test_notify_chooses_the_channels_and_defaults_to_all(
        server: Server, receiver: Receiver) -> None:
    smoke = ALARMS["smoke"]
    server.start(
        rules={"all": smoke, "one": {**smoke, "notify": ["a"]}, "none": {**smoke, "notify": []}},
        channels={name: channel(receiver, wait="1s", path=f"/{name}") for name in "ab"})
    post_events(server, alarm("smoke")).expect(202)

    await_alerts(server, 3)
    await_notifications(receiver, 2)
    assert {call.path: sorted(alert["rule"] for alert in call.json["alerts"])
            for call in receiver.calls} == {"/a": ["all", "one"], "/b": ["all"]}


def test_a_failing_channel_holds_up_no_other(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS,
                 channels={name: channel(receiver, path=f"/{name}") for name in ("up", "down")})
    receiver.respond = lambda call: Answer(200 if call.path == "/up" else 500)
    post_events(server, [alarm("smoke", str(device)) for device in range(20)]).expect(202)
    assert {each["channel"] for each in await_notifications(receiver, 20)} == {"up"}


def test_a_notification_is_retried_unchanged_under_its_own_id(
        server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver)})
    receiver.script = [Answer(500), Answer(400)]  # unlike a task, it is not given up on a 400
    post_events(server, alarm("smoke")).expect(202)

    first, second, third = receiver.await_calls(3)
    assert first.body == second.body == third.body
    assert {call.headers["webhook-id"] for call in receiver.calls} == {first.json["id"]}
    assert second.received_ms >= first.received_ms + 1000
    assert third.received_ms >= second.received_ms + 2000


def test_an_open_digest_survives_a_crash(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver, wait="2s")})
    before_ms = now_ms()
    post_events(server, [alarm("smoke")] * 3).expect(202)
    wait_for("the digest to fill",
             lambda: server.call("GET", "/v1/channels")["channels"][0]["in_digests"] == 3)
    server.crash_and_restart()

    assert [each["count"] for each in await_notifications(receiver, 1)] == [3]
    assert receiver.calls[0].received_ms >= before_ms + 2000


def test_an_unsent_notification_survives_a_crash(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver)})
    receiver.respond = lambda call: Answer(503)
    post_events(server, alarm("smoke")).expect(202)
    wait_for("a refusal", lambda: any(call.status for call in receiver.calls))
    server.kill()

    receiver.respond = lambda call: Answer(200)
    server.start()
    await_notifications(receiver, 1)
    assert notifications(receiver) == [receiver.calls[0].json]
