/* Tells the ledger what a queue's handler sees. */
#include "task_actors.h"

/* A call holds one task, or a list. */
static const struct json *first_task(const struct flight *flight)
{
    return json_member(flight->body, "tasks") ? view_first(flight->body, "tasks") : flight->body;
}

static void see_call(const struct flight *flight)
{
    struct queue_record *queue = flight->handler->owner;
    const struct lease_record *leader = NULL;
    int64_t count = 0;
    for (const struct json *view = first_task(flight); view; view = view->next) {
        const struct lease_record *lease = ledger_see_lease(queue, view, leader);
        leader = leader ? leader : lease;
        const struct task_spec *spec = &lease->task->spec;
        EXPECT(queue->world,
               queue->plan.has_handler && ++count <= queue->plan.batch &&
                   g_strcmp0(spec->key, leader->task->spec.key) == 0,
               "a call holds up to `batch` tasks of one key", "%s is one too many", spec->id);
        EXPECT(queue->world, view_time(view, "lease_ends_at") >= flight->run->deadline_ms,
               "a call ends before its lease", "that of %s does not", spec->id);
    }
    REACHED_IF(count > 1, "flow: a call held several tasks");
}

static void see_end(const struct flight *flight)
{
    for (const struct json *view = first_task(flight); view; view = view->next)
        ledger_give_up(ledger_lease(flight->handler->owner, view), flight->verdict);
}

/* The engine does not say whether a report came in time. */
static void see_report(const struct flight *flight)
{
    for (const struct json *view = first_task(flight); view; view = view->next) {
        struct lease_record *lease = ledger_lease(flight->handler->owner, view);
        if (ledger_is_binding(lease))
            ledger_see_report(lease, true);
    }
}

static void see_stop(const struct flight *flight)
{
    const struct task_record *task = ledger_lease(flight->handler->owner, first_task(flight))->task;
    EXPECT(flight->world, task->may_be_cancelled, "only a cancel cancels",
           "the call of %s is stopped", task->spec.id);
}

void task_handler_start(struct queue_record *queue)
{
    struct handler *handler = WORLD_NEW(queue->world, struct handler);
    *handler = (struct handler){ queue, see_call, see_end, see_report, see_stop };
    handler_register(queue->world, queue->name, handler);
}
