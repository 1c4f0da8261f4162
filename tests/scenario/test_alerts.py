"""Posting events, the alerts that rules make of them, and listing those."""

import pytest

from tests.scenario.harness.events import (
    ALARMS, SSH_BRUTE_FORCE, alarm, await_alerts, failed_password, list_alerts, post_events)
from tests.scenario.harness.server import Json, Server
from tests.scenario.harness.tasks import ids

SOURCE = "192.0.2.1"


def post_failures(server: Server, *seconds: int) -> None:
    post_events(server, b"".join(failed_password(SOURCE, each) for each in seconds)).expect(202)


@pytest.mark.parametrize("media_type, body, count", [
    ("text/plain; charset=utf-8", b"Mar  1 10:00:00 gate app: SMOKE\r\n\r\n"
                                  b"2024-03-01T10:00:00Z gate app[1]: smoke", 2),
    ("application/x-ndjson", b'{"message": "smoke", "host": {"name": "gate"}}\n' * 2, 2),
    ("application/json", b'{"message": "smoke", "device": {"id": "gate"}}', 1),
    ("application/json", b'[{"message": "smoke", "host.name": "gate"}]', 1),
], ids=["lines", "json-lines", "object", "array"])
def test_each_content_type_gives_events(
        server: Server, media_type: str, body: bytes, count: int) -> None:
    server.start(rules=ALARMS)
    reply = server.request("POST", "/v1/events", body, {"Content-Type": media_type})
    assert reply.expect(202) == {"accepted": count}
    assert {alert["event"]["device.id"] for alert in await_alerts(server, count)} == {"gate"}


def test_an_event_that_names_no_host_belongs_to_its_sender(server: Server) -> None:
    server.start(rules=ALARMS)
    post_events(server, b"smoke").expect(202)
    assert await_alerts(server, 1)[0]["event"]["device.id"] == "127.0.0.1"


def test_a_refused_body_leaves_no_event_and_does_not_use_its_key(server: Server) -> None:
    server.start(rules=ALARMS)
    for media_type, body, status, cause in [
        ("application/x-ndjson", b'{"message": "smoke"}\n{"message"\n', 400, "line 2"),
        ("application/json", b'[{"message": "smoke"}, 7]', 400, "element"),
        ("application/xml", b"smoke", 415, "Content-Type"),
    ]:
        headers = {"Content-Type": media_type, "Idempotency-Key": "k"}
        detail = server.request("POST", "/v1/events", body, headers).expect_problem(status)
        assert cause.lower() in detail.lower()

    post_events(server, alarm("fire"), key="k").expect(202)
    assert await_alerts(server, 1)[0]["rule"] == "fire"
    assert server.count_rows("event_batches") == 1


def test_an_idempotency_key_takes_one_body_once_even_across_a_crash(server: Server) -> None:
    server.start(rules=ALARMS)
    for _ in range(2):
        for _ in range(2):
            assert post_events(server, [alarm("smoke")] * 2, key="k").expect(202) == {"accepted": 2}
        post_events(server, [alarm("smoke")], key="k").expect_problem(422)
        server.crash_and_restart()

    post_events(server, [alarm("smoke")] * 2, key="K").expect(202)
    await_alerts(server, 4)
    assert server.count_rows("event_batches") == 2


def test_an_alert_opens_at_the_threshold_and_counts_until_its_group_is_quiet(
        server: Server) -> None:
    server.start(rules={"ssh-brute-force": SSH_BRUTE_FORCE})
    post_failures(server, 0, 1, 2, 3, 4)
    (opened,) = await_alerts(server, 5)
    assert (opened["group"], opened["first_seen"], opened["last_seen"]) == (
        {"source.ip": SOURCE}, "2024-03-01T10:00:00.000Z", "2024-03-01T10:00:04.000Z")

    post_failures(server, 50, 100)
    post_failures(server, 200)  # after the quiet, and alone
    post_failures(server, 300, 301, 302, 303, 304)
    second, first = await_alerts(server, 12)
    assert first == {**opened, "count": 7, "last_seen": "2024-03-01T10:01:40.000Z"}
    assert second["first_seen"] == "2024-03-01T10:05:00.000Z"


def test_a_half_filled_window_and_an_open_alert_survive_a_crash(server: Server) -> None:
    server.start()
    post_failures(server, 0, 1, 2)
    server.crash_and_restart()
    post_failures(server, 3, 4)
    opened = await_alerts(server, 5)

    server.crash_and_restart()
    post_failures(server, 5)
    assert ids(await_alerts(server, 6)) == ids(opened)


def test_an_event_that_lacks_a_by_field_is_counted_in_a_metric_and_no_group(server: Server) -> None:
    threshold = {"count": 2, "within": "1h", "by": ["user.name"]}
    server.start(rules={"smoke": {**ALARMS["smoke"], "threshold": threshold}})
    events = [alarm("smoke")] * 3 + [{**alarm("smoke"), "user.name": "ann"}] * 2
    for _ in range(2):
        post_events(server, events, key="k").expect(202)

    assert [alert["group"] for alert in await_alerts(server, 2)] == [{"user.name": "ann"}]
    assert server.metric("detent_events_ungrouped_total") == 3
    assert server.metric("detent_events_total") == 5


def test_alerts_are_listed_newest_first_in_pages_that_new_alerts_do_not_shift(
        server: Server) -> None:
    def add_alert(number: int) -> None:
        post_events(server, alarm("smoke", device=str(number))).expect(202)
        await_alerts(server, number + 1)

    def devices(page: Json) -> str:
        return "".join(alert["event"]["device.id"] for alert in page["alerts"])

    server.start(rules=ALARMS)
    assert list_alerts(server) == []
    for number in range(5):
        add_alert(number)

    pages = [server.request("GET", "/v1/alerts?limit=2").expect(200)]
    add_alert(5)
    while "next" in pages[-1]:
        path = f"/v1/alerts?limit=2&before={pages[-1]['next']}"
        pages.append(server.request("GET", path).expect(200))
    assert [devices(page) for page in pages] == ["43", "21", "0"]
