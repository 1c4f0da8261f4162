/* Looking at queues, and pausing and resuming them. */
#include "base/json_write.h"
#include "tasks/dispatch.h"
#include "tasks/requests.h"

static int64_t count_polls(const struct queue *queue)
{
    int64_t count = 0;
    for (const struct link *link = queue->polls.next; link != &queue->polls; link = link->next)
        count++;
    return count;
}

static void write_queue(GString *out, const struct tasks *tasks, const char *name)
{
    const struct queue *queue = queue_find(tasks, name);
    const struct queue_settings *settings = task_settings_queue(tasks->settings, name);
    json_begin_object(out, NULL);
    json_put_text(out, "name", name);
    json_begin_object(out, "counts");
    for (size_t status = 0; status < TASK_STATUS_COUNT; status++)
        json_put_integer(out, task_status_names[status], queue ? queue->counts[status] : 0);
    json_end_object(out);

    json_put_boolean(out, "paused", queue && queue->is_paused);
    if (settings->has_handler)
        json_put_text(out, "handler", queue && breaker_is_open(&queue->breaker) ? "down" : "up");
    else
        json_put_integer(out, "waiting_workers", queue ? count_polls(queue) : 0);
    if (settings->concurrency > 0)
        json_put_integer(out, "concurrency", settings->concurrency);

    int64_t oldest_ms = queue ? lineup_oldest_due_ms(&queue->lineup) : INT64_MAX;
    if (oldest_ms != INT64_MAX)
        json_put_time(out, "oldest_due_at", oldest_ms);
    json_end_object(out);
}

static void apply_get(struct batch *batch, void *command)
{
    struct task_request *ask = command;
    write_queue(batch_answer(batch, &ask->request, STATUS_OK), tasks_of(batch), ask->queue);
}

static void apply_list(struct batch *batch, void *command)
{
    struct queue_list_request *ask = command;
    if (!tasks_require_all_shards(batch, &ask->request))
        return;

    g_autoptr(GPtrArray) names = queue_names(tasks_of(batch));
    GString *out = batch_answer(batch, &ask->request, STATUS_OK);
    json_begin_object(out, NULL);
    json_begin_array(out, "queues");
    for (guint i = 0; i < names->len; i++)
        if (!ask->only || g_strv_contains(ask->only, names->pdata[i]))
            write_queue(out, tasks_of(batch), names->pdata[i]);
    json_end_array(out);
    json_end_object(out);
}

static void set_paused(struct batch *batch, struct task_request *ask, bool is_paused)
{
    struct queue *queue = queue_ensure_for(batch, &ask->request, ask->queue);
    if (!queue)
        return;

    queue->is_row_stale |= queue->is_paused != is_paused;
    queue->is_paused = is_paused;
    queue_touch(batch, queue);
    apply_get(batch, ask);
}

static void apply_pause(struct batch *batch, void *command)
{
    set_paused(batch, command, true);
}

static void apply_resume(struct batch *batch, void *command)
{
    set_paused(batch, command, false);
}

const struct command_type queue_get_command = { .apply = apply_get };
const struct command_type queue_list_command = { .apply = apply_list };
const struct command_type queue_pause_command = { .apply = apply_pause };
const struct command_type queue_resume_command = { .apply = apply_resume };
