"""The admin token."""

import stat

import pytest

from tests.scenario.harness.server import Server
from tests.scenario.harness.tasks import Queue


@pytest.mark.parametrize("header", [None, "", "Bearer ", "Bearer {short}", "Bearer {token}0",
                                    "Bearer {upper}", "Basic {token}", "{token}"])
def test_a_request_without_the_token_is_401(queue: Queue, header: str | None) -> None:
    token = queue.server.token
    header = header and header.format(token=token, short=token[:-1], upper=token.upper())
    for method, path in [("POST", f"{queue.path}/tasks"), ("POST", "/v1/events"),
                         ("GET", "/v1/alerts"), ("GET", "/metrics"), ("GET", "/v1/nothing")]:
        reply = queue.server.request(method, path, headers={"Authorization": header})
        reply.expect_problem(401)
        assert reply.headers["WWW-Authenticate"] == "Bearer"
    assert queue.counts() == {}


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_health_checks_need_no_token(shared_server: Server, path: str) -> None:
    shared_server.request("GET", path, headers={"Authorization": None}).expect(200)


def test_the_first_start_makes_a_private_token_that_commands_find(server: Server) -> None:
    del server.environment["DETENT_TOKEN"]
    server.start()
    token = server.token
    assert len(token) >= 32
    assert stat.S_IMODE((server.data / "admin.token").stat().st_mode) == 0o600

    server.crash_and_restart()
    assert server.token == token
    log = server.config.with_name("one.log")
    log.write_text("a line\n")
    sent = server.run("send", log, "--url", server.url, "--data", server.data)
    assert (sent.returncode, sent.stdout) == (0, "1 event accepted\n")
    assert token not in server.log()


def test_the_environments_token_replaces_the_stored_one(server: Server) -> None:
    del server.environment["DETENT_TOKEN"]
    server.start()
    stored = {"Authorization": f"Bearer {server.token}"}
    server.stop()

    server.environment["DETENT_TOKEN"] = "chosen"
    server.start()
    server.request("GET", "/v1/alerts").expect(200)
    server.request("GET", "/v1/alerts", headers=stored).expect_problem(401)
