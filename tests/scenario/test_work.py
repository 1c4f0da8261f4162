"""`detent work`, which makes a program a pull worker."""

import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from scripts.detent import BINARY, PATIENCE_S, wait_for
from tests.scenario.harness.clock import QUIET_S, sleep_past, to_ms
from tests.scenario.harness.programs import Family, shell
from tests.scenario.harness.server import Server
from tests.scenario.harness.tasks import Queue, outcomes

# Notes its start, and ends once the file `go` is there.
GATED = shell("echo >> starts; for i in $(seq 2400); do [ -e go ] && exit; sleep 0.05; done")


class Worker:
    """Works on the server's `jobs`, in `folder`."""

    process: subprocess.Popen[bytes]

    def __init__(self, server: Server, folder: Path) -> None:
        self._server = server
        self._folder = folder
        self._log = folder / "worker.log"
        (folder / "starts").touch()

    def start(self, command: list[str], *options: str) -> None:
        url = "%s:%d" % self._server.address
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [str(BINARY.resolve()), "work", "jobs", "--url", url, *options, "--", *command],
                env=self._server.environment, cwd=self._folder, stderr=log)
        self.await_log("working")

    def log(self) -> str:
        return self._log.read_text()

    def await_log(self, text: str) -> None:
        wait_for(f"the worker to log '{text}'", lambda: text in self.log())

    def starts(self) -> int:
        return (self._folder / "starts").read_text().count("\n")

    def await_starts(self, count: int) -> None:
        wait_for(f"{count} programs to start", lambda: self.starts() >= count)

    def open_gate(self) -> None:
        (self._folder / "go").touch()

    def await_exit(self, status: int = 0) -> None:
        assert self.process.wait(PATIENCE_S) == status

    def close(self) -> None:
        try:
            if self.process.returncode is None:
                assert self.process.poll() is None
                self.process.send_signal(signal.SIGTERM)
                self.await_exit()
        finally:
            self.process.kill()
            self.process.wait()
            print(self.log())
        assert "Sanitizer" not in self.log()


@pytest.fixture
def worker(server: Server, tmp_path: Path) -> Iterator[Worker]:
    server.start(queues={"jobs": {"retry": {"backoff": "1ms"}}})
    with closing(Worker(server, tmp_path)) as worker:
        yield worker


@contextmanager
def frozen(process: subprocess.Popen[bytes]) -> Iterator[None]:
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("task_id", ["a", "../b c?é%"])
def test_the_program_gets_the_task_and_its_output_is_kept(
        jobs: Queue, worker: Worker, task_id: str) -> None:
    worker.start(["cat"])
    payload = '{"z": 12345678901234567890.10, "a": "$(id)"}'
    jobs.post(f'{{"id": "{task_id}", "payload": {payload}}}'.encode()).expect(201)

    (attempt,) = jobs.await_status(task_id, "SUCCESS")["history"]
    assert payload in attempt["output"]
    expected = {"id": task_id, "queue": "jobs", "attempt": 1, "token": attempt["token"]}
    assert expected.items() <= json.loads(attempt["output"]).items()


@pytest.mark.parametrize("script, status, attempts, error", [
    (r"printf '\0\377'; head -c 9999999 /dev/urandom; exit 65", "RETRY_NOT_NEEDED", 1,
     "exit status 65"),
    ("exit 1", "FAILED", 2, "exit status 1"),
    ("sleep 120", "FAILED", 2, "timed out"),
], ids=["refusal", "failure", "timeout"])
def test_the_programs_end_decides_what_becomes_of_the_task(
        jobs: Queue, worker: Worker, script: str, status: str, attempts: int, error: str) -> None:
    worker.start(shell(script), "--timeout", "200ms" if "sleep" in script else "1h")
    jobs.create("a", max_retries=1, payload="x" * 1_000_000)
    task = jobs.await_status("a", status)
    assert (task["attempt"], task["error"]) == (attempts, error)


