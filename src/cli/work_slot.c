/* While a slot holds a task, its line always has a request: a renewal until there is a verdict, and
 * then the report.
 *
 * The server's clock is never compared with ours. A lease is taken to end one ttl after we asked
 * for it, which is never later than it does. */
#include "cli/work_slot.h"

#include "base/json_write.h"
#include "base/log.h"
#include "delivery/exec.h"

#include <event2/event.h>

enum {
    /* A renewal is also how a cancel is learnt of. */
    RENEWAL_INTERVAL_MS_MAX = 5 * SECOND_MS
};

/* Zeroed while the slot is free. Its text lives in the slot's arena. */
struct holding {
    const char *id;
    int64_t token;
    struct bytes input;
    int64_t lease_ends_us;
    struct exec_process *process; /* while the program runs */
    const char *stop_cause;
    bool has_verdict;
    struct verdict verdict;
};

struct work_slot {
    struct work_shop *shop;
    struct work_line *line;
    struct event *last_call; /* when the program must be told to end, to be gone with the lease */
    struct holding task;
    struct arena arena;
    GString *path; /* these two are of the line's request */
    GString *body;
};

static int64_t lease_left_ms(const struct work_slot *slot)
{
    return (slot->task.lease_ends_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
}

static int64_t renewal_delay_ms(const struct work_slot *slot)
{
    int64_t ttl_ms = slot->shop->ttl_ms;
    int64_t age_ms = ttl_ms - lease_left_ms(slot);
    return slot->task.process ? MAX(MIN(ttl_ms / 3, RENEWAL_INTERVAL_MS_MAX) - age_ms, 0) : 0;
}

/* Leaves the body open for further members. */
static GString *begin_request(struct work_slot *slot, const char *action)
{
    g_autofree char *id = g_uri_escape_string(slot->task.id, NULL, false);
    g_string_printf(slot->path, "%s/tasks/%s/%s", slot->shop->queue_path, id, action);
    json_begin_object(g_string_truncate(slot->body, 0), NULL);
    json_put_integer(slot->body, "token", slot->task.token);
    return slot->body;
}

static void send_request(struct work_slot *slot, int64_t delay_ms, work_done *done)
{
    json_end_object(slot->body);
    struct work_post post = { slot->path->str,
                              { slot->body->str, slot->body->len },
                              delay_ms,
                              .done = done,
                              .context = slot };
    work_line_post(slot->line, &post);
}

static void report(struct work_slot *slot);

static bool has_patience(const struct work_slot *slot)
{
    enum work_phase phase = slot->shop->phase;
    return phase == WORK_SERVING || (phase == WORK_DRAINING && lease_left_ms(slot) > 0);
}

static void on_reported(const struct work_reply *reply, void *context)
{
    struct work_slot *slot = context;
    if (reply->failure.is_transient && has_patience(slot)) {
        report(slot);
        return;
    }
    if (!reply->answer)
        log_warning("an outcome did not count", "task", slot->task.id, "error", reply->error);

    /* A program that cannot be started would fail the whole queue, task by task. */
    const struct verdict *verdict = &slot->task.verdict;
    g_autofree char *trouble = verdict->reach == REACH_REFUSED ? g_strdup(verdict->error) : NULL;
    slot->task = (struct holding){ 0 };
    arena_reset(&slot->arena);
    slot->shop->on_free(slot->shop, trouble);
}

static void report(struct work_slot *slot)
{
    const struct verdict *verdict = &slot->task.verdict;
    GString *body = begin_request(slot, verdict->outcome == OUTCOME_SUCCESS ? "complete" : "fail");
    json_put_text(body, "output", verdict->output);
    if (verdict->outcome != OUTCOME_SUCCESS) {
        json_put_text(body, "error", verdict->error);
        json_put_boolean(body, "retry", verdict->outcome != OUTCOME_REJECTED);
    }
    send_request(slot, 0, on_reported);
}

/* The report follows when the line is free. */
static void conclude(const struct verdict *verdict, void *context)
{
    struct work_slot *slot = context;
    struct holding *task = &slot->task;
    task->process = NULL;
    task->has_verdict = true;
    task->verdict = verdict_copy(verdict, &slot->arena);
    if (verdict->outcome == OUTCOME_CANCELLED)
        task->verdict.error = task->stop_cause;
    evtimer_del(slot->last_call);
    work_line_abandon(slot->line);

    if (verdict->outcome == OUTCOME_SUCCESS)
        log_info("an attempt succeeded", "task", task->id);
    else
        log_warning("an attempt failed", "task", task->id, "error", task->verdict.error);
}

static void give_up(struct work_slot *slot, const char *cause)
{
    struct holding *task = &slot->task;
    if (task->has_verdict || task->stop_cause)
        return;

    task->stop_cause = arena_printf(&slot->arena, "stopped, since %s", cause);
    if (task->process)
        exec_stop(task->process, EXEC_KILL_GRACE_MS);
    else
        conclude(&(struct verdict){ OUTCOME_CANCELLED }, slot);
}

static void on_last_call(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short events, void *slot)
{
    give_up(slot, "the lease could not be renewed");
}

static void start_program(struct work_slot *slot)
{
    struct exec_call call = {
        .command = slot->shop->command,
        .input = slot->task.input,
        .timeout_ms = slot->shop->timeout_ms,
        .lease_ends_us = slot->task.lease_ends_us,
    };
    slot->task.process = exec_start(slot->shop->pool, &call, conclude, slot);
}

/* After a long poll or a frozen spell the lease may be nearly over, for all that we know. Then the
 * program starts only with the next renewal. */
static void note_lease(struct work_slot *slot, int64_t asked_us)
{
    struct holding *task = &slot->task;
    task->lease_ends_us = asked_us + slot->shop->ttl_ms * G_TIME_SPAN_MILLISECOND;
    if (task->process)
        exec_extend(task->process, task->lease_ends_us);
    else if (lease_left_ms(slot) > slot->shop->ttl_ms / 2)
        start_program(slot);
    else
        return;

    int64_t grace_ms = MIN(slot->shop->ttl_ms / 4, EXEC_KILL_GRACE_MS);
    struct timeval wait = duration_to_timeval(MAX(lease_left_ms(slot) - grace_ms, 0));
    evtimer_add(slot->last_call, &wait);
}

static void renew_or_report(struct work_slot *slot);

static void on_renewed(const struct work_reply *reply, void *context)
{
    struct work_slot *slot = context;
    if (reply->answer && !slot->task.has_verdict)
        note_lease(slot, reply->sent_us);
    else if (!reply->answer && !reply->failure.is_transient)
        give_up(slot, reply->error);
    else if (!slot->task.process && !has_patience(slot))
        give_up(slot, "the worker was stopped");

    renew_or_report(slot);
}

static void renew_or_report(struct work_slot *slot)
{
    if (slot->task.has_verdict) {
        report(slot);
        return;
    }
    json_put_text(begin_request(slot, "extend"), "ttl", duration_format(slot->shop->ttl_ms).text);
    send_request(slot, renewal_delay_ms(slot), on_renewed);
}

bool work_slot_take(struct work_slot *slot, const struct json *task, int64_t asked_us)
{
    g_assert(work_slot_is_free(slot));
    const struct json *id = json_member(task, "id");
    const struct json *token = id ? json_member(task, "token") : NULL;
    if (!token || id->type != JSON_STRING || !json_get_integer(token, &slot->task.token))
        return false;

    slot->task.id = arena_copy(&slot->arena, id->string);
    slot->task.input = arena_bytes(&slot->arena, task->raw);
    if (slot->shop->phase == WORK_QUITTING)
        work_slot_quit(slot);
    else
        note_lease(slot, asked_us);
    renew_or_report(slot);
    return true;
}

void work_slot_quit(struct work_slot *slot)
{
    if (!work_slot_is_free(slot))
        give_up(slot, "the worker was stopped");
}

bool work_slot_is_free(const struct work_slot *slot)
{
    return !slot->task.id;
}

struct work_slot *work_slot_new(struct work_shop *shop, struct work_line *line)
{
    struct work_slot *slot = g_new(struct work_slot, 1);
    *slot = (struct work_slot){
        .shop = shop,
        .line = line,
        .last_call = evtimer_new(shop->loop, on_last_call, slot),
        .path = g_string_new(NULL),
        .body = g_string_new(NULL),
    };
    return slot;
}

void work_slot_free(struct work_slot *slot)
{
    g_string_free(slot->body, true);
    g_string_free(slot->path, true);
    arena_deinit(&slot->arena);
    event_free(slot->last_call);
    work_line_close(slot->line);
    g_free(slot);
}
