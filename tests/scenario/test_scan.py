"""`detent scan`, and the built-in rules as it and the server run them."""

import gzip
import json
import os
import pty
import random
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from scripts.detent import BINARY, PATIENCE_S
from tests.scenario.harness.events import await_alerts, failed_password, post_events
from tests.scenario.harness.server import Json, Server
from tests.scenario.test_brute_force import real_log

START = datetime(2023, 12, 31, 23, 59, 50, tzinfo=timezone.utc)


def line(second: int, text: str) -> str:
    return f"{(START + timedelta(seconds=second)).isoformat()} gate {text}\n"


def login(second: int, outcome: str, user: str, source: str) -> str:
    return line(second, f"sshd[7]: {outcome} password for {user} from {source} port 4022 ssh2")


def packet(second: int, verdict: str, source: str, port: int,
           origin: str = "TCP SPT=4022") -> str:
    return line(second, f"kernel: [UFW {verdict}] IN=eth0 OUT= SRC={source} DST=192.0.2.254 "
                        f"PROTO={origin} DPT={port}")


def prompt(second: int, problem: str, user: str, source: str) -> str:
    return line(second, f"sshd[7]: error: PAM: {problem} for {user} from {source}")


def mail_login(second: int, module: str, outcome: str) -> str:
    return line(second, f"auth: {module}(dovecot:auth): authentication {outcome}; logname= uid=0 "
                        "euid=0 tty=dovecot ruser=ada rhost=198.51.100.9 user=ada")


def suricata(second: int, priority: int) -> str:
    event = {"timestamp": (START + timedelta(seconds=second)).isoformat(), "event_type": "alert",
             "src_ip": "192.0.2.5", "alert": {"signature": "An exploit", "severity": priority}}
    return json.dumps(event) + "\n"


ATTACKS = [
    *(login(i, "Failed", "root", f"2001:db8::{i}") for i in range(5)),
    *(login(30 * i, "Failed", f"user{i}", "192.0.2.2") for i in range(10)),
    *(login(60 * i, "Failed", "ada", "192.0.2.3") for i in range(5)),
    login(300, "Accepted", "ada", "192.0.2.3"),
    *(packet(i, "BLOCK", "192.0.2.4", 1000 + i) for i in range(15)),
    *(packet(i, "BLOCK", "192.0.2.6", 20 + i, "TCP SPT=53") for i in range(15)),
    *(prompt(i, "Authentication failure", "root", "192.0.2.7") for i in range(3)),
    prompt(3, "Authentication error", "root", "::ffff:192.0.2.7"),
    prompt(4, "authentication error", "root", "192.0.2.7 via 192.0.2.254"),
    suricata(20, priority=1),
]
ALERTS = [
    ("login-after-failures", {"source.ip": "192.0.2.3"}, 6),
    ("password-spraying", {"source.ip": "192.0.2.2"}, 10),
    ("port-scan", {"source.ip": "192.0.2.4"}, 15),
    ("port-scan", {"source.ip": "192.0.2.6"}, 15),
    ("sensor-alert", {}, 1),
    ("ssh-brute-force", {"source.ip": "2001:db8::/64"}, 5),
    ("ssh-prompt-brute-force", {"source.address": "192.0.2.7"}, 5),
]

# Each falls just short of a rule.
NOISE = [
    *(login(i, "Failed", "root", f"2001:db8:1:{i}::1") for i in range(5)),
    *(login(30 * i, "Failed", f"user{i % 9}", "198.51.100.2") for i in range(12)),
    *(login(i, "Failed", "ada", "198.51.100.3") for i in range(4)),
    login(5, "Accepted", "ada", "198.51.100.3"),
    *(packet(i, "BLOCK", "198.51.100.4", 1000 + i % 14) for i in range(30)),
    *(packet(i, "ALLOW", "198.51.100.5", 1000 + i) for i in range(30)),
    *(packet(i, "BLOCK", "198.51.100.6", 40000 + i, "TCP SPT=443") for i in range(30)),
    *(packet(i, "BLOCK", "198.51.100.7", 33434 + i, "UDP SPT=50000") for i in range(30)),
    *(prompt(i, "Authentication failure", "illegal user x", "198.51.100.8") for i in range(5)),
    *(mail_login(i, "pam_unix", "failure") for i in range(6)),
    *(mail_login(i, "pam_sss", "success") for i in range(6)),
    suricata(20, priority=2),
]


def scan(path: Path, *options: object) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([BINARY, "scan", path, *map(str, options)], text=True,
                          capture_output=True, timeout=PATIENCE_S)


def scanned_alerts(path: Path, *options: object) -> list[Json]:
    result = scan(path, "--json", *options)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(each) for each in result.stdout.splitlines()]


def essentials(alerts: list[Json]) -> list[str]:
    names = ("rule", "severity", "group", "count", "first_seen", "last_seen")
    return sorted(json.dumps([alert[name] for name in names]) for alert in alerts)


@pytest.fixture
def log(tmp_path: Path) -> Path:
    path = tmp_path / "auth.log"
    path.write_text("".join(ATTACKS + NOISE))
    return path


