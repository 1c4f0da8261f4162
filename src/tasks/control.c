/* Looking at tasks and queues, and cancelling and retrying by hand. */
#include "tasks/control.h"

#include "base/json_write.h"
#include "tasks/lifecycle.h"
#include "tasks/task_json.h"

static const struct problem problem_task_ended = { STATUS_CONFLICT, "TASK_ENDED" };
static const struct problem problem_task_not_failed = { STATUS_CONFLICT, "TASK_NOT_FAILED" };

const struct task *task_require(struct batch *batch, struct request *request, const char *queue,
                                const char *id)
{
    const struct task *task = task_find(batch, queue, id);
    if (!task)
        batch_refuse(batch, request, &problem_not_found, "Queue '%s' has no task '%s'.", queue, id);
    return task;
}

/* All three answer with the whole task. */
static void fetch_whole(struct batch *batch, void *command)
{
    const struct task_request *ask = command;
    const struct task *task = task_find(batch, ask->queue, ask->id);
    if (task)
        task_json_fetch_whole(batch, task);
}

static void answer_whole(struct batch *batch, struct task_request *ask, const struct task *task)
{
    task_json_whole(batch_answer(batch, &ask->request, STATUS_OK), batch, task);
}

static void apply_get(struct batch *batch, void *command)
{
    struct task_request *ask = command;
    const struct task *task = task_require(batch, &ask->request, ask->queue, ask->id);
    if (task)
        answer_whole(batch, ask, task);
}

static void apply_cancel(struct batch *batch, void *command)
{
    struct task_request *ask = command;
    const struct task *task = task_require(batch, &ask->request, ask->queue, ask->id);
    if (!task)
        return;

    if (task_status_has_ended(task->status)) {
        batch_refuse(batch, &ask->request, &problem_task_ended, "The task has ended as %s.",
                     task_status_names[task->status]);
        return;
    }
    task_cancel(batch, task);
    answer_whole(batch, ask, task);
}

static void apply_retry(struct batch *batch, void *command)
{
    struct task_request *ask = command;
    const struct task *task = task_require(batch, &ask->request, ask->queue, ask->id);
    if (!task)
        return;

    if (!task_status_has_failed(task->status)) {
        batch_refuse(batch, &ask->request, &problem_task_not_failed,
                     "Only a task that has failed can be retried, and this one is %s.",
                     task_status_names[task->status]);
        return;
    }
    if (!tasks_require_room(batch, &ask->request, 1))
        return;

    task_revive(batch, task);
    answer_whole(batch, ask, task);
}

static void apply_queue_get(struct batch *batch, void *command)
{
    struct task_request *ask = command;
    const struct queue *queue = queue_find(tasks_of(batch), ask->queue);

    GString *out = batch_answer(batch, &ask->request, STATUS_OK);
    json_begin_object(out, NULL);
    json_put_text(out, "name", ask->queue);
    json_begin_object(out, "counts");
    for (size_t status = 0; status < TASK_STATUS_COUNT; status++)
        json_put_integer(out, task_status_names[status], queue ? queue->counts[status] : 0);
    json_end_object(out);
    json_end_object(out);
}

const struct command_type task_get_command = { fetch_whole, apply_get };
const struct command_type task_cancel_command = { fetch_whole, apply_cancel };
const struct command_type task_retry_command = { fetch_whole, apply_retry };
const struct command_type queue_get_command = { .apply = apply_queue_get };
