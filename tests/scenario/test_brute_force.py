"""The main job end to end: an sshd log becomes notifications that name exactly its attackers."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.disks import FaultyDisk
from tests.scenario.harness.events import (
    SSH_BRUTE_FORCE, channel, failed_password, list_alerts, notifications, post_events)
from tests.scenario.harness.receiver import Answer, Receiver
from tests.scenario.harness.server import Json, Server
from tests.scenario.harness.tasks import ids


@dataclass
class Log:
    lines: list[bytes]
    batch_lines: int
    attackers: set[str]
    failures: dict[str, int]  # of each source, in the whole log


def real_log() -> Log:
    if "DETENT_CORPUS" not in os.environ:
        pytest.skip("DETENT_CORPUS does not name the folder with loghub/OpenSSH_2k.log")
    path = Path(os.environ["DETENT_CORPUS"], "loghub", "OpenSSH_2k.log")
    expected = json.loads(path.with_suffix(".expected.json").read_text())
    return Log(path.read_bytes().splitlines(keepends=True), 100,
               set(expected["sources_with_5_in_60s"]), expected["failed_passwords_by_source"])


def made_up_log() -> Log:
    """Each window spans batches. One lost line hides an attacker, and one doubled line adds one."""
    attackers = {"192.0.2.1": [0, 10, 20, 30, 40], "192.0.2.2": [5, 25, 45, 55, 64]}
    others = {"192.0.2.3": [1, 11, 21, 31], "192.0.2.4": [2, 22, 42, 52, 63]}
    seconds = attackers | others
    events = sorted((second, source) for source in seconds for second in seconds[source])
    return Log([failed_password(source, second) for second, source in events], 3,
               set(attackers), {source: len(seconds[source]) for source in seconds})


@pytest.fixture(params=[real_log, made_up_log])
def log(request: pytest.FixtureRequest) -> Log:
    made: Log = request.param()
    return made


def start(server: Server, receiver: Receiver, **sections: object) -> None:
    server.start(channels={"oncall": channel(receiver, wait="100ms", every="300ms")}, **sections)


def start_with_own_rule(server: Server, receiver: Receiver) -> None:
    start(server, receiver, builtin_rules=False, rules={"ssh-brute-force": SSH_BRUTE_FORCE})


def assert_attackers_are_named(server: Server, receiver: Receiver, log: Log) -> None:
    def notified() -> list[Json]:
        return [alert for each in notifications(receiver) for alert in each["alerts"]]

    def sources() -> set[str]:
        return {alert["group"]["source.ip"] for alert in notified()}

    wait_for("every attacker to be named", lambda: sources() >= log.attackers)
    wait_for("every alert to be sent",
             lambda: set(ids(notified())) >= set(ids(list_alerts(server))))

    alerts = list_alerts(server)
    assert sources() == log.attackers
    assert sorted(ids(notified())) == sorted(ids(alerts))
    assert {(alert["rule"], alert["severity"]) for alert in alerts} == {("ssh-brute-force", "high")}
    for source in log.attackers:
        counted = sum(each["count"] for each in alerts if each["group"]["source.ip"] == source)
        assert 5 <= counted <= log.failures[source]


def test_a_log_names_exactly_its_attackers(server: Server, receiver: Receiver, log: Log) -> None:
    start_with_own_rule(server, receiver)
    assert post_events(server, b"".join(log.lines)).expect(202) == {"accepted": len(log.lines)}
    assert_attackers_are_named(server, receiver, log)


def test_the_built_in_rule_names_them_too(server: Server, receiver: Receiver, log: Log) -> None:
    start(server, receiver, builtin_rules=["ssh-brute-force"])
    post_events(server, b"".join(log.lines)).expect(202)
    assert_attackers_are_named(server, receiver, log)


def test_kills_between_batches_and_a_failing_receiver_change_nothing(
        server: Server, receiver: Receiver, log: Log) -> None:
    start_with_own_rule(server, receiver)
    receiver.script = [Answer(500), Answer(503)]
    for first in range(0, len(log.lines), log.batch_lines):
        post_events(server, b"".join(log.lines[first:first + log.batch_lines])).expect(202)
        server.crash_and_restart()
    assert_attackers_are_named(server, receiver, log)


def test_send_doubles_nothing_when_the_server_dies_between_write_and_answer(
        server: Server, receiver: Receiver, faulty_disk: FaultyDisk, log: Log,
        tmp_path: Path) -> None:
    path = tmp_path / "auth.log"
    path.write_bytes(b"".join(log.lines))
    start_with_own_rule(server, receiver)

    with ThreadPoolExecutor() as pool:
        with faulty_disk.cue("hold"):
            sending = pool.submit(server.run, "send", path, "--url", server.url)
            wait_for("the first batch to be written", faulty_disk.is_holding_a_sync)
            server.kill()
        server.start()
        sent = sending.result()

    assert (sent.returncode, sent.stdout) == (0, f"{len(log.lines)} events accepted\n"), sent.stderr
    assert_attackers_are_named(server, receiver, log)
