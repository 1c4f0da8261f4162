/* The metrics of queues and tasks. A queue's name needs no escaping in a label. */
#include "tasks/queue.h"
#include "tasks/requests.h"

struct view {
    GString *out;
    const struct batch *batch;
    const GPtrArray *names;
};

static const struct queue *queue_at(const struct view *view, guint index)
{
    return queue_find(tasks_of(view->batch), view->names->pdata[index]);
}

static void put_depths(const struct view *view)
{
    static const char name[] = "detent_queue_tasks";
    metrics_begin(view->out, name, "Tasks that are kept.");
    for (guint i = 0; i < view->names->len; i++) {
        const struct queue *queue = queue_at(view, i);
        for (size_t status = 0; status < TASK_STATUS_COUNT; status++)
            metrics_sample(view->out, name, queue ? queue->counts[status] : 0,
                           "queue=\"%s\",status=\"%s\"", (const char *)view->names->pdata[i],
                           task_status_names[status]);
    }
}

static void put_outcomes(const struct view *view)
{
    static const char name[] = "detent_attempts_total";
    metrics_begin(view->out, name, "Attempts that have ended.");
    for (guint i = 0; i < view->names->len; i++) {
        const struct queue *queue = queue_at(view, i);
        for (size_t outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            metrics_sample(view->out, name, queue ? queue->outcomes[outcome] : 0,
                           "queue=\"%s\",outcome=\"%s\"", (const char *)view->names->pdata[i],
                           outcome_names[outcome]);
    }
}

static void put_gauge(const struct view *view, const char *name, const char *help,
                      int64_t (*measure)(const struct queue *queue, int64_t now_ms))
{
    metrics_begin(view->out, name, help);
    for (guint i = 0; i < view->names->len; i++) {
        const struct queue *queue = queue_at(view, i);
        metrics_sample(view->out, name, queue ? measure(queue, view->batch->now_ms) : 0,
                       "queue=\"%s\"", (const char *)view->names->pdata[i]);
    }
}

static int64_t oldest_age_s(const struct queue *queue, int64_t now_ms)
{
    int64_t oldest_ms = lineup_oldest_due_ms(&queue->lineup);
    return oldest_ms < now_ms ? (now_ms - oldest_ms) / SECOND_MS : 0;
}

static int64_t is_paused(const struct queue *queue, G_GNUC_UNUSED int64_t now_ms)
{
    return queue->is_paused;
}

static int64_t is_handler_down(const struct queue *queue, G_GNUC_UNUSED int64_t now_ms)
{
    return breaker_is_open(&queue->breaker);
}

static void apply_metrics(struct batch *batch, void *request)
{
    if (!tasks_require_all_shards(batch, request))
        return;

    const struct tasks *tasks = tasks_of(batch);
    g_autoptr(GPtrArray) names = queue_names(tasks);
    struct view view = { batch_answer(batch, request, STATUS_OK), batch, names };
    put_depths(&view);
    put_outcomes(&view);
    put_gauge(&view, "detent_queue_oldest_due_seconds",
              "How long the oldest task that is due has waited.", oldest_age_s);
    put_gauge(&view, "detent_queue_paused", "Whether the queue is paused.", is_paused);
    put_gauge(&view, "detent_queue_handler_down", "Whether the handler is only being probed.",
              is_handler_down);

    struct histogram_scale scale = { 1, 5000 * SECOND_MS, SECOND_MS };
    metrics_put_histogram(view.out, "detent_task_lateness_seconds",
                          "From a task's due time to its first attempt.", &tasks->lateness_ms,
                          scale);
    metrics_put_histogram(view.out, "detent_attempt_duration_seconds",
                          "From the start of an attempt to its end.", &tasks->run_time_ms, scale);
}

const struct command_type task_metrics_command = { .apply = apply_metrics };
