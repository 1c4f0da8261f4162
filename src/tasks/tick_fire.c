#include "tasks/tick_fire.h"

#include "tasks/dispatch.h"
#include "tasks/lifecycle.h"

/* The key is what keeps two runs of a schedule apart, whatever caused them: a task waits for the
 * one before it, even for one that was cancelled and has not stopped yet. */
static const char *key_of(struct batch *batch, const struct schedule *schedule, int64_t index)
{
    if (schedule->spec.key || schedule->spec.overlap == OVERLAP_ALLOW)
        return schedule->spec.key;
    return arena_printf(&batch->arena, "schedule/%s/%" G_GINT64_FORMAT, schedule->name, index);
}

const struct tick *tick_fire(struct batch *batch, const struct schedule *schedule,
                             enum tick_cause cause, int64_t tick_ms, int64_t run_at_ms)
{
    const struct schedule_spec *spec = &schedule->spec;
    struct tick *tick = tick_record(batch, (struct tick){ .schedule = schedule->name,
                                                          .tick_ms = tick_ms,
                                                          .cause = cause,
                                                          .queue = spec->queue,
                                                          .total = spec->shards });
    struct task_spec task_spec = {
        .payload = spec->payload,
        .run_at_ms = run_at_ms,
        .priority = spec->priority,
        .max_retries = spec->max_retries,
        .origin = { schedule->name, tick_ms, tick->row.number, .total = tick->total },
    };
    struct queue *queue = queue_ensure(tasks_of(batch), spec->queue);
    for (int64_t index = 0; index < tick->total; index++) {
        task_spec.origin.index = index;
        task_spec.key = key_of(batch, schedule, index);
        const struct task *task = task_create(batch, queue, &task_spec);
        if (index == 0) {
            tick->first_id = task->id;
            tick->first_task = task->row.number;
        }
        g_assert(task->row.number == tick->first_task + index);
    }
    queue_touch(batch, queue);
    return tick;
}

static const struct task *task_at(struct batch *batch, const struct tick *tick, int64_t index)
{
    return rows_get(&batch->rows, &task_table, tick->first_task + index);
}

void tick_fetch_tasks(struct batch *batch, const struct tick *tick)
{
    for (int64_t index = 0; index < tick->total; index++)
        task_at(batch, tick, index);
}

void tick_cancel_tasks(struct batch *batch, const struct tick *tick)
{
    for (int64_t index = 0; index < tick->total; index++) {
        const struct task *task = task_at(batch, tick, index);
        if (task && !task_status_has_ended(task->status))
            task_cancel(batch, task);
    }
}
