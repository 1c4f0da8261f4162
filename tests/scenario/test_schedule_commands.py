"""`detent schedule`."""

from tests.scenario.harness.server import Server
from tests.scenario.harness.shell import Shell
from tests.scenario.harness.tasks import Queue

YEARLY = "schedule set yearly --queue jobs --cron '0 0 1 1 *' --tz UTC"


def test_set_sends_every_option(server: Server, shell: Shell) -> None:
    server.start()
    fields = {"queue": "jobs", "cron": "0 0 9 ? * 2-6", "dialect": "quartz", "tz": "Asia/Shanghai",
              "missed": "all", "overlap": "queue", "jitter": "1m", "shards": 2, "priority": 5,
              "key": "k", "max_retries": 1}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in fields.items()]
    shown = shell.record("schedule set workdays [1]", *options)
    saved = server.request("GET", "/v1/schedules/workdays").expect(200)
    assert saved == saved | fields | {"payload": [1]}
    assert shown["next tick"].endswith("T01:00:00Z")
    assert shell.record("schedule show workdays") == shown


def test_set_passes_on_why_an_expression_is_refused(server: Server, shell: Shell) -> None:
    server.start()
    complaint = shell.refusal(2, "schedule set a --queue jobs --cron '0 0 9 ? * 2-6'")
    assert "Quartz" in complaint and "Spring" in complaint


def test_schedules_are_listed_paused_resumed_and_deleted(server: Server, shell: Shell) -> None:
    server.start()
    shell.output(YEARLY)
    shell.output("schedule set often --queue other --every 300d")
    assert shell.output("schedule pause often") == "Paused schedule often.\n"
    assert [(row["SCHEDULE"], row["WHEN"], row["PAUSED"]) for row in shell.table("schedule list")
            ] == [("often", "300d", "yes"), ("yearly", "0 0 1 1 *", "no")]
    assert "next_tick" in shell.json("schedule resume often")

    assert shell.output("schedule delete yearly") == "Deleted schedule yearly.\n"
    assert shell.json("schedule list --queue jobs") == {"schedules": []}
    shell.refusal(3, "schedule show yearly")


def test_ticks_are_run_backfilled_and_listed(server: Server, shell: Shell, jobs: Queue) -> None:
    server.start()
    shell.output(YEARLY)
    task_id = shell.output("schedule run yearly").strip()
    jobs.fail(jobs.take(), retry=False)
    backfill = "schedule backfill yearly --from 2020-01-01 --to 2022-01-01"
    assert shell.output(backfill) == "Fired 3 of the range's 3 ticks.\n"
    assert shell.json(backfill) == {"ticks": 3, "created": 0}

    assert [row["TICK"] for row in shell.table("schedule ticks yearly --limit 2")] == [
        "2022-01-01T00:00:00Z", "2021-01-01T00:00:00Z"]
    (row,) = shell.table("schedule ticks yearly --status failed")
    assert (row["CAUSE"], row["FAILED"], row["FIRST TASK"]) == ("manual", "1", task_id)
    assert shell.output("task cancel jobs --schedule yearly") == "Cancelled 3 tasks.\n"


def test_a_long_backfill_goes_in_steps_and_says_where_it_broke_off(
        server: Server, shell: Shell, jobs: Queue) -> None:
    server.start(limits={"backlog": 1100})
    shell.output("schedule set hourly --queue jobs --every 1h")
    shell.output("schedule pause hourly")
    backfill = "schedule backfill hourly --from 2020-01-01 --to '2020-02-29 23:00'"
    assert ("fired 1000 ticks before that; go on with --from 2020-02-11T16:00:00.000Z"
            in shell.refusal(4, backfill))

    server.configure()
    shell.output("reload")
    assert shell.json(backfill) == {"ticks": 1440, "created": 440}
    assert jobs.counts() == {"PENDING": 1440}
