/* detent schedule */
#include "cli/commands.h"
#include "cli/invocation.h"
#include "tasks/schedule_requests.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct item schedule_record[] = {
    { "schedule", "name" },
    { "cron", "cron" },
    { "dialect", "dialect" },
    { "zone", "tz" },
    { "every", "every" },
    { "paused", "paused" },
    { "next tick", "next_tick", FORM_TIME },
    { "last tick", "last_tick", FORM_TIME },
    { "error", "error", FORM_PROSE },
    { "queue", "queue" },
    { "payload", "payload", FORM_JSON },
    { "priority", "priority" },
    { "key", "key" },
    { "max retries", "max_retries" },
    { "shards", "shards" },
    { "missed", "missed" },
    { "overlap", "overlap" },
    { "jitter", "jitter" },
    { "devices", "devices" },
    { "spread", "spread" },
    { "source", "source" },
    { "updated", "updated_at", FORM_TIME },
    { 0 },
};

static const struct item schedule_columns[] = {
    { "schedule", "name" }, { "when", "cron|every", FORM_PROSE },
    { "zone", "tz" },       { "queue", "queue" },
    { "paused", "paused" }, { "next tick", "next_tick|error", FORM_TIME },
    { "source", "source" }, { 0 },
};

static const struct item tick_columns[] = {
    { "tick", "tick", FORM_TIME },
    { "status", "status" },
    { "cause", "cause" },
    { "tasks", "tasks.total", FORM_NUMBER },
    { "failed", "tasks.failed", FORM_NUMBER },
    { "first task", "task_id" },
    { "missed until", "until", FORM_TIME },
    { 0 },
};

static int backfill(struct invocation *invocation)
{
    const struct action *action = invocation->action;
    const struct step step = { action->method, action->path, .limit = BACKFILL_TICKS_MAX };
    int64_t tick_count = 0;
    int64_t fired_count = 0;
    for (const struct json *answer; (answer = invocation_ask(invocation, step));) {
        tick_count += invocation_count(answer, "ticks");
        fired_count += invocation_count(answer, "created");
        const char *next = invocation_next(invocation, answer);
        if (!next)
            break;
        invocation_set_text(invocation, "from", next);
    }
    if (invocation->exit_status == EXIT_SUCCESS && invocation->is_json)
        printf("{\"ticks\":%" PRId64 ",\"created\":%" PRId64 "}\n", tick_count, fired_count);
    else if (invocation->exit_status == EXIT_SUCCESS)
        printf("Fired %" PRId64 " of the range's %" PRId64 " ticks.\n", fired_count, tick_count);
    else if (tick_count > 0)
        cli_tell("it fired %" PRId64 " ticks before that; go on with --from %s", fired_count,
                 invocation_value(invocation, "from"));
    return invocation->exit_status;
}

