#include "tasks/dispatch.h"

#include "tasks/lease.h"
#include "tasks/lifecycle.h"
#include "tasks/task_json.h"

enum {
    /* A worker's answer takes no more tasks once their payloads are this large together. */
    ANSWER_PAYLOAD_BYTES_MAX = 8 * MIB,

    /* A handler's lease covers the commit before its run, and the report after it. */
    HANDLER_LEASE_MARGIN_MS = SECOND_MS,
};

/* Tasks that have been picked. Leasing them takes their rows, and so another round. */
struct grant {
    struct command command;
    const struct queue *queue;
    struct lease_request *worker; /* NULL for the handler */
    struct entry **entries;
    size_t entry_count;
};

static void fetch_grant(struct batch *batch, void *command)
{
    const struct grant *grant = command;
    for (size_t i = 0; i < grant->entry_count; i++) {
        rows_get(&batch->rows, &task_table, grant->entries[i]->number);
        task_payload(batch, grant->entries[i]->number);
    }
}

/* NULL if somebody has deleted or ended the task by hand, in SQL. */
static const struct task *lease_entry(struct batch *batch, struct entry *entry, int64_t lease_ms)
{
    const struct task *task = rows_get(&batch->rows, &task_table, entry->number);
    if (!task || task->status != TASK_PENDING) {
        queue_count(queue_of(entry), TASK_PENDING, -1);
        dispatch_discard(batch, entry);
        return NULL;
    }
    task_start(batch, task, lease_ms);
    return task;
}

static void grant_to_worker(struct batch *batch, void *command)
{
    const struct grant *grant = command;
    struct lease_request *worker = grant->worker;
    int64_t lease_ms = worker->ttl_ms > 0 ? worker->ttl_ms : grant->queue->settings->timeout_ms;

    GString *out = lease_begin_answer(batch, worker);
    for (size_t i = 0; i < grant->entry_count; i++) {
        const struct task *task = lease_entry(batch, grant->entries[i], lease_ms);
        if (task)
            task_json_lease(out, task, task_payload(batch, task->row.number));
    }
    lease_end_answer(out, worker);
}

static struct run *run_new(const struct task *task, const char *payload,
                           const struct queue_settings *settings)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){
        .queue = g_strdup(task->queue),
        .task_id = g_strdup(task->id),
        .delivery_id = uid_format(&task->row, task->nonce),
        .task_number = task->row.number,
        .token = task->token,
        .timeout_ms = settings->timeout_ms,
        .lease_ends_ms = task->due_ms,
        .body = g_string_new(settings->is_payload_the_body ? payload : NULL),
    };
    /* A body that the server made names itself by the task's id, so its receiver sees one id. */
    if (settings->is_payload_the_body)
        g_strlcpy(run->delivery_id.text, task->id, sizeof run->delivery_id.text);
    else
        task_json_lease(run->body, task, payload);
    return run;
}

static void grant_to_handler(struct batch *batch, void *command)
{
    const struct grant *grant = command;
    const struct queue_settings *settings = grant->queue->settings;
    for (size_t i = 0; i < grant->entry_count; i++) {
        const struct task *task =
            lease_entry(batch, grant->entries[i], settings->timeout_ms + HANDLER_LEASE_MARGIN_MS);
        if (task)
            batch_run(batch, run_new(task, task_payload(batch, task->row.number), settings));
    }
}

static const struct command_type worker_grant = { fetch_grant, grant_to_worker };
static const struct command_type handler_grant = { fetch_grant, grant_to_handler };

/* How many tasks could start now. */
static int64_t startable_count(const struct batch *batch, const struct queue *queue)
{
    if (batch->is_draining || !shards_contain(batch->serving, queue->shard))
        return 0;

    int64_t ready_count = queue->lineup.ready.count;
    int64_t limit = queue->settings->concurrency;
    return limit == 0 ? ready_count : CLAMP(limit - queue->lineup.running_count, 0, ready_count);
}

static void pick(struct batch *batch, struct queue *queue, struct lease_request *worker)
{
    size_t count_max = (size_t)MIN(startable_count(batch, queue), worker ? worker->max : INT64_MAX);
    size_t bytes_max = worker ? ANSWER_PAYLOAD_BYTES_MAX : SIZE_MAX;

    struct grant *grant =
        batch_follow(batch, worker ? &worker_grant : &handler_grant, queue->shard, sizeof *grant);
    grant->queue = queue;
    grant->worker = worker;
    grant->entries = ARENA_NEW(&batch->arena, struct entry *, count_max);
    for (size_t bytes = 0; grant->entry_count < count_max && bytes < bytes_max;) {
        struct entry *entry = entry_heap_first(&queue->lineup.ready);
        lineup_set_running(entry);
        grant->entries[grant->entry_count++] = entry;
        bytes += (size_t)entry->payload_units * ENTRY_PAYLOAD_UNIT_BYTES;
    }
}

static void serve_workers(struct batch *batch, struct queue *queue, struct link *workers)
{
    while (!list_is_empty(workers) && startable_count(batch, queue) > 0) {
        struct lease_request *worker = lease_take_first(workers);

        /* A task leased to a worker that has gone would sit out its whole lease. */
        if (atomic_load(&worker->request.is_abandoned))
            lease_answer_empty(batch, worker);
        else
            pick(batch, queue, worker);
    }
}

static void dismiss_workers(struct batch *batch, struct link *workers)
{
    while (!list_is_empty(workers))
        lease_answer_empty(batch, lease_take_first(workers));
}

struct closing {
    struct command command;
    struct queue *queue;
};

static void fetch_closing(struct batch *batch, void *command)
{
    queue_fetch_row(batch, ((struct closing *)command)->queue);
}

static void apply_closing(struct batch *batch, void *command)
{
    struct queue *queue = ((struct closing *)command)->queue;
    queue->is_touched = false;

    if (queue->settings->has_handler && startable_count(batch, queue) > 0)
        pick(batch, queue, NULL);
    serve_workers(batch, queue, &queue->polls);
    serve_workers(batch, queue, &queue->glances);
    dismiss_workers(batch, &queue->glances);
    if (batch->is_draining)
        dismiss_workers(batch, &queue->polls);
    queue_save(batch, queue);
}

static const struct command_type closing_command = { fetch_closing, apply_closing };

void queue_touch(struct batch *batch, struct queue *queue)
{
    if (queue->is_touched)
        return;

    queue->is_touched = true;
    struct closing *closing =
        batch_follow_last(batch, &closing_command, queue->shard, sizeof *closing);
    closing->queue = queue;
}

void dispatch_discard(struct batch *batch, struct entry *entry)
{
    queue_touch(batch, queue_of(entry));
    entry_free(tasks_of(batch), entry);
}
