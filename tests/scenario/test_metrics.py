"""What Prometheus sees."""

import re
import subprocess
from pathlib import Path

from scripts.redis import Redis
from tests.scenario.harness.server import Server
from tests.scenario.harness.tasks import Queue
from tests.scenario.harness.tools import find_tool

DOCS = Path(__file__).parents[2] / "docs"


def do_some_work(server: Server, jobs: Queue) -> str:
    server.start()
    for task_id in "done", "failed", "waiting":
        jobs.create(task_id, max_retries=0, run_at="2020-01-01T00:00:00Z")
    jobs.complete(jobs.take())
    jobs.fail(jobs.take())
    jobs.look_up("nothing").expect(404)
    return server.request("GET", "/metrics").body.decode()


def test_promtool_finds_no_fault(server: Server, jobs: Queue) -> None:
    check = subprocess.run([find_tool("promtool"), "check", "metrics"], text=True,
                           input=do_some_work(server, jobs), capture_output=True)
    assert (check.returncode, check.stderr) == (0, "")


def test_the_metrics_follow_the_work(server: Server, jobs: Queue) -> None:
    do_some_work(server, jobs)
    for name, value in {
        'detent_queue_tasks{queue="jobs",status="PENDING"}': 1,
        'detent_queue_tasks{queue="jobs",status="FAILED"}': 1,
        'detent_attempts_total{queue="jobs",outcome="SUCCESS"}': 1,
        'detent_attempts_total{queue="jobs",outcome="ERROR"}': 1,
        'detent_refusals_total{code="NOT_FOUND"}': 1,
        "detent_task_lateness_seconds_count": 2,
        "detent_attempt_duration_seconds_count": 2,
    }.items():
        assert server.metric(name) == value, name
    assert server.metric('detent_queue_oldest_due_seconds{queue="jobs"}') > 365 * 86400
    assert server.metric("detent_commit_duration_seconds_count") >= 7
    assert server.metric("detent_batch_requests_sum") >= 7


def test_the_manual_lists_the_metrics_that_there_are(
        server: Server, jobs: Queue, redis: Redis) -> None:
    server.configure(redis=f"redis://127.0.0.1:{redis.port}")
    served = re.findall(r"^# TYPE (\w+)", do_some_work(server, jobs), re.MULTILINE)
    listed = re.findall(r"^\| `(detent_\w+)`", (DOCS / "metrics.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(served)
