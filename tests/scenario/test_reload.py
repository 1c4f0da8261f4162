"""Reloading the configuration while the server works."""

import signal

from scripts.detent import wait_for
from tests.scenario.harness.receiver import Receiver
from tests.scenario.harness.server import Server, read_reply, reserve_port
from tests.scenario.harness.tasks import Queue, outcomes


def reload(server: Server, **sections: object) -> None:
    server.configure(**sections)
    server.request("POST", "/v1/reload").expect(200)


def test_sighup_gives_a_queue_its_handler(server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start()
    poll = jobs.begin_long_poll()
    server.configure(queues={"jobs": receiver.as_handler()})
    server.process.send_signal(signal.SIGHUP)

    assert read_reply(poll).expect(200) == {"tasks": []}
    jobs.create("a")
    jobs.await_status("a", "SUCCESS")


def test_a_worker_can_finish_a_task_of_a_queue_that_has_got_a_handler(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start()
    jobs.create("a")
    lease = jobs.take()
    reload(server, queues={"jobs": receiver.as_handler()})

    jobs.report("extend", lease, ttl="1h").expect(200)
    jobs.complete(lease)
    jobs.complete(lease)
    assert (jobs.counts(), receiver.calls) == ({"SUCCESS": 1}, [])


def test_new_limits_hold_for_new_runs_and_spare_those_under_way(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    server.start(queues={"jobs": receiver.as_handler(timeout="1h")})
    receiver.gate.clear()
    jobs.create("old")
    jobs.create("new", max_retries=0)
    receiver.await_calls(1)

    reload(server, queues={"jobs": receiver.as_handler(timeout="100ms", concurrency=2)})
    assert outcomes(jobs.await_status("new", "FAILED")) == ["TIMEOUT"]
    reload(server)
    receiver.gate.set()
    assert outcomes(jobs.await_status("old", "SUCCESS")) == ["SUCCESS"]


def test_a_mended_url_is_tried_without_the_pause(
        server: Server, jobs: Queue, receiver: Receiver) -> None:
    with reserve_port() as dead:
        server.start(queues={"jobs": {"http": {"url": "http://%s:%d" % dead.getsockname()}}})
        jobs.post([{}] * 10).expect(200)
        wait_for("the handler to be down", lambda: str(jobs.show()["handler"]) == "down")
    reload(server, queues={"jobs": receiver.as_handler()})
    jobs.await_counts(SUCCESS=10)


def test_a_bad_file_changes_nothing(server: Server, jobs: Queue) -> None:
    server.start(queues={"jobs": {"concurrency": 1}})
    server.config.write_text("queues:\n  jobs: {concurrency: 2}\n  other: {timeout: soon}\n")
    detail = server.request("POST", "/v1/reload").expect_problem(422, "INVALID_CONFIGURATION")
    assert "detent.yaml:3" in detail

    server.config.unlink()
    server.process.send_signal(signal.SIGHUP)
    wait_for("two refusals", lambda: server.log().count("was not reloaded") == 2)
    assert jobs.show()["concurrency"] == 1


def test_rules_and_channels_are_reloaded(server: Server, receiver: Receiver) -> None:
    server.start()
    reload(server, rules={"door": {"match": {"message": "open"}, "severity": "critical"}},
           channels={"ops": {"webhook": {"url": receiver.url}}})
    server.request("POST", "/v1/events", {"message": "open"}).expect(202)
    assert receiver.await_calls(1)[0].json["alerts"][0]["rule"] == "door"


def test_a_server_without_a_file_says_so(server: Server) -> None:
    option = server.command.index("--config")
    del server.command[option:option + 2]
    server.start()
    assert "without --config" in server.request("POST", "/v1/reload").expect_problem(422)
