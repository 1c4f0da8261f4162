"""Schedules that run a handler for each device, and take its output in as events."""

import json
import sys
from collections import Counter

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.devices import put_device
from tests.scenario.harness.events import ALARMS, alarm, await_alerts
from tests.scenario.harness.receiver import Answer, Receiver
from tests.scenario.harness.server import Json, Server
from tests.scenario.harness.shell import Shell

YEARLY = {"logs": {"cron": "@yearly", "queue": "fetch", "devices": "edge"}}


def ended_ticks(server: Server) -> list[Json]:
    ticks = server.request("GET", "/v1/schedules/logs/ticks").expect(200)["ticks"]
    return [tick for tick in ticks if "devices" in tick and tick["status"] != "RUNNING"]


def collect_once(server: Server) -> Json:
    """From the one device of the group. Gives its task."""
    put_device(server, "fw-1", group="edge", labels={"at": "b"}, tz="Asia/Shanghai").expect(201)
    server.request("POST", "/v1/schedules/logs/run").expect(201)
    wait_for("the tick to end", lambda: ended_ticks(server))
    (tick,) = ended_ticks(server)
    return dict(server.request("GET", f"/v1/queues/fetch/tasks/{tick['task_id']}").expect(200))


def program(script: str) -> Json:
    return {"fetch": {"exec": [sys.executable, "-c", script], "timeout": "20s"}}


def test_standard_output_alone_becomes_the_devices_events(server: Server) -> None:
    server.start(rules=ALARMS, schedules=YEARLY, queues=program("""
import json, sys
print("smoke", file=sys.stderr)
print("filler\\r\\n" * 50000)
print("2024-03-01 18:00:00", json.load(sys.stdin)["device"]["labels"]["at"], "app: smoke")
"""))
    task = collect_once(server)
    assert (task["status"], task["history"][0]["output"]) == ("SUCCESS", "smoke\n")
    event = await_alerts(server, 1)[0]["event"]
    assert (event["device.id"], event["host.name"]) == ("fw-1", "b")
    assert event["@timestamp"] == "2024-03-01T10:00:00.000Z"
    assert server.metric("detent_events_total") == 50001


def test_only_the_answer_that_succeeds_counts(server: Server, receiver: Receiver) -> None:
    body = b"\xef\xbb\xbf" + json.dumps([alarm("smoke", "other")] * 200, indent=1).encode()
    receiver.script = [Answer(500, body=body), Answer(200, body=body)]
    server.start(rules=ALARMS, schedules=YEARLY,
                 queues={"fetch": receiver.as_handler(retry={"backoff": "1ms"})})
    assert collect_once(server)["attempt"] == 2
    assert {alert["event"]["device.id"] for alert in await_alerts(server, 200)} == {"fw-1"}


@pytest.mark.parametrize("output, cause", [("'a' * 2**20", "1 MiB"), ("[1]", "element")])
def test_output_that_cannot_be_taken_fails_its_task(server: Server, output: str,
                                                    cause: str) -> None:
    server.start(schedules=YEARLY, queues=program(f"print({output})"))
    task = collect_once(server)
    assert task["status"] == "RETRY_NOT_NEEDED"
    assert cause in task["error"]
    assert server.count_rows("event_batches") == 0


def test_each_device_counts_once_in_a_tick_through_crashes(server: Server, receiver: Receiver,
                                                           shell: Shell) -> None:
    receiver.respond = lambda call: Answer(
        body=json.dumps({"message": "smoke", "tick": call.json["tick"]}).encode())
    server.start(rules=ALARMS, queues={"fetch": receiver.as_handler(timeout="1s", concurrency=4)})
    devices = [f"fw-{i}" for i in range(40)]
    for device in devices:
        put_device(server, device, group="edge").expect(201)
    put_device(server, "outsider").expect(201)
    shell.output("schedule set logs --every 2s --queue fetch --devices edge --overlap queue")

    for call_count in 5, 15, 25:
        receiver.await_calls(call_count)
        server.crash_and_restart()
    tick = min(call.json["tick"] for call in receiver.calls)

    def heard() -> Counter[str]:
        alerts = server.request("GET", "/v1/alerts?limit=1000").expect(200)["alerts"]
        return Counter(alert["event"]["device.id"] for alert in alerts
                       if alert["event"]["tick"] == tick)

    wait_for("that tick to end", lambda: tick in [each["tick"] for each in ended_ticks(server)])
    wait_for("its alerts", lambda: len(heard()) == len(devices))
    assert heard() == Counter(devices)


@pytest.mark.parametrize("field, value", [
    ("shards", 2), ("key", "k"), ("jitter", "1s"), ("overlap", "replace"), ("devices", "a b")])
def test_what_does_not_go_with_devices_is_refused(shared_server: Server, field: str,
                                                  value: object) -> None:
    reply = shared_server.request("PUT", "/v1/schedules/logs", {**YEARLY["logs"], field: value})
    assert f"'{field}'" in reply.expect_problem(400)