def test_each_built_in_rule_finds_its_attack_and_no_more(log: Path) -> None:
    found = [(each["rule"], each["group"], each["count"]) for each in scanned_alerts(log)]
    assert sorted(found, key=str) == ALERTS


def test_the_server_agrees_with_it_in_any_order_and_batches(server: Server, log: Path) -> None:
    lines = ATTACKS + NOISE
    random.Random(1).shuffle(lines)
    server.start()
    for first in range(0, len(lines), 7):
        post_events(server, "".join(lines[first:first + 7]).encode()).expect(202)

    alerts = await_alerts(server, sum(count for _, _, count in ALERTS))
    assert essentials(alerts) == essentials(scanned_alerts(log))


def test_the_server_agrees_with_it_on_a_real_log(server: Server, log: Path) -> None:
    real = real_log()
    log.write_bytes(b"".join(real.lines))
    scanned = scanned_alerts(log)
    assert real.attackers == {each["group"]["source.ip"] for each in scanned
                              if each["rule"] == "ssh-brute-force"}

    server.start()
    post_events(server, log.read_bytes()).expect(202)
    alerts = await_alerts(server, sum(each["count"] for each in scanned))
    assert essentials(alerts) == essentials(scanned)


def test_the_report_says_who_did_what_when_and_how_often(log: Path) -> None:
    report = scan(log, "--tz", "Asia/Tokyo").stdout
    rows = [" ".join(row.split()) for row in report.splitlines()]
    assert rows[0] == (f"{len(ATTACKS + NOISE)} events, "
                       "from 2024-01-01 08:59:50 to 2024-01-01 09:05:20 JST.")
    place = rows.index("password-spraying (high): 1 alert")
    assert rows[place + 2].startswith(
        "192.0.2.2 10 1 2024-01-01 08:59:50 2024-01-01 09:04:20 Failed password for user9 ")


def test_the_report_shows_the_busiest_and_counts_the_rest(log: Path) -> None:
    sources = [f"192.0.2.{number}" for number in range(25)] + ["192.0.2.9"]
    log.write_bytes(b"".join(failed_password(source, 0) * 5 for source in sources))
    rows = scan(log).stdout.splitlines()
    assert rows[4].split()[:2] == ["192.0.2.9", "10"]
    assert rows[-1] == "and 5 more alerts, which --json lists"


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_log_gives_the_terminal_no_orders(log: Path, options: list[str]) -> None:
    config = log.with_name("detent.yaml")
    config.write_text("rules: {r: {match: {a: 1}, threshold: {count: 1, within: 1s, by: message}}}")
    log.write_text(json.dumps({"a": 1, "message": "\x1b[2J\x9b\u202e\n"}))
    printed = scan(log, "--config", config, *options).stdout
    assert "\\u001b[2J\\u009b\\u202e\\n" in printed
    assert printed.replace("\n", "").isprintable()


def test_a_log_in_the_future_keeps_its_own_time(log: Path) -> None:
    log.write_bytes(b"".join(failed_password("192.0.2.1", 100 * i) for i in range(5))
                    .replace(b"2024", b"2999"))
    assert scan(log).stdout.endswith("No alerts.\n")


def test_the_report_admits_what_it_did_not_understand(log: Path) -> None:
    assert scan(log).stdout.splitlines()[1] == ""

    log.write_text("11/5/2024 10:00 Failed password\n" * 2 + line(0, "shop: Failed password"))
    _, undated, undecoded, verdict = scan(log).stdout.splitlines()
    assert undated.startswith("2 events had no time that could be read")
    assert undecoded.startswith("No format or decoder knew") and verdict == "No alerts."


def test_a_gzip_file_gives_the_same_and_a_cut_one_is_an_error(log: Path) -> None:
    packed = log.with_name("auth.log.2.gz")
    packed.write_bytes(b"".join(gzip.compress("".join(part).encode()) for part in (NOISE, ATTACKS)))
    assert essentials(scanned_alerts(packed)) == essentials(scanned_alerts(log))

    packed.write_bytes(packed.read_bytes()[:-20])
    result = scan(packed)
    assert result.returncode == 1
    assert "auth.log.2.gz: it is damaged or cut short" in result.stderr


def test_a_missing_file_is_no_clean_report(tmp_path: Path) -> None:
    result = scan(tmp_path / "absent.log")
    assert (result.returncode, result.stdout, "absent.log" in result.stderr) == (1, "", True)


def test_only_a_terminal_is_shown_progress(log: Path) -> None:
    log.write_text("all is well\n" * 100_000)
    assert scan(log).stderr == ""

    screen, terminal = pty.openpty()
    subprocess.run([BINARY, "scan", log], stdout=subprocess.DEVNULL, stderr=terminal, check=True,
                   timeout=PATIENCE_S)
    os.close(terminal)
    assert b" events, 100%" in os.read(screen, 1000)
    os.close(screen)


def test_a_full_body_of_failures_is_taken_though_three_built_in_rules_count_each(
        server: Server) -> None:
    server.start()
    post_events(server, failed_password("192.0.2.1", 0) * 150_000).expect(202)
    await_alerts(server, 150_000)
