"""`detent task` and `detent queue`."""

import json
import subprocess
from pathlib import Path

import pytest

from scripts.detent import BINARY
from tests.scenario.harness.server import Server
from tests.scenario.harness.shell import Shell, read_table
from tests.scenario.harness.tasks import Queue, ids


def test_add_sends_every_option_and_prints_the_id(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    name = shell.output("task add jobs --priority -3 --key ada --max-retries 7 --delay 1h").strip()
    task = jobs.get(name)
    assert (task["priority"], task["key"], task["max_retries"]) == (-3, "ada", 7)
    assert (task["payload"], task["waiting"]) == (None, "not_due")


def test_add_says_when_the_id_is_taken(server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    first, second = (shell.run(f"task add jobs {payload} --id a") for payload in (1, 2))
    assert (first.stdout, first.stderr) == ("a\n", "")
    assert (second.returncode, second.stdout) == (0, "a\n") and "already" in second.stderr
    assert jobs.get("a")["payload"] == 1


def test_a_payload_comes_back_byte_for_byte(server: Server, shell: Shell, tmp_path: Path) -> None:
    server.start()
    payload = '{"z": 12345678901234567890.10,\n "a": "é"}'
    (tmp_path / "saved.json").write_text(f"\ufeff{payload}\r\n", encoding="utf-8")
    shell.output("task add jobs --id typed", payload)
    shell.output("task add jobs --id file", f"@{tmp_path}/saved.json")
    shell.output("task add jobs --id piped -", given=payload)
    for name in ("typed", "file", "piped"):
        assert f'"payload":{payload},' in shell.output(f"task show jobs {name} --json")


def test_the_deepest_result_that_the_server_takes_can_be_shown(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    jobs.create("a")
    jobs.report("complete", jobs.take(), result=json.loads("[" * 255 + "]" * 255)).expect(200)
    assert shell.record("task show jobs a")["result"] == "[" * 255 + "]" * 255


def test_times_are_typed_and_shown_in_the_local_zone(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    shell.environment["TZ"] = "Asia/Shanghai"
    for typed in ("2040-02-01", "2040-02-01 00:00", "2040-01-31T17:00:00+01:00", "2211638400000"):
        name = shell.output("task add jobs --run-at", typed).strip()
        assert jobs.get(name)["run_at"] == "2040-01-31T16:00:00.000Z"
    assert shell.record("task show jobs", name)["run at"] == "2040-02-01T00:00:00+08:00"


def test_show_tells_the_story_of_a_task(server: Server, shell: Shell, jobs: Queue) -> None:
    server.start(queues={"jobs": {"retry": {"backoff": "1ms"}}})
    jobs.create("a", payload={"to": "ada"})
    jobs.fail(jobs.take(), error="x" * 500)
    jobs.fail(jobs.take(), error="no route", output="one\r\ntwo\n", retry=False)

    record, history = shell.output("task show jobs a").split("\n\n")
    assert record.endswith('payload      {"to": "ada"}\n'
                           "error        no route\n"
                           "output       one\n"
                           "             two")
    assert [(row["OUTCOME"], row["ERROR"]) for row in read_table(history)] == [
        ("ERROR", "x" * 57 + "..."), ("REJECTED", "no route")]
    assert shell.json("task show jobs a") == jobs.get("a")


def test_a_list_follows_the_pages_to_its_end_or_its_limit(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    names = [str(number) for number in range(2500)]
    jobs.post([{"id": name, "key": f"k{int(name) % 2}"} for name in names]).expect(200)
    names.reverse()
    assert [row["ID"] for row in shell.table("task list jobs")] == names
    assert ids(shell.json("task list jobs --limit 1200")["tasks"]) == names[:1200]
    assert ids(shell.json("task list jobs --key k1 --status pending")["tasks"]) == names[::2]

    assert shell.json("task list jobs --status failed") == {"tasks": []}
    empty = shell.run("task list jobs --status failed")
    assert (empty.returncode, empty.stdout, empty.stderr) == (0, "", "No tasks.\n")


def test_cancel_takes_as_many_steps_as_its_filter_needs(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    jobs.post([{"key": "a"}] * 2100 + [{"key": "b"}] * 3).expect(200)
    assert shell.output("task cancel jobs --key a") == "Cancelled 2100 tasks.\n"
    assert jobs.counts() == {"CANCELLED": 2100, "PENDING": 3}
    assert shell.json("task cancel jobs --all") == {"count": 3}


def test_retry_takes_one_task_or_all_that_match(server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    jobs.post([{"id": name, "max_retries": 0} for name in "abcd"]).expect(200)
    for lease in jobs.lease():
        jobs.fail(lease, retry=lease["id"] != "d")
    assert shell.output("task retry jobs a") == "Retried task a.\n"
    assert shell.output("task retry jobs --status retry_not_needed") == "Retried 1 task.\n"
    assert jobs.counts() == {"PENDING": 2, "FAILED": 2}
    assert shell.output("task retry jobs --all") == "Retried 2 tasks.\n"


def test_a_retry_that_is_stopped_says_how_far_it_got(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start(limits={"backlog": 1000})
    for failed_count in (600, 1200):
        jobs.post([{"max_retries": 0}] * 600).expect(200)
        jobs.lease(max=600, ttl="1ms")
        jobs.await_counts(FAILED=failed_count)
    complaint = shell.refusal(4, "task retry jobs --all")
    assert "BACKLOG_FULL" in complaint and complaint.endswith("Retried 1000 tasks before that.\n")
    assert jobs.counts() == {"PENDING": 1000, "FAILED": 200}


def test_a_list_that_breaks_off_is_not_json(server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    jobs.post([{}] * 1001).expect(200)
    with subprocess.Popen([BINARY, "task", "list", "jobs", "--json"], env=shell.environment,
                          stdout=subprocess.PIPE) as lister:
        assert lister.stdout
        start = lister.stdout.read(1)  # the pipe cannot hold the rest of the first page
        server.stop()
        printed = start + lister.stdout.read()
    assert (lister.returncode, printed.count(b'"id"')) == (4, 1000)
    with pytest.raises(json.JSONDecodeError):
        json.loads(printed)


def test_a_queue_is_paused_shown_and_resumed(server: Server, shell: Shell, jobs: Queue) -> None:
    server.start(queues={"mail": {"http": {"url": "http://127.0.0.1:1/"}}})
    jobs.create("a")
    assert shell.output("queue pause jobs") == "Paused queue jobs: 1 pending, 0 running.\n"
    assert jobs.lease() == []
    assert [(row["QUEUE"], row["PENDING"], row["PAUSED"], row["HANDLER"])
            for row in shell.table("queue list")] == [("jobs", "1", "yes", "-"),
                                                      ("mail", "0", "no", "up")]
    assert shell.record("task show jobs a")["waiting"] == "paused"

    assert shell.json("queue resume jobs")["paused"] is False
    assert ids(jobs.lease()) == ["a"]
    assert shell.record("queue show jobs")["running"] == "1"