static const struct action actions[] = {
    {
        .name = "list",
        .summary = "List the schedules, the newest first",
        .examples = "  detent schedule list --queue reports\n",
        .arguments = {
            { "queue", "--queue QUEUE", "Only those of this queue", .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/schedules",
        .rows = "schedules",
        .columns = schedule_columns,
    },
    {
        .name = "show",
        .summary = "Show a schedule, and its next tick",
        .examples = "  detent schedule show nightly\n",
        .arguments = { OPERAND("name", "NAME") },
        .method = "GET",
        .path = "/v1/schedules/{name}",
        .record = schedule_record,
    },
    {
        .name = "set",
        .summary = "Create a schedule, or replace all of its definition",
        .details = "It needs --cron or --every.\n"
                   "PAYLOAD is JSON, or @FILE, or - for standard input.",
        .examples = "  detent schedule set nightly --queue reports --cron '30 2 * * *' --tz UTC\n"
                    "  detent schedule set poll '{\"feed\": \"news\"}' --queue fetch --every 5m\n",
        .arguments = {
            OPERAND("name", "NAME"),
            { "payload", "PAYLOAD", .type = ARGUMENT_JSON },
            { "queue", "--queue QUEUE", "Where its tasks go", .is_required = true },
            { "cron", "--cron EXPRESSION", "Unix, Quartz or Spring cron, or a macro" },
            { "dialect", "--dialect NAME", "unix, quartz or spring (default: by its shape)" },
            { "tz", "--tz ZONE", "The expression's IANA zone (default: the server's)" },
            { "every", "--every DURATION", "A fixed interval, in place of --cron" },
            { "missed", "--missed POLICY", "Which missed ticks fire: once (default), all or skip" },
            { "overlap", "--overlap POLICY",
              "While one runs: skip (default), queue, replace or allow" },
            { "jitter", "--jitter DURATION", "Delay each tick's tasks by up to so long" },
            { "shards", "--shards N", "Make N tasks at each tick (default: 1)", ARGUMENT_INTEGER },
            { "devices", "--devices GROUP", "Make a task for each of this group's devices" },
            { "spread", "--spread DURATION", "Over so long (default: until the next tick)" },
            { "priority", "--priority N", "Of its tasks (default: 0)", ARGUMENT_INTEGER },
            { "key", "--key KEY", "Of its tasks" },
            { "max_retries", "--max-retries N", "In place of the queue's", ARGUMENT_INTEGER },
        },
        .method = "PUT",
        .path = "/v1/schedules/{name}",
        .is_repeatable = true,
        .record = schedule_record,
    },
    {
        .name = "delete",
        .summary = "Delete a schedule, but not its tasks and ticks",
        .examples = "  detent schedule delete nightly\n",
        .arguments = { OPERAND("name", "NAME") },
        .method = "DELETE",
        .path = "/v1/schedules/{name}",
        .sentence = "Deleted schedule {name}.",
    },
    {
        .name = "pause",
        .summary = "Stop a schedule's ticks until it is resumed",
        .examples = "  detent schedule pause nightly\n",
        .arguments = { OPERAND("name", "NAME") },
        .method = "POST",
        .path = "/v1/schedules/{name}/pause",
        .is_repeatable = true,
        .sentence = "Paused schedule {name}.",
    },
    {
        .name = "resume",
        .summary = "Let a paused schedule go on, from now",
        .examples = "  detent schedule resume nightly\n",
        .arguments = { OPERAND("name", "NAME") },
        .method = "POST",
        .path = "/v1/schedules/{name}/resume",
        .is_repeatable = true,
        .sentence = "Resumed schedule {name}.",
    },
    {
        .name = "run",
        .summary = "Make an extra tick now, and print the id of its first task",
        .examples = "  detent schedule run nightly\n",
        .arguments = { OPERAND("name", "NAME") },
        .method = "POST",
        .path = "/v1/schedules/{name}/run",
        .sends_key = true,
        .sentence = "{task_id}",
    },
    {
        .name = "backfill",
        .summary = "Fire the ticks of a past range that have made no tasks",
        .details = "Both ends belong to the range. A time without an offset is local.",
        .examples = "  detent schedule backfill nightly --from 2030-01-01 --to 2030-01-07\n",
        .arguments = {
            OPERAND("name", "NAME"),
            { "from", "--from TIME", "The range's start", ARGUMENT_TIME, .is_required = true },
            { "to", "--to TIME", "Its end (default: now)", ARGUMENT_TIME },
        },
        .method = "POST",
        .path = "/v1/schedules/{name}/backfill",
        .is_repeatable = true,
        .run = backfill,
    },
    {
        .name = "ticks",
        .summary = "List what became of a schedule's ticks, the newest first",
        .examples = "  detent schedule ticks nightly --status failed\n",
        .arguments = {
            OPERAND("name", "NAME"),
            { "status", "--status STATUS", "Only those in this status", .place = PLACE_QUERY },
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/schedules/{name}/ticks",
        .rows = "ticks",
        .columns = tick_columns,
    },
    { 0 },
};

int command_schedule(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
