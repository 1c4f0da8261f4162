"""Queues whose tasks are run by a program."""

import json
import signal
import sys
import time
from pathlib import Path

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.clock import QUIET_S, now_ms, to_ms
from tests.scenario.harness.disks import FaultyDisk
from tests.scenario.harness.programs import Family, children, is_alive, shell
from tests.scenario.harness.server import Json, Server
from tests.scenario.harness.tasks import Queue, ids, outcomes

GRACE_MS = 5000
KILLED_PROGRAM_GRACE_S = 2

# A witness leaves the run's group, and notes which signal ends the child that it leaves there.
WITNESS = """
import os, signal, subprocess, time
if os.fork():
    time.sleep(120)
else:
    child = subprocess.Popen(["sleep", "120"])
    os.setpgid(0, 0)
    with open("ending", "w") as ending:
        ending.write(signal.Signals(-child.wait()).name)
"""


def running(command: list[str], **settings: object) -> Json:
    """The `queues` of a server whose `jobs` are run by that command."""
    return {"jobs": {"exec": command, "timeout": "1h", "retry": {"backoff": "1ms"}, **settings}}


def first_output(task: Json) -> str:
    return str(task["history"][0]["output"])


def await_cancelled_attempt(jobs: Queue, task_id: str) -> Json:
    wait_for("the run to end", lambda: "lease_ends_at" not in jobs.get(task_id))
    (attempt,) = jobs.get(task_id)["history"]
    assert attempt["outcome"] == "CANCELLED"
    return dict(attempt)


def test_a_program_reads_the_task_and_its_output_is_kept(server: Server, jobs: Queue) -> None:
    server.start(queues=running(["cat"]))
    payload = '{"z": 12345678901234567890.10, "a": "$(id)"}'
    created = jobs.post(b'{"id": "a", "payload": %s}' % payload.encode()).expect(201)
    jobs.await_status("a", "SUCCESS")
    server.crash_and_restart()

    task = jobs.get("a")
    assert payload in first_output(task)
    expected = {"id": "a", "queue": "jobs", "run_at": created["run_at"], "attempt": 1,
                "token": task["history"][0]["token"]}
    assert expected.items() <= json.loads(first_output(task)).items()


def test_the_exit_status_decides_what_becomes_of_the_task(server: Server, jobs: Queue) -> None:
    server.start(queues=running(shell('eval "$(sed \'s/.*"payload":"//; s/"}$//\')"')))
    cases = {"exit 0": ("SUCCESS", ["SUCCESS"], None),
             "exit 65": ("RETRY_NOT_NEEDED", ["REJECTED"], "exit status 65"),
             "exit 1": ("FAILED", ["ERROR"] * 4, "exit status 1"),
             "kill -9 $$": ("FAILED", ["ERROR"] * 4, "killed by signal 9 (Killed)")}
    jobs.post([{"id": script, "payload": script} for script in cases]).expect(200)

    for script, (status, history, error) in cases.items():
        task = jobs.await_status(script, status)
        assert (outcomes(task), task.get("error")) == (history, error)


def test_any_output_can_be_stored(server: Server, jobs: Queue) -> None:
    server.start(queues=running(shell(
        r"printf 'first\0\377\n'; head -c 50000000 /dev/urandom; echo last >&2; exit 65")))
    jobs.create("a", payload="unread" * 150_000)
    output = first_output(jobs.await_status("a", "RETRY_NOT_NEEDED"))
    assert output.startswith("first\ufffd\ufffd\n") and output.endswith("last\n")
    assert "cut from 50000013 bytes" in output and len(output.encode()) <= 16 * 1024


