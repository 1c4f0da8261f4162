"""Policies on their way to devices, and the devices' word on them."""

from scripts.detent import wait_for
from tests.scenario.harness.devices import Device, list_devices, put_device
from tests.scenario.harness.server import Json, Reply, Server, read_reply
from tests.scenario.harness.shell import Shell

PATH = "/v1/policies/edge"


def publish(server: Server, document: object = None, **fields: object) -> Reply:
    return server.request("PUT", PATH, {"document": document, **fields})


def rollout(server: Server) -> Json:
    return dict(server.request("GET", PATH).expect(200)["rollout"])


def test_a_rollout_is_followed_through_a_crash_and_rolled_back(server: Server) -> None:
    server.start()
    good, bad, away = (Device(server, name, group="edge") for name in ("good", "bad", "away"))
    outsider = Device(server, "outsider")
    first = b'{"limit": 12345678901234567890.0}'
    server.request("PUT", PATH, b'{"groups": ["edge"], "document": %s}' % first).expect(201)
    old = good.poll()["revision"]
    good.report(old).expect(200)

    polls = [device.begin_poll(old) for device in (good, bad)]
    server.await_metric("detent_long_polls", 2)
    assert publish(server, {"limit": 0}).expect(200)["version"] == 2
    (new,) = {read_reply(poll).expect(200)["revision"] for poll in polls}
    assert rollout(server) == {"devices": 3, "applied": 0, "failed": 0, "pending": 3}
    good.report(new).expect(200)
    bad.report(new, "limit\0 is 0").expect(200)
    outsider.report(new).expect_problem(409, "STALE_POLICY")
    assert outsider.poll() == {"changed": False, "revision": 0}
    server.crash_and_restart()

    assert rollout(server) == {"devices": 3, "applied": 1, "failed": 1, "pending": 1}
    assert server.metric('detent_rollout_devices{policy="edge",group="edge",outcome="failed"}') == 1
    (failed,) = list_devices(server, "outcome=failed")
    assert (failed["id"], failed["report"]["error"]) == ("bad", "limit\ufffd is 0")

    restored = server.request("POST", f"{PATH}/rollback").expect(200)
    assert (restored["version"], restored["restored_from"]) == (3, 1)
    assert first in read_reply(bad.begin_poll(new)).body
    assert away.poll()["version"] == 3
    assert "first document" in server.request("POST", f"{PATH}/rollback").expect_problem(404)


def test_saving_the_same_again_makes_no_version_and_a_group_has_one_policy(server: Server) -> None:
    server.start()
    assert "'document'" in publish(server, groups=["a"]).expect_problem(404)
    first = publish(server, [1], groups=["a"]).expect(201)
    assert publish(server, [1], groups=["a"]).expect(200) == first
    rival = {"document": 2, "groups": ["b", "a"]}
    server.request("PUT", "/v1/policies/rival", rival).expect_problem(409, "GROUP_HAS_POLICY")
    assert publish(server, groups=[]).expect(200)["version"] == 1
    server.request("PUT", "/v1/policies/rival", rival).expect(201)
    publish(server, "x" * 256 * 1024).expect_problem(413)


def test_a_waiting_poll_follows_its_device(server: Server) -> None:
    server.start()
    device = Device(server, "a")
    publish(server, "rules", groups=["edge"]).expect(201)

    def answer_to(revision: int, method: str, path: str, body: object = None) -> Reply:
        poll = device.begin_poll(revision)
        server.await_metric("detent_long_polls", 1)
        server.request(method, path, body).expect(200)
        return read_reply(poll)

    given = answer_to(0, "PUT", device.path, {"group": "edge"}).expect(200)
    assert given["document"] == "rules"
    assert answer_to(given["revision"], "DELETE", PATH).expect(200) == {
        "changed": True, "revision": 0}
    assert server.count_rows("policy_versions") == 0
    answer_to(0, "DELETE", f"{device.path}/token").expect_problem(401)


def test_a_poll_ends_with_its_client_its_successor_or_the_server(server: Server) -> None:
    server.start()
    device = Device(server, "a")
    poll = device.begin_poll()
    server.await_metric("detent_long_polls", 1)
    poll.close()
    server.await_metric("detent_long_polls", 0)

    first = device.begin_poll()
    server.await_metric("detent_long_polls", 1)
    second = device.begin_poll()
    assert not read_reply(first).expect(200)["changed"]
    server.stop()
    assert not read_reply(second).expect(200)["changed"]


def test_a_poll_is_a_heartbeat(server: Server) -> None:
    server.start(devices={"watch": {"default": {"silence": "1s"}}})
    device = Device(server, "a")
    wait_for("its silence", lambda: list_devices(server, "status=silent"))
    assert not read_reply(device.begin_poll()).expect(200)["changed"]
    wait_for("its return", lambda: b"device-returned" in server.request("GET", "/v1/alerts").body)


def test_the_commands(server: Server, shell: Shell) -> None:
    server.start()
    put_device(server, "a", group="edge").expect(201)
    assert "for 1 devices" in shell.output("policy set edge --group edge --document -", given="[1]")
    shell.output("policy set edge --document [2]")
    assert "version 3, with the document of version 1" in shell.output("policy rollback edge")
    assert [row["VERSION"] for row in shell.table("policy history edge")] == ["3", "2", "1"]
    assert shell.record("policy version edge 2")["document"] == "[2]"
    assert shell.record("policy show edge")["pending"] == "1"
    assert shell.table("policy list")[0]["GROUPS"] == "edge"
    shell.output("policy delete edge")
    shell.refusal(3, "policy show edge")
