"""What people do about alerts, and what a channel in trouble gets, in the real program."""

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.events import (
    ALARMS, alarm, await_alerts, await_notifications, channel, list_alerts, notifications,
    post_events)
from tests.scenario.harness.receiver import Answer, Receiver
from tests.scenario.harness.server import Json, Server, read_reply
from tests.scenario.harness.shell import Shell
from tests.scenario.harness.tasks import ids

FOR_ONCALL = {name: {**rule, "notify": ["oncall"]} for name, rule in ALARMS.items()}


def await_fates(server: Server, alert: Json, *statuses: str) -> list[Json]:
    def fates() -> list[Json]:
        return list(server.request("GET", f"/v1/alerts/{alert['id']}").expect(200)["channels"])

    wait_for(f"{statuses}", lambda: tuple(fate["status"] for fate in fates()) == statuses)
    return fates()


def test_an_alert_is_acknowledged_and_resolved(server: Server, shell: Shell) -> None:
    server.start(rules=ALARMS)
    post_events(server, [alarm("smoke"), alarm("fire")]).expect(202)
    await_alerts(server, 2)
    (alert,) = shell.json("alert list --severity CRITICAL --status open")["alerts"]
    path = f"/v1/alerts/{alert['id']}"

    assert "by ada" in shell.output(f"alert ack {alert['id']} --by ada --comment 'On it'")
    repeated = server.request("POST", f"{path}/acknowledge", {"by": "bob"}).expect(200)
    assert (repeated["acknowledged"]["by"], repeated["acknowledged"]["comment"]) == ("ada", "On it")
    assert "by admin" in shell.output(f"alert resolve {alert['id']}")
    server.request("POST", f"{path}/acknowledge").expect_problem(409, "ALERT_RESOLVED")

    server.crash_and_restart()
    assert shell.record(f"alert show {alert['id']}")["status"] == "resolved"
    assert [row["RULE"] for row in shell.table("alert list --status open")] == ["smoke"]
    assert [row["STATUS"] for row in shell.table("alert list --rule fire")] == ["resolved"]
    assert "'status'" in server.request("GET", "/v1/alerts?status=x").expect_problem(400)
    server.request("GET", f"{path}0").expect_problem(404)
    server.request("POST", f"{path}0/resolve").expect_problem(404)


def test_a_resolution_is_sent_after_a_crash(server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS, channels={"oncall": {**channel(receiver), "resolutions": True}})
    post_events(server, alarm("smoke")).expect(202)
    (alert,) = await_alerts(server, 1)
    await_fates(server, alert, "delivered")
    server.crash_and_restart()
    server.request("POST", f"/v1/alerts/{alert['id']}/resolve").expect(200)
    assert [(each["kind"], ids(each["alerts"])) for each in await_notifications(receiver, 2)] == [
        ("opened", [alert["id"]]), ("resolved", [alert["id"]])]


def test_an_alert_that_nobody_acknowledges_escalates(server: Server, receiver: Receiver) -> None:
    server.start(rules=FOR_ONCALL, channels={
        "oncall": {**channel(receiver), "escalate": {"to": "boss", "after": "100ms"}},
        "boss": channel(receiver, wait="1h")})
    post_events(server, alarm("smoke")).expect(202)
    fates = await_fates(server, await_alerts(server, 1)[0], "delivered", "delivered")
    assert {(fate["channel"], fate["kind"], fate["notification"]) for fate in fates} == {
        (each["channel"], each["kind"], each["id"]) for each in notifications(receiver)}
    assert server.metric('detent_channel_escalated_total{channel="boss"}') == 1


def test_a_storm_into_a_slow_channel_is_a_few_notifications(
        server: Server, receiver: Receiver) -> None:
    server.start(rules=ALARMS,
                 channels={"oncall": {**channel(receiver), "rate": {"max": 2, "per": "1s"}}})
    post_events(server, [alarm("smoke", str(device)) for device in range(3000)]).expect(202)
    wait_for("all", lambda: sum(each["count"] for each in notifications(receiver)) == 3000)
    assert len(receiver.calls) < 50
    assert server.metric('detent_channel_merged_total{channel="oncall"}') >= 1
    wait_for("their fates", lambda: all(
        alert["channels"][0]["status"] == "delivered" for alert in list_alerts(server)))


def test_a_dead_notification_goes_to_the_fallback_and_can_be_sent_again(
        server: Server, receiver: Receiver, shell: Shell) -> None:
    server.start(rules=FOR_ONCALL, channels={
        "oncall": {**channel(receiver), "fallback": "spare"}, "spare": channel(receiver, "1h")})
    receiver.script = [Answer(410)]
    post_events(server, alarm("smoke")).expect(202)
    (alert,) = await_alerts(server, 1)
    failed, passed = await_fates(server, alert, "failed", "delivered")
    assert (passed["channel"], passed["fallback_for"]) == ("spare", "oncall")

    (dead,) = shell.table("notification list --status failed --channel oncall")
    assert (dead["ID"], dead["PASSED TO"]) == (failed["notification"], "spare")
    assert "410" in server.request("GET", f"/v1/notifications/{dead['ID']}").expect(200)["error"]
    shell.output(f"notification resend {dead['ID']}")
    await_fates(server, alert, "delivered", "delivered")
    assert receiver.calls[2].body == receiver.calls[0].body
    server.request("POST", f"/v1/notifications/{dead['ID']}/resend").expect_problem(409)


