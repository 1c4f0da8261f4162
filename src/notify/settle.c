#include "notify/settle.h"

#include "notify/collect.h"
#include "notify/feature.h"
#include "notify/review.h"
#include "tasks/lifecycle.h"

static const struct problem problem_not_failed = { STATUS_CONFLICT, "NOTIFICATION_NOT_FAILED" };
static const struct problem problem_body_gone = { STATUS_GONE, "NOTIFICATION_GONE" };

static const struct task *get_task(struct batch *batch, const struct notification *notification)
{
    return notification && notification->task
               ? rows_get(&batch->rows, &task_table, notification->task)
               : NULL;
}

/* An attempt that this batch has chosen shows in the task's entry before it does in its row. */
static bool is_between_attempts(const struct batch *batch, const struct task *task)
{
    const struct entry *entry = entry_find(tasks_of(batch), task->row.number);
    return task->status == TASK_PENDING && entry && entry->place != PLACE_RUNNING;
}

struct dispatched settle_get(struct batch *batch, int64_t notification)
{
    struct dispatched dispatched = { notification_get(&batch->rows, notification) };
    dispatched.task = get_task(batch, dispatched.notification);
    if (dispatched.task) {
        attempt_get(batch, dispatched.task->last_attempt);
        dispatched.is_between_attempts = is_between_attempts(batch, dispatched.task);
    }
    return dispatched;
}

bool settle_is_blocked(const struct batch *batch, const struct outlet *outlet)
{
    const struct queue *queue = queue_find(tasks_of(batch), outlet->queue);
    return queue && (queue_throttled_until_ms(batch, queue) || timer_is_set(&queue->probe_timer));
}

/* A resolution is of use only where its alert was told, and a resend is meant for its channel. */
static const struct recourse *fallback_of(const struct batch *batch,
                                          const struct notification *notification)
{
    const struct channel *channel = notify_channel(batch, notification->course.channel);
    bool is_eligible = notification->course.kind != KIND_RESOLVED && !notification->next_entry;
    return channel && channel->fallback.channel && is_eligible ? &channel->fallback : NULL;
}

struct passing {
    struct command command;
    const struct outlet *outlet;
    struct notification *notification;
};

static struct course next_course(const struct batch *batch, const struct passing *passing)
{
    const struct notification *failed = passing->notification;
    struct course course = failed->course;
    const char *home = course.fallback_for ? course.fallback_for : course.channel;
    const struct recourse *fallback = fallback_of(batch, failed);
    if (fallback) {
        course.channel = fallback->channel;
        course.fallback_for = home;
        return course;
    }
    if (notify_channel(batch, home)) {
        course.channel = home;
        course.fallback_for = NULL;
    }
    /* If others got through meanwhile, the fault is in this one, and must not spread to more. */
    course.is_apart |= passing->outlet->delivered_ms > failed->created_ms;
    return course;
}

static void fetch_passing(struct batch *batch, void *command)
{
    task_payload(batch, ((struct passing *)command)->notification->task);
}

static void apply_passing(struct batch *batch, void *command)
{
    const struct passing *passing = command;
    struct notification *failed = passing->notification;
    struct digest_entry entry = {
        .course = next_course(batch, passing),
        .group_fields = failed->group_fields,
        .body = task_payload(batch, failed->task),
        .is_handover = true,
    };
    failed->next_entry = collect_send(batch, &entry);
    failed->next_channel = arena_text(&batch->arena, entry.course.channel);
}

static struct notification *end(struct batch *batch, const struct notification *notification,
                                enum notification_status status, const char *error)
{
    struct notification *ended = rows_change(&batch->rows, notification);
    ended->status = status;
    ended->error = error;
    ended->ended_ms = batch->now_ms;
    ended->row.expires_ms = notify_expiry_ms(batch);
    return ended;
}