def test_a_timeout_sends_term_then_kill_even_if_the_server_is_frozen(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    server.start(queues=running(family.command, timeout="2s"))
    before_ms = now_ms()
    jobs.create("a", max_retries=0)
    family.await_start()
    server.process.send_signal(signal.SIGSTOP)
    try:
        family.await_end()
    finally:
        server.process.send_signal(signal.SIGCONT)

    assert now_ms() >= before_ms + 2000 + GRACE_MS
    assert family.terminated() == family.members()
    jobs.await_status("a", "FAILED")


def test_a_program_that_exits_with_0_on_term_has_still_timed_out(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path)
    server.start(queues=running(family.command, timeout="2s"))
    jobs.create("a", max_retries=0)
    task = jobs.await_status("a", "FAILED")
    assert outcomes(task) == ["TIMEOUT"] and "started" in first_output(task)
    assert family.members() and not family.living()


def test_a_cancel_sends_term_then_kill_and_holds_the_slot_meanwhile(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    server.start(queues=running(shell(f"grep -q quick || exec {' '.join(family.command)}")))
    jobs.post([{"id": "a"}, {"id": "quick"}]).expect(200)
    family.await_start()
    cancelled_ms = to_ms(jobs.cancel("a").expect(200)["ended_at"])

    follower = jobs.await_status("quick", "SUCCESS")
    assert family.terminated() == family.members() and not family.living()
    assert to_ms(follower["history"][0]["started_at"]) >= cancelled_ms + GRACE_MS
    assert "started" in await_cancelled_attempt(jobs, "a")["output"]


def test_a_cancel_that_is_repeated_after_a_failed_commit_reaches_the_program(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk, tmp_path: Path) -> None:
    family = Family(tmp_path)
    server.start(queues=running(family.command))
    jobs.create("a")
    family.await_start()
    with faulty_disk.cue("sync-fails"):
        jobs.cancel("a").expect_problem(503)

    server.await_readiness(200)
    assert jobs.cancel("a").status in (200, 409)
    await_cancelled_attempt(jobs, "a")
    assert not family.living()


def test_what_a_program_leaves_behind_is_ended(server: Server, jobs: Queue) -> None:
    server.start(queues=running(shell("sleep 120 & echo $!")))
    jobs.create("a")
    assert not is_alive(int(first_output(jobs.await_status("a", "SUCCESS"))))


def test_nothing_outlives_a_killed_server(server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    server.start(queues=running(family.command, concurrency=3))
    jobs.post([{}] * 3).expect(200)
    family.await_start(runs=3)
    (launcher,) = children(server.process.pid)
    helpers = {launcher} | children(launcher)

    server.kill()
    family.await_end()
    wait_for("the server's own processes to end", lambda: not any(map(is_alive, helpers)))


def test_a_killed_servers_program_gets_no_term_that_it_has_no_time_for(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    server.start(queues=running([sys.executable, "-c", WITNESS]))
    jobs.create("a")
    wait_for("the program to start", (tmp_path / "ending").exists)
    server.kill()
    assert wait_for("the child to end", (tmp_path / "ending").read_text) == "SIGKILL"


def test_a_program_that_died_with_the_server_does_not_hold_its_lease(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path)
    server.start(queues=running(family.command, concurrency=2))
    jobs.post([{"id": "a"}, {"id": "cancelled", "key": "k"}, {"id": "b", "key": "k"}]).expect(200)
    family.await_start(runs=2)
    server.kill()

    server.start(queues=running(["true"]))
    jobs.cancel("cancelled")
    assert outcomes(jobs.await_status("a", "SUCCESS")) == ["INTERRUPTED", "SUCCESS"]
    jobs.await_status("b", "SUCCESS")


def test_a_program_keeps_its_lease_through_a_failed_commit(
        server: Server, jobs: Queue, faulty_disk: FaultyDisk, tmp_path: Path) -> None:
    family = Family(tmp_path)
    server.start(queues=running(family.command))
    jobs.create("a")
    lease_ends_at = jobs.await_status("a", "RUNNING")["lease_ends_at"]
    with faulty_disk.cue("sync-fails"):
        jobs.post({"delay": "1h"}).expect_problem(503)

    server.await_readiness(200)
    time.sleep(KILLED_PROGRAM_GRACE_S + QUIET_S)
    assert jobs.get("a")["lease_ends_at"] == lease_ends_at
    jobs.cancel("a").expect(200)


def test_a_cancel_stops_a_program_that_a_reload_has_taken_away(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path)
    server.start(queues=running(family.command))
    jobs.create("a")
    family.await_start()
    server.configure()
    server.request("POST", "/v1/reload").expect(200)

    jobs.cancel("a").expect(200)
    await_cancelled_attempt(jobs, "a")
    assert not family.living()


def test_a_stop_ends_every_program_and_frees_its_task(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    server.start(queues=running(family.command))
    jobs.create("a", max_retries=0)
    family.await_start()
    (launcher,) = children(server.process.pid)
    server.stop()
    assert family.terminated() == family.members()
    assert not family.living() and not is_alive(launcher)

    server.start(queues=running(["true"]))
    assert outcomes(jobs.await_status("a", "SUCCESS")) == ["INTERRUPTED", "SUCCESS"]


def test_a_program_inherits_no_secret_and_no_descriptor(server: Server, jobs: Queue) -> None:
    server.environment |= {"DATABASE_PASSWORD": "hidden", "LANG": "C.UTF-8"}
    server.start(queues=running(shell("ls /proc/$$/fd; env")))
    jobs.create("a")
    output = first_output(jobs.await_status("a", "SUCCESS"))
    assert [line for line in output.splitlines() if line.isdigit()] == ["0", "1", "2"]
    assert "LANG=C.UTF-8" in output
    assert "hidden" not in output and server.token not in output


def test_a_batch_is_one_run(server: Server, jobs: Queue) -> None:
    server.start(queues=running(["cat"], batch=3))
    jobs.post([{"id": name, "key": "k"} for name in "abcde"]).expect(200)
    jobs.await_counts(SUCCESS=5)
    calls = [json.loads(first_output(jobs.get(name))) for name in "abcde"]
    assert ["".join(ids(call["tasks"])) for call in calls] == ["abc"] * 3 + ["de"] * 2


def test_a_batch_is_stopped_only_when_none_of_it_is_wanted(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    family = Family(tmp_path)
    server.start(queues=running(family.command, batch=2))
    jobs.post([{"id": name, "key": "k"} for name in "ab"]).expect(200)
    family.await_start()
    jobs.cancel("a").expect(200)
    time.sleep(QUIET_S)
    assert family.living() == family.members()

    jobs.cancel("b").expect(200)
    for name in "ab":
        await_cancelled_attempt(jobs, name)
    assert not family.living()


def test_a_reload_can_add_a_program_which_runs_in_the_files_folder(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    server.start()
    jobs.create("a")
    (tmp_path / "where").symlink_to("/bin/pwd")
    server.configure(queues=running(["./where"]))
    assert server.run("check", "--config", server.config).stderr == ""

    server.request("POST", "/v1/reload").expect(200)
    assert first_output(jobs.await_status("a", "SUCCESS")) == f"{tmp_path.resolve()}\n"


@pytest.mark.parametrize("program", ["no-such-program", "./no-such-program", "./detent.yaml"])
def test_a_missing_program_is_named(server: Server, jobs: Queue, program: str) -> None:
    server.start(queues=running([program]))
    warning = f"queues.jobs.exec: warning: there is no executable file '{program}'"
    checked = server.run("check", "--config", server.config)
    assert checked.returncode == 0 and f"{server.config}:4: {warning}" in checked.stderr
    assert warning in server.log()

    jobs.create("a")
    assert jobs.await_status("a", "FAILED")["error"].startswith(f"cannot start {program}: ")


def test_tasks_wait_for_a_program_that_is_missing_for_a_while(
        server: Server, jobs: Queue, tmp_path: Path) -> None:
    server.start(queues=running(["./late"], retry={"max": 1, "backoff": "1s"}))
    jobs.post([{"id": str(number)} for number in range(20)]).expect(200)
    wait_for("the queue to wait", lambda: jobs.get("19").get("waiting") == "handler_down")
    (tmp_path / "late").symlink_to("/bin/true")
    jobs.await_counts(SUCCESS=20)
