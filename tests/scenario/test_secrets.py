"""Secrets that are kept outside the configuration, and that show nowhere."""

import base64
import hmac
from pathlib import Path

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.events import ALARMS, alarm, post_events
from tests.scenario.harness.receiver import HANG_UP, Answer, Call, Receiver
from tests.scenario.harness.server import Server
from tests.scenario.harness.tasks import Queue

KEY = b"thirty-two bytes of signing key."


def as_secret(key: bytes) -> str:
    return "whsec_" + base64.b64encode(key).decode()


def is_signed_with(call: Call, key: bytes) -> bool:
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
    digest = hmac.digest(key, signed + call.body, "sha256")
    return str(call.headers["webhook-signature"]) == "v1," + base64.b64encode(digest).decode()


@pytest.mark.parametrize("saved", ["%s", "%s\n", "\ufeff%s\r\n", "\n %s \n\n"])
def test_a_secret_comes_from_a_file_or_a_variable_however_it_was_saved(
        server: Server, jobs: Queue, receiver: Receiver, tmp_path: Path, saved: str) -> None:
    (tmp_path / "key").write_bytes((saved % as_secret(KEY)).encode())
    server.environment["HOOK"] = saved % f"{receiver.url}/hook"
    server.start(queues={"jobs": {"http": {"url": {"env": "HOOK"}, "secret": {"file": "key"}}}})
    jobs.create("a")
    (call,) = receiver.await_calls(1)
    assert call.path == "/hook" and is_signed_with(call, KEY)


def test_a_reload_reads_the_file_again_and_keeps_the_old_secret_if_it_cannot(
        server: Server, jobs: Queue, receiver: Receiver, tmp_path: Path) -> None:
    file = tmp_path / "key"
    file.write_text(as_secret(KEY))
    server.start(queues={"jobs": {"http": {"url": receiver.url, "secret": {"file": str(file)}}}})
    file.write_text(as_secret(KEY.upper()))
    server.request("POST", "/v1/reload").expect(200)

    file.write_text("half-written")
    detail = server.request("POST", "/v1/reload").expect_problem(422)
    assert "queues.jobs.http.secret" in detail and "half-written" not in detail + server.log()
    jobs.create("a")
    assert is_signed_with(receiver.await_calls(1)[0], KEY.upper())


@pytest.mark.parametrize("url, content, cause", [
    ({"file": "url"}, b"ftp://host/hidden", "url, from its file: must be a valid http"),
    ({"env": "WRONG"}, b"", "url, from its variable: must be a valid http"),
    ({"file": "url"}, b"\r\n", "the file is empty"),
    ({"file": "url"}, b"http://host/hidden\nhidden\n", "must hold one line"),
    ({"file": "url"}, b"http://host/\0hidden", "must hold one line"),
    ({"file": "url"}, "http://host/hidden".encode("utf-16"), "must hold one line of UTF-8"),
    ({"file": "/dev/zero"}, b"", "the file is larger than 64 KiB"),
    ({"file": "."}, b"", "Is a directory"),
    ({"file": "http://host/hidden"}, b"", "No such file"),
    ({"file": ["hidden"]}, b"", "url.file: must be a path"),
    ({"env": "hidden"}, b"", "url.env: the variable is not set"),
    ({"env": "WRONG", "file": "url"}, b"", "{file: PATH} or {env: NAME}"),
    ({"hidden": "hidden"}, b"", "{file: PATH} or {env: NAME}"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_check_says_what_is_wrong_with_a_secret_without_repeating_it(
        server: Server, tmp_path: Path, url: object, content: bytes, cause: str) -> None:
    (tmp_path / "url").write_bytes(content)
    server.environment["WRONG"] = "hidden"
    server.configure(channels={"oncall": {"webhook": {"url": url}}})
    checked = server.run("check", "--config", server.config)
    assert checked.returncode == 1 and checked.stderr.startswith(f"{server.config}:")
    assert "channels.oncall.webhook.url" in checked.stderr and cause in checked.stderr
    assert "hidden" not in checked.stdout + checked.stderr


def test_no_secret_shows_even_if_the_receiver_repeats_it(
        server: Server, jobs: Queue, receiver: Receiver, tmp_path: Path) -> None:
    (tmp_path / "key").write_text(as_secret(KEY))
    server.environment["HOOK"] = (
        receiver.url.replace("//", "//user:in%2Fpassword@") + "/v1/in-the-path?key=in%2Bquery")
    endpoint = {"url": {"env": "HOOK"}, "secret": {"file": "key"}}
    server.start(queues={"jobs": {"http": endpoint, "retry": {"backoff": "1ms"}}},
                 rules=ALARMS, channels={"oncall": {"webhook": endpoint}})
    receiver.script = [Answer(HANG_UP)]
    receiver.respond = lambda call: Answer(404, body=(
        f"Cannot POST {call.path} with {call.headers['Authorization']}: in-the-path, in+query "
        f"and in/password are wrong. The key is {as_secret(KEY)}").encode())
    jobs.create('a"b', max_retries=1)
    assert "HTTP 404: Cannot POST [hidden]" in jobs.await_status('a"b', "FAILED")["error"]
    post_events(server, alarm("fire")).expect(202)
    wait_for("the notification to fail", lambda: server.log().count("Cannot POST") >= 2)

    server.request("GET", "/v1/alerts", headers={"Authorization": "Bearer in-header"})
    paths = [jobs.task_path('a"b'), jobs.path, f"{jobs.path}/tasks", "/v1/alerts", "/metrics"]
    shown = "".join(server.request("GET", path).body.decode() for path in paths)
    checked = server.run("check", "--config", server.config)
    server.stop()

    records = server.log_records()
    assert all({"time", "level", "message"} <= record.keys() for record in records)
    assert sum(record.get("task") == 'a"b' for record in records) == 2
    shown += server.log() + checked.stdout + checked.stderr
    basic = receiver.calls[0].headers["Authorization"].removeprefix("Basic ")
    for hidden in (server.token, base64.b64encode(KEY).decode()[:-1], basic, "in/password",
                   "in%2Fpassword", "in-the-path", "in+query", "in%2Bquery", "in-header"):
        assert hidden not in shown


def test_the_token_can_be_in_a_file_for_the_server_and_the_commands(
        server: Server, tmp_path: Path) -> None:
    token = server.environment.pop("DETENT_TOKEN")
    (tmp_path / "token").write_bytes(f"\ufeff{token}\r\n".encode())
    (tmp_path / "one.log").write_text("a line\n")
    server.environment["DETENT_TOKEN_FILE"] = str(tmp_path / "token")
    server.start()

    assert server.call("GET", "/v1/alerts")["alerts"] == []
    assert server.run("send", tmp_path / "one.log", "--url", server.url).returncode == 0
    assert not (server.data / "admin.token").exists()


@pytest.mark.parametrize("token, cause", [("", "$DETENT_TOKEN_FILE: cannot read the file"),
                                          ("hidden", "set only one of")])
def test_a_token_file_that_cannot_count_stops_the_start(
        server: Server, tmp_path: Path, token: str, cause: str) -> None:
    server.environment |= {"DETENT_TOKEN": token, "DETENT_TOKEN_FILE": str(tmp_path / "hidden")}
    started = server.run(*server.command[1:])
    assert started.returncode == 1 and cause in started.stderr
    assert "hidden" not in started.stderr and not (tmp_path / "hidden").exists()