static void fail(struct batch *batch, struct outlet *outlet, struct dispatched dispatched)
{
    static const struct command_type passing_command = { fetch_passing, apply_passing };

    const struct attempt *last =
        dispatched.task ? attempt_get(batch, dispatched.task->last_attempt) : NULL;
    struct notification *failed = end(batch, dispatched.notification, NOTIFICATION_FAILED,
                                      last ? last->error : "the channel took no calls");
    outlet->failed_count++;
    if (failed->next_entry)
        return;

    struct passing *passing = batch_follow(batch, &passing_command, outlet->shard, sizeof *passing);
    passing->outlet = outlet;
    passing->notification = failed;
}

/* Once a channel has failed for too long, each notification gets one attempt there at most. */
static bool should_fall_back(struct batch *batch, struct outlet *outlet,
                             struct dispatched dispatched)
{
    const struct recourse *fallback = fallback_of(batch, dispatched.notification);
    if (!fallback || !dispatched.is_between_attempts)
        return false;

    const struct attempt *last = attempt_get(batch, dispatched.task->last_attempt);
    if (last && last->outcome == OUTCOME_REJECTED)
        return true;
    if (!(last && last->outcome != OUTCOME_INTERRUPTED) && !settle_is_blocked(batch, outlet))
        return false;

    int64_t deadline_ms = dispatched.notification->due_ms + fallback->after_ms;
    outlet->has_failed_over |= batch->now_ms >= deadline_ms;
    if (!outlet->has_failed_over)
        review_at(batch, outlet, deadline_ms);
    return outlet->has_failed_over;
}

bool settle(struct batch *batch, struct outlet *outlet, struct dispatched dispatched)
{
    const struct notification *notification = dispatched.notification;
    if (!notification)
        return false;

    if (notification->status == NOTIFICATION_GATHERING) {
        /* A restart has cut it short. The entries that it had not taken make the next one. */
        if (stream_ensure(batch, &notification->course)->draft != notification->row.number)
            notification_seal(batch, notification);
        return true;
    }
    if (dispatched.task && dispatched.task->status == TASK_SUCCESS) {
        end(batch, notification, NOTIFICATION_DELIVERED, NULL);
        outlet->delivered_count++;
        outlet->delivered_ms = batch->now_ms;
        outlet->has_failed_over = false;
        return false;
    }
    if (dispatched.task && !task_status_has_ended(dispatched.task->status)) {
        if (!should_fall_back(batch, outlet, dispatched))
            return true;
        task_give_up(batch, dispatched.task);
    }
    fail(batch, outlet, dispatched);
    return false;
}

static void fetch_resend(struct batch *batch, void *command)
{
    get_task(batch, notification_find(&batch->rows, ((struct resend_request *)command)->id));
}

static void resend(struct batch *batch, const struct notification *failed, const struct task *task)
{
    struct notification *revived = rows_change(&batch->rows, failed);
    revived->status = NOTIFICATION_SENDING;
    revived->error = NULL;
    revived->ended_ms = 0;
    revived->row.expires_ms = 0;
    outlet_add_notification(batch, revived);
    task_revive(batch, task);
}

static void apply_resend(struct batch *batch, void *command)
{
    struct resend_request *ask = command;
    const struct notification *notification = notification_find(&batch->rows, ask->id);
    const struct task *task = get_task(batch, notification);
    if (!notification) {
        batch_refuse(batch, &ask->request, &problem_not_found, "There is no notification '%s'.",
                     ask->id);
    } else if (notification->status != NOTIFICATION_FAILED) {
        batch_refuse(batch, &ask->request, &problem_not_failed,
                     "Only a notification that has failed can be sent again, and this one is %s.",
                     notification_status_names[notification->status]);
    } else if (!task || !task_status_has_failed(task->status)) {
        batch_refuse(batch, &ask->request, &problem_body_gone,
                     "Its body has been deleted, as retention.failed says.");
    } else {
        resend(batch, notification, task);
        notification_write_json(notification, batch_answer(batch, &ask->request, STATUS_OK));
    }
}

const struct command_type resend_command = { fetch_resend, apply_resend };