def test_the_program_gets_its_arguments_and_the_environment_but_not_the_token(
        server: Server, jobs: Queue, worker: Worker) -> None:
    server.environment["CHOSEN"] = "by the user"
    worker.start([*shell('echo "$0 $1"; ls /proc/$$/fd; env'), "--help", "--"])
    jobs.create("a")
    output = jobs.await_status("a", "SUCCESS")["history"][0]["output"]
    assert output.startswith("--help --\n0\n1\n2\n") and not output.splitlines()[4].isdigit()
    assert "CHOSEN=by the user" in output
    assert server.token not in output + worker.log()


@pytest.mark.parametrize("options, limit", [([], 1), (["--concurrency", "3"], 3)])
def test_it_holds_no_more_tasks_than_it_runs(
        jobs: Queue, worker: Worker, options: list[str], limit: int) -> None:
    worker.start(GATED, *options)
    jobs.post([{}] * 20).expect(200)
    worker.await_starts(limit)
    time.sleep(QUIET_S)
    assert jobs.counts() == {"RUNNING": limit, "PENDING": 20 - limit}

    worker.open_gate()
    jobs.await_counts(SUCCESS=20)
    assert worker.starts() == 20


def test_the_lease_is_renewed_while_the_program_runs(jobs: Queue, worker: Worker) -> None:
    worker.start(GATED, "--ttl", "3s")
    jobs.create("a")
    worker.await_starts(1)
    sleep_past(to_ms(jobs.get("a")["lease_ends_at"]) + 500)
    worker.open_gate()
    assert outcomes(jobs.await_status("a", "SUCCESS")) == ["SUCCESS"]


def test_a_cancel_stops_the_program_even_across_a_restart(
        server: Server, jobs: Queue, worker: Worker, tmp_path: Path) -> None:
    family = Family(tmp_path)
    worker.start(family.command, "--ttl", "1h")
    jobs.create("a")
    family.await_start()
    with frozen(worker.process):
        jobs.cancel("a").expect(200)
        server.crash_and_restart()

    wait_for("the run to be reported", lambda: "lease_ends_at" not in jobs.get("a"))
    assert family.terminated() == family.members() and not family.living()
    assert outcomes(jobs.get("a")) == ["CANCELLED"]


