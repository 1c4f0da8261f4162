"""Sigma files in the real program: found, checked, reloaded, and counted across a crash."""

from pathlib import Path

from tests.scenario.harness.events import await_alerts, failed_password, post_events
from tests.scenario.harness.server import Server

FAILURE = """
title: A failed password
name: failure
logsource: {product: linux, service: sshd}
detection:
    keywords: ['Failed password']
    condition: keywords
"""

GUESSED = """
title: A password was guessed
level: critical
correlation:
    type: temporal_ordered
    rules: [failures, 7d1c9e52-0b0a-4a55-9f3e-1f6c1c2f0a11]
    group-by: [User]
    timespan: 10m
---
name: failures
correlation:
    type: event_count
    rules: [failure]
    group-by: [src_ip]
    timespan: 1m
    condition: {gte: 3}
---
title: A login
id: 7d1c9e52-0b0a-4a55-9f3e-1f6c1c2f0a11
detection:
    selection: {message|startswith: Accepted}
    condition: selection
"""


def write(server: Server, name: str, text: str) -> Path:
    path = server.config.parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_chain_across_files_keeps_its_count_through_a_crash(server: Server) -> None:
    write(server, "sigma/a.yml", GUESSED)
    write(server, "sigma/linux/b.YAML", FAILURE)
    server.start(builtin_rules=False, sigma="sigma")

    for second in range(3):
        post_events(server, failed_password("192.0.2.1", second)).expect(202)
        server.crash_and_restart()
    post_events(server, failed_password("192.0.2.9", 9).replace(b"Failed", b"Accepted")).expect(202)

    [alert] = await_alerts(server, 2)
    assert (alert["rule"], alert["severity"]) == ("A password was guessed", "critical")
    assert (alert["group"], alert["event"]["source.ip"]) == ({"User": "root"}, "192.0.2.9")


def test_each_rule_file_is_read_once_and_no_other_file(server: Server) -> None:
    path = write(server, "sigma/a.yml", FAILURE)
    write(server, "sigma/README.md", "not: [yaml")
    write(server, "sigma/.github/check.yml", "jobs: {}")
    (path.parent / "loop").symlink_to(path.parent)
    server.configure(builtin_rules=False, sigma=["sigma", str(path)])

    checked = server.run("check", "--config", server.config)
    assert (checked.returncode, " 1 rule," in checked.stdout) == (0, True), checked.stderr


def test_a_reload_takes_new_files_and_refuses_a_faulty_one_by_its_line(server: Server) -> None:
    write(server, "sigma/empty.yml", "# nothing yet\n")
    server.start(builtin_rules=False, sigma="sigma")
    write(server, "sigma/a.yml", FAILURE)
    server.request("POST", "/v1/reload").expect(200)

    path = write(server, "sigma/b.yml", "title: T\ndetection:\n  s:\n    user|expand: '%a%'\n")
    cause = f"{path}:4: 'T'.detection.s.user|expand: the modifier 'expand' is not supported"
    assert cause in server.request("POST", "/v1/reload").expect(422)["detail"]
    assert cause in server.run("check", "--config", server.config).stderr

    post_events(server, failed_password("192.0.2.1", 0)).expect(202)
    assert await_alerts(server, 1)[0]["rule"] == "failure"
