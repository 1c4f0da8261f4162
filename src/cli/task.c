/* detent task */
#include "cli/commands.h"
#include "cli/invocation.h"
#include "model/answer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct item task_record[] = {
    { "id", "id" },
    { "queue", "queue" },
    { "status", "status" },
    { "waiting", "waiting" },
    { "key", "key" },
    { "priority", "priority" },
    { "attempts", "attempt" },
    { "max retries", "max_retries" },
    { "schedule", "schedule" },
    { "tick", "tick", FORM_TIME },
    { "shard", "shard" },
    { "created", "created_at", FORM_TIME },
    { "run at", "run_at", FORM_TIME },
    { "retry at", "retry_at", FORM_TIME },
    { "lease ends", "lease_ends_at", FORM_TIME },
    { "ended", "ended_at", FORM_TIME },
    { "payload", "payload", FORM_JSON },
    { "result", "result", FORM_JSON },
    { "error", "error", FORM_PROSE },
    { "output", "history.last.output", FORM_PROSE },
    { 0 },
};

static const struct item attempt_columns[] = {
    { "attempt", "attempt", FORM_NUMBER }, { "started", "started_at", FORM_TIME },
    { "ended", "ended_at", FORM_TIME },    { "outcome", "outcome" },
    { "error", "error", FORM_PROSE },      { 0 },
};

static const struct item task_columns[] = {
    { "id", "id" },
    { "status", "status" },
    { "attempts", "attempt", FORM_NUMBER },
    { "priority", "priority", FORM_NUMBER },
    { "run at", "run_at", FORM_TIME },
    { "key", "key" },
    { 0 },
};

static int add_task(struct invocation *invocation)
{
    int status = invocation_run(invocation);
    if (status == EXIT_SUCCESS && client_last_status(invocation->client) != STATUS_CREATED)
        cli_tell("the queue has a task of this id already, which stays as it is");
    return status;
}

static bool has_filter(const struct invocation *invocation)
{
    return invocation_value(invocation, "status") || invocation_value(invocation, "key") ||
           invocation_value(invocation, "schedule") || invocation_value(invocation, "all");
}

/* `deed` is what the path does to a task, as in "Retried". */
static int change_tasks(struct invocation *invocation, const char *bulk_path, const char *deed)
{
    if ((invocation_value(invocation, "id") != NULL) == has_filter(invocation))
        return cli_refuse_usage("give either an ID, or --all, --status, --key or --schedule");
    if (invocation_value(invocation, "id"))
        return invocation_run(invocation);

    int64_t total_count = 0;
    struct step step = { "POST", bulk_path };
    do {
        const struct json *answer = invocation_ask(invocation, step);
        total_count += answer ? invocation_count(answer, "count") : 0;
        step.before = answer ? invocation_next(invocation, answer) : NULL;
    } while (step.before);

    const char *noun = total_count == 1 ? "task" : "tasks";
    if (invocation->exit_status == EXIT_SUCCESS && invocation->is_json)
        printf("{\"count\":%" PRId64 "}\n", total_count);
    else if (invocation->exit_status == EXIT_SUCCESS)
        printf("%s %" PRId64 " %s.\n", deed, total_count, noun);
    else if (total_count > 0)
        (void)fprintf(stderr, "%s %" PRId64 " %s before that.\n", deed, total_count, noun);
    return invocation->exit_status;
}

static int cancel_tasks(struct invocation *invocation)
{
    return change_tasks(invocation, "/v1/queues/{queue}/cancel", "Cancelled");
}

static int retry_tasks(struct invocation *invocation)
{
    return change_tasks(invocation, "/v1/queues/{queue}/retry", "Retried");
}

#define FILTER(field, usage, help)                             \
    {                                                          \
        field, usage, "Only those " help, .place = PLACE_QUERY \
    }
#define FILTERS(statuses)                                      \
    FILTER("status", "--status STATUS", "that are " statuses), \
        FILTER("key", "--key KEY", "with this key"),           \
        FILTER("schedule", "--schedule NAME", "that this schedule made")

static const struct action actions[] = {
    {
        .name = "add",
        .summary = "Create a task, and print its id",
        .details = "PAYLOAD is JSON, or @FILE, or - for standard input.",
        .examples = "  detent task add mail '{\"to\": \"ada\"}' --delay 10m\n"
                    "  detent task add reports @january.json --run-at '2030-02-01 06:00'\n",
        .arguments = {
            OPERAND("queue", "QUEUE"),
            { "payload", "PAYLOAD", .type = ARGUMENT_JSON },
            { "id", "--id ID", "A queue takes each id once (default: the server makes one)" },
            { "delay", "--delay DURATION", "Run it after so long, such as 90s or 1h30m" },
            { "run_at", "--run-at TIME", "Run it at this time", ARGUMENT_TIME },
            { "priority", "--priority N", "A larger one runs first (default: 0)",
              ARGUMENT_INTEGER },
            { "key", "--key KEY", "Tasks of one key never run at once" },
            { "max_retries", "--max-retries N", "In place of the queue's", ARGUMENT_INTEGER },
        },
        .method = "POST",
        .path = "/v1/queues/{queue}/tasks",
        .sentence = "{id}",
        .run = add_task,
    },
    {
        .name = "show",
        .summary = "Show a task, why it waits, and its attempts",
        .examples = "  detent task show mail welcome-ada\n",
        .arguments = { OPERAND("queue", "QUEUE"), OPERAND("id", "ID") },
        .method = "GET",
        .path = "/v1/queues/{queue}/tasks/{id}",
        .record = task_record,
        .rows = "history",
        .columns = attempt_columns,
    },
    {
        .name = "list",
        .summary = "List a queue's tasks, the newest first",
        .examples = "  detent task list mail --status failed\n"
                    "  detent task list mail --limit 20 --json | jq -r '.tasks[].id'\n",
        .arguments = {
            OPERAND("queue", "QUEUE"),
            FILTERS("in this status, such as pending"),
            LIMIT_ARGUMENT,
        },
        .method = "GET",
        .path = "/v1/queues/{queue}/tasks",
        .rows = "tasks",
        .columns = task_columns,
    },
    {
        .name = "cancel",
        .summary = "Cancel a task, or all that match",
        .examples = "  detent task cancel mail welcome-ada\n"
                    "  detent task cancel mail --key ada --status pending\n",
        .arguments = {
            OPERAND("queue", "QUEUE"),
            { "id", "ID" },
            { "all", "--all", "All that are pending or running", ARGUMENT_FLAG, PLACE_NONE },
            FILTERS("pending, or those that are running"),
        },
        .method = "DELETE",
        .path = "/v1/queues/{queue}/tasks/{id}",
        .sentence = "Cancelled task {id}.",
        .run = cancel_tasks,
    },
    {
        .name = "retry",
        .summary = "Give a failed task, or all that match, their retries again",
        .examples = "  detent task retry mail --all\n"
                    "  detent task retry mail welcome-ada\n",
        .arguments = {
            OPERAND("queue", "QUEUE"),
            { "id", "ID" },
            { "all", "--all", "All that have failed", ARGUMENT_FLAG, PLACE_NONE },
            FILTERS("failed, or those that are retry_not_needed"),
        },
        .method = "POST",
        .path = "/v1/queues/{queue}/tasks/{id}/retry",
        .sentence = "Retried task {id}.",
        .run = retry_tasks,
    },
    { 0 },
};

int command_task(int argc, char **argv)
{
    return action_choose(actions, argc, argv);
}