def test_a_worker_that_cannot_renew_stops_its_program(
        server: Server, jobs: Queue, worker: Worker, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    worker.start(family.command, "--ttl", "4s")
    jobs.create("a", max_retries=0)
    family.await_start()
    with frozen(server.process):
        family.await_end()
    assert family.terminated() == family.members()
    worker.await_log("the lease could not be renewed")
    jobs.await_status("a", "FAILED")


def test_a_frozen_workers_program_never_meets_its_replacement(
        jobs: Queue, worker: Worker, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    worker.start(family.command, "--ttl", "3s")
    jobs.create("a")
    family.await_start()
    with frozen(worker.process):
        replacement = jobs.take()
        family.await_end()
        assert not family.terminated()

    worker.await_log("STALE_LEASE")
    jobs.complete(replacement)
    assert outcomes(jobs.get("a")) == ["LEASE_EXPIRED", "SUCCESS"]


def test_a_lease_that_ended_on_its_way_starts_nothing(
        server: Server, jobs: Queue, worker: Worker) -> None:
    worker.start(GATED, "--ttl", "1s")
    number = 0
    while not jobs.counts().get("FAILED"):  # until the freeze catches a poll
        server.await_metric("detent_long_polls", 1)
        with frozen(worker.process):
            jobs.create(str(number), max_retries=0)
            if jobs.get(str(number))["status"] == "PENDING":
                jobs.cancel(str(number))
            else:
                jobs.await_status(str(number), "FAILED")
        number += 1
    worker.await_log("an outcome did not count")
    assert worker.starts() == 0


def test_it_outlasts_the_server_and_reports_when_that_is_back(
        server: Server, jobs: Queue, worker: Worker) -> None:
    server.kill()
    worker.start(GATED, "--ttl", "1h")
    worker.await_log("waiting for the server")
    server.start()
    jobs.post([{"id": "a"}, {"id": "b"}]).expect(200)
    worker.await_starts(1)
    server.kill()
    worker.open_gate()
    worker.await_log("an attempt succeeded")

    server.start()
    jobs.await_counts(SUCCESS=2)
    assert outcomes(jobs.get("a")) == ["SUCCESS"] and worker.starts() == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_the_program_end_and_takes_no_more(
        jobs: Queue, worker: Worker, number: int) -> None:
    worker.start(GATED)
    jobs.post([{}] * 2).expect(200)
    worker.await_starts(1)
    worker.process.send_signal(number)
    worker.await_log("stopping")
    worker.open_gate()
    worker.await_exit()
    assert jobs.counts() == {"SUCCESS": 1, "PENDING": 1}


def test_a_stop_under_load_leaves_no_lease_behind(jobs: Queue, worker: Worker) -> None:
    jobs.post([{}] * 10_000).expect(200)
    worker.start(shell("echo >> starts"), "--concurrency", "8")
    worker.await_starts(50)
    worker.process.terminate()
    worker.await_exit()
    assert "RUNNING" not in jobs.counts() and jobs.counts()["SUCCESS"] == worker.starts()


def test_a_second_signal_stops_the_program(jobs: Queue, worker: Worker, tmp_path: Path) -> None:
    family = Family(tmp_path)
    worker.start(family.command)
    jobs.create("a")
    family.await_start()
    worker.process.terminate()
    worker.await_log("stopping")
    worker.process.terminate()
    worker.await_exit()

    assert family.terminated() == family.members() and not family.living()
    task = jobs.get("a")
    assert (task["status"], task["error"]) == ("PENDING", "stopped, since the worker was stopped")


def test_it_can_be_stopped_while_the_server_is_away(
        server: Server, jobs: Queue, worker: Worker) -> None:
    worker.start(GATED, "--ttl", "2s", "--concurrency", "2")
    jobs.create("a")
    worker.await_starts(1)
    server.kill()
    worker.process.terminate()
    worker.await_exit()
    assert "an outcome did not count" in worker.log()


def test_nothing_outlives_a_killed_worker(jobs: Queue, worker: Worker, tmp_path: Path) -> None:
    family = Family(tmp_path, is_stubborn=True)
    worker.start(family.command, "--ttl", "1h")
    jobs.create("a")
    family.await_start()
    worker.process.kill()
    worker.await_exit(-signal.SIGKILL)
    family.await_end()


def test_a_program_that_cannot_start_ends_the_worker_and_not_the_queue(
        jobs: Queue, worker: Worker, tmp_path: Path) -> None:
    (tmp_path / "job").write_text("#!/no/such/interpreter\n")
    (tmp_path / "job").chmod(0o700)
    worker.start(["./job"])
    jobs.post([{}] * 5).expect(200)
    worker.await_exit(1)
    assert "detent work: cannot start ./job" in worker.log()
    assert jobs.counts() == {"PENDING": 5}


def test_a_refusal_by_the_server_ends_the_worker(server: Server) -> None:
    server.start(queues={"jobs": {"exec": ["true"], "timeout": "1h"}})
    ended = server.run("work", "jobs", "--url", server.url, "--", "true")
    assert ended.returncode == 1 and "QUEUE_HAS_HANDLER" in ended.stderr

    server.environment["DETENT_TOKEN"] = "wrong"
    ended = server.run("work", "other", "--url", server.url, "--", "true")
    assert ended.returncode == 1 and "UNAUTHORIZED" in ended.stderr


@pytest.mark.parametrize("arguments, status, message", [
    ("--help", 0, "detent work mail -- "),
    ("jobs", 2, "name the program after --"),
    ("jobs true", 2, "name the program after --"),
    ("jobs --", 2, "name the program after --"),
    ("-- true", 2, "an argument is missing"),
    ("a/b -- true", 2, "a queue's name must be"),
    ("jobs --concurrency 0 -- true", 2, "--concurrency must be from 1 to 1000"),
    ("jobs --ttl 30 -- true", 2, "--ttl must be a duration with a unit from 1s to 1d"),
    ("jobs -- no-such-program", 1, "there is no executable file 'no-such-program'"),
])
def test_a_wrong_command_line_is_explained(
        server: Server, arguments: str, status: int, message: str) -> None:
    ended = server.run("work", "--url", "%s:%d" % server.address, *arguments.split())
    assert ended.returncode == status and message in ended.stdout + ended.stderr