@pytest.mark.parametrize("channels, cause", [
    ({"a": {"fallback": "a"}}, "a.fallback: goes round in a circle: a, a"),
    ({"a": {"fallback": "b"}, "b": {"fallback": "c"}, "c": {"fallback": {"to": "b"}}},
     "b.fallback: goes round in a circle: b, c, b"),
    ({"a": {"escalate": {"to": "x", "after": "1m"}}}, "a.escalate: there is no channel 'x'"),
    ({"a": {"resolutions": "maybe"}}, "a.resolutions: must be true or false"),
])
def test_check_refuses_a_channel_that_leads_nowhere(
        server: Server, channels: Json, cause: str) -> None:
    server.configure(channels={
        name: {"webhook": {"url": "http://127.0.0.1:1/"}, **own} for name, own in channels.items()})
    result = server.run("check", "--config", server.config)
    assert result.returncode != 0
    assert cause in result.stderr


def test_a_silence_outlasts_a_crash_and_a_reload_until_it_is_ended(
        server: Server, receiver: Receiver, shell: Shell) -> None:
    server.start(rules=ALARMS, channels={"oncall": channel(receiver)})
    silence = shell.output(
        "silence add --match rule=fire --match 'device.id|startswith=ga' --duration 1h").strip()
    server.crash_and_restart()
    server.request("POST", "/v1/reload").expect(200)
    post_events(server, alarm("fire")).expect(202)
    (alert,) = await_alerts(server, 1)
    assert await_fates(server, alert, "silenced")[0]["silence"] == silence
    assert silence in shell.output(f"alert show {alert['id']}")
    assert server.metric('detent_channel_silenced_total{channel="oncall"}') == 1
    assert [row["ID"] for row in shell.table("silence list --status active")] == [silence]

    shell.output(f"silence end {silence}")
    assert shell.record(f"silence show {silence}")["status"] == "ended"
    post_events(server, alarm("fire")).expect(202)
    assert alert["id"] not in ids(await_notifications(receiver, 1)[0]["alerts"])
    assert server.metric("detent_silences") == 0


@pytest.mark.parametrize("body, field", [
    ({"duration": "1h"}, "match"),
    ({"match": {}, "duration": "1h"}, "match"),
    ({"match": {"a": {"b": 1}}, "duration": "1h"}, "match"),
    ({"match": {"a": []}, "duration": "1h"}, "match"),
    ({"match": {"a": "\0"}, "duration": "1h"}, "match"),
    ({"match": {"a|re": "("}, "duration": "1h"}, "match"),
    ({"match": {"a": "b"}}, "duration"),
    ({"match": {"a": "b"}, "ends_at": "2001-01-01T00:00:00Z"}, "ends_at"),
])
def test_a_bad_silence_is_refused_by_name(shared_server: Server, body: Json, field: str) -> None:
    assert f"'{field}'" in shared_server.request("POST", "/v1/silences", body).expect_problem(400)
    assert shared_server.count_rows("silences") == 0


def test_silences_are_made_once_for_a_key_and_have_a_bound(server: Server) -> None:
    server.start()
    body: Json = {"match": {"a": "b"}, "duration": "1h"}
    key = {"Idempotency-Key": "k"}
    first = server.request("POST", "/v1/silences", body, key).expect(201)
    assert server.request("POST", "/v1/silences", body, key).expect(201) == first
    server.request("POST", "/v1/silences", {**body, "by": "x"}, key).expect_problem(422)

    for _ in range(9):
        for connection in [server.send("POST", "/v1/silences", body) for _ in range(111)]:
            read_reply(connection).expect(201)
    server.request("POST", "/v1/silences", body).expect_problem(429, "TOO_MANY_SILENCES")
    server.request("DELETE", f"/v1/silences/{first['id']}").expect(200)
    server.request("POST", "/v1/silences", body).expect(201)


def test_a_silence_for_a_device_catches_its_falling_silent(
        server: Server, receiver: Receiver, shell: Shell) -> None:
    server.start(devices={"watch": {"default": {"silence": "1s"}}},
                 channels={"oncall": channel(receiver)})
    shell.output("silence add --match device.id=fw-1 --duration 1h")
    post_events(server, [alarm("hi", "fw-1"), alarm("hi", "fw-2")]).expect(202)
    alerts = {alert["group"]["device.id"]: alert for alert in await_alerts(server, 2)}
    await_fates(server, alerts["fw-2"], "delivered")
    await_fates(server, alerts["fw-1"], "silenced")


@pytest.mark.parametrize("is_watched", [True, False])
def test_a_devices_return_leaves_no_alert_open(server: Server, is_watched: bool) -> None:
    server.start(devices={"watch": {"default": {"silence": "1s"}}})
    post_events(server, alarm("hi")).expect(202)
    assert await_alerts(server, 1)[0]["status"] == "open"

    server.configure(devices={"watch": {"default": {"silence": "1h"}} if is_watched else {}})
    server.crash_and_restart()
    post_events(server, alarm("hi")).expect(202)
    wait_for("its resolution", lambda: list_alerts(server)[-1]["status"] == "resolved")
    assert [alert["status"] for alert in list_alerts(server)] == ["resolved"] * (1 + is_watched)
