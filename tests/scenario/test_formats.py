"""Formats, decoders, character sets and times, from a real command to a real server's alerts."""

import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

from tests.scenario.harness.events import await_alerts, post_events, read_pages
from tests.scenario.harness.server import Json, Server

LOGIN_FAILED = {"event.category": "authentication", "event.outcome": "failure"}
EACH_LINE: Json = {"each": {"match": {"message|exists": True}}}

SHOP: Json = {"shop": {
    "program": "shop",
    "pattern": r"^wrong password for (?<user.name>.*) from (?<source.ip>\S+)$",
    "fields": LOGIN_FAILED,
}}


def write_log(folder: Path, text: bytes) -> Path:
    path = folder / "sample.log"
    path.write_bytes(text)
    return path


def test_one_rule_counts_the_failed_logins_of_every_source(server: Server) -> None:
    threshold = {"count": 5, "within": "1m", "by": ["source.ip"]}
    server.start(decoders=SHOP, rules={"guess": {"match": LOGIN_FAILED, "threshold": threshold}})
    messages = [
        "sshd[7]: pam_unix(sshd:auth): authentication failure; ruser= rhost=192.0.2.7",
        "sshd[7]: Failed password for ann from 192.0.2.7 port 4 ssh2",
        "auth: pam_unix(dovecot:auth): authentication failure; ruser=ann rhost=192.0.2.7",
        "shop[7]: wrong password for ann from ::ffff:192.0.2.7",
        "%ASA-6-113005: AAA user authentication Rejected : reason = AAA failure :"
        " server = 192.0.2.1 : user = ann : user IP = 192.0.2.7",
        'nxlog: {"EventID": 4625, "IpAddress": "192.0.2.7"}',
        "shop[7]: open for business",
    ]
    log = "".join(f"<38>2024-03-01T10:00:00Z gate {message}\n" for message in messages)
    post_events(server, log.encode()).expect(202)

    assert [alert["group"] for alert in await_alerts(server, 5)] == [{"source.ip": "192.0.2.7"}]
    assert server.metric("detent_events_undecoded_total") == 1


def test_parse_uses_the_decoders_of_a_configuration(server: Server, tmp_path: Path) -> None:
    server.configure(decoders=SHOP)
    log = write_log(tmp_path, b"Jun  1 10:00:00 gate shop: wrong password for J\xf6rg from ::1\n")
    result = server.run("parse", log, "--config", server.config, "--charset", "latin-1")
    event = json.loads(result.stdout)
    assert (event["user.name"], event["source.ip"]) == ("Jörg", "::1")


def test_a_log_is_read_in_the_character_set_that_is_named(server: Server, tmp_path: Path) -> None:
    server.start(rules=EACH_LINE)
    log = write_log(tmp_path, "登录失败\n".encode("gbk"))
    assert server.run("send", log, "--url", server.url, "--data", server.data,
                      "--charset", "GBK").stdout == "1 event accepted\n"
    server.request("POST", "/v1/events", b"caf\xe9",
                   {"Content-Type": 'text/plain;v=1; Charset="ISO-8859-1"'}).expect(202)
    assert {alert["event"]["message"] for alert in await_alerts(server, 2)} == {"登录失败", "café"}


def test_an_unknown_character_set_is_refused_by_name(server: Server, tmp_path: Path) -> None:
    server.start()
    reply = server.request("POST", "/v1/events", b"a", {"Content-Type": "text/plain; charset=Elf"})
    assert "'Elf'" in reply.expect_problem(415, "UNSUPPORTED_MEDIA_TYPE")
    for command in "parse", "send":
        result = server.run(command, write_log(tmp_path, b"a"), "--charset", "UTF-16")
        assert result.returncode == 1 and "'UTF-16'" in result.stderr


def test_a_time_in_the_future_is_kept_counted_and_reported(server: Server, tmp_path: Path) -> None:
    server.start(rules=EACH_LINE)
    in_shanghai = f"{datetime.now(timezone.utc) + timedelta(hours=8):%Y-%m-%dT%H:%M:%S}"
    log = write_log(tmp_path, f"{in_shanghai} gate su: a\n".encode())
    send = "send", log, "--url", server.url, "--data", server.data, "--tz"

    result = server.run(*send, "UTC")
    assert result.stdout == "1 event accepted, 1 dated in the future\n"
    assert "--tz" in result.stderr
    [alert] = await_alerts(server, 1)
    assert alert["event"]["event.logged_at"] == f"{in_shanghai}.000Z"
    assert alert["event"]["@timestamp"] <= alert["first_seen"] <= alert["created_at"]

    result = server.run(*send, "Asia/Shanghai")
    assert (result.stdout, result.stderr) == ("1 event accepted\n", "")

    events = [{"@timestamp": "2999-01-01T00:00:00Z"}, {}]
    for _ in range(2):
        assert post_events(server, events, key="k").expect(202) == {"accepted": 2, "clamped": 1}
    assert server.metric("detent_events_clamped_total") == 2


def test_a_log_from_a_zone_ahead_is_counted_by_its_own_spacing(server: Server) -> None:
    def fail(source: str, ahead: timedelta) -> None:
        time = f"{now + ahead:%Y-%m-%dT%H:%M:%S}Z"
        line = f"{time} gate sshd[7]: Failed password for root from {source} port 22 ssh2"
        post_events(server, line.encode()).expect(202)

    server.start()
    now = datetime.now(timezone.utc)
    for i in range(5):
        fail("192.0.2.1", timedelta(hours=4 + i))
        fail("192.0.2.2", timedelta(seconds=-10 + 20 * i))
    fail("192.0.2.3", timedelta(hours=3))
    for i in range(5):
        fail("192.0.2.3", timedelta(hours=8, seconds=i))
        fail("192.0.2.4", timedelta(days=2 + i))

    alerts = await_alerts(server, 10)
    assert sorted(alert["group"]["source.ip"] for alert in alerts) == ["192.0.2.3", "192.0.2.4"]
    for alert in alerts:
        assert alert["first_seen"] <= alert["last_seen"] <= alert["created_at"]
        assert sum(map(len, read_pages(server, f"/v1/alerts/{alert['id']}/events"))) == 5


def test_parse_gives_a_terminal_no_orders(server: Server, tmp_path: Path) -> None:
    message = "a\x1b[2J \x9b2J \u202e\x7f 用户"
    printed = server.run("parse", write_log(tmp_path, message.encode())).stdout
    assert printed.rstrip("\n").isprintable() and "用户" in printed
    assert json.loads(printed)["message"] == message
