#include "cli/work_loop.h"

#include "base/container.h"
#include "base/error.h"
#include "base/json_write.h"
#include "base/log.h"
#include "cli/work_slot.h"
#include "delivery/exec.h"

#include <event2/event.h>
#include <signal.h>

enum {
    /* A poll is short, so that a stop can wait for its answer. To hang up on it could lose a lease
     * that is on its way, and cost that task an attempt. */
    POLL_WAIT_MS = SECOND_MS,

    /* A server that is stopping, or has too many polls, answers without waiting. */
    EMPTY_POLL_SPACING_MS = 200,
};

struct worker {
    struct work_shop shop;
    GPtrArray *slots;
    struct work_line *line; /* for polls */
    const char *poll_path;
    GString *poll_body;
    int64_t next_poll_us;
    struct event *terminate;
    struct event *interrupt;
    bool is_polling;
    bool is_cut_off; /* and the log has said so */
    GError *error;   /* the first cause to end */
};

static guint count_free(const struct worker *worker)
{
    guint count = 0;
    for (guint i = 0; i < worker->slots->len; i++)
        count += work_slot_is_free(worker->slots->pdata[i]);
    return count;
}

static void give_up(struct worker *worker, const char *cause)
{
    worker->shop.phase = MAX(worker->shop.phase, WORK_DRAINING);
    if (!worker->error)
        error_set(&worker->error, "%s", cause);
}

static bool hand_out(struct worker *worker, const struct work_reply *reply)
{
    const struct json *tasks = json_member(reply->answer, "tasks");
    if (!tasks || tasks->type != JSON_ARRAY)
        return false;

    const struct json *task = tasks->first;
    if (!task)
        worker->next_poll_us = reply->sent_us + EMPTY_POLL_SPACING_MS * G_TIME_SPAN_MILLISECOND;
    for (guint i = 0; task && i < worker->slots->len; i++) {
        if (!work_slot_is_free(worker->slots->pdata[i]))
            continue;
        if (!work_slot_take(worker->slots->pdata[i], task, reply->sent_us))
            return false;
        task = task->next;
    }
    return !task;
}

static void log_contact(struct worker *worker, const struct work_reply *reply)
{
    bool is_cut_off = work_line_is_down(worker->line);
    if (is_cut_off && !worker->is_cut_off)
        log_warning("waiting for the server", "error", reply->error);
    if (reply->answer && worker->is_cut_off)
        log_info("the server answers again");
    worker->is_cut_off = is_cut_off;
}

static void carry_on(struct worker *worker);

static void on_polled(const struct work_reply *reply, void *context)
{
    struct worker *worker = context;
    worker->is_polling = false;
    log_contact(worker, reply);
    if (reply->answer && !hand_out(worker, reply))
        give_up(worker, "the server does not answer as Detent does");
    if (!reply->answer && !reply->failure.is_transient)
        give_up(worker, reply->error);
    carry_on(worker);
}

static void poll_for(struct worker *worker, guint task_count)
{
    GString *body = g_string_truncate(worker->poll_body, 0);
    json_begin_object(body, NULL);
    json_put_integer(body, "max", task_count);
    json_put_text(body, "wait", duration_format(POLL_WAIT_MS).text);
    json_put_text(body, "ttl", duration_format(worker->shop.ttl_ms).text);
    json_end_object(body);

    struct work_post post = {
        .path = worker->poll_path,
        .body = { body->str, body->len },
        .delay_ms = MAX(worker->next_poll_us - g_get_monotonic_time(), 0) / G_TIME_SPAN_MILLISECOND,
        .wait_ms = POLL_WAIT_MS,
        .done = on_polled,
        .context = worker,
    };
    worker->is_polling = true;
    work_line_post(worker->line, &post);
}

static void carry_on(struct worker *worker)
{
    if (worker->is_polling)
        return;

    guint free_count = count_free(worker);
    if (worker->shop.phase == WORK_SERVING && free_count > 0)
        poll_for(worker, free_count);
    else if (free_count == worker->slots->len)
        event_base_loopbreak(worker->shop.loop);
}

static void on_free(struct work_shop *shop, const char *trouble)
{
    struct worker *worker = CONTAINER_OF(shop, struct worker, shop);
    if (trouble)
        give_up(worker, trouble);
    carry_on(worker);
}

static void on_signal(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short events,
                      void *context)
{
    struct worker *worker = context;
    if (worker->shop.phase == WORK_SERVING) {
        log_info("stopping once the programs have ended; another signal ends them");
        worker->shop.phase = WORK_DRAINING;
    } else {
        worker->shop.phase = WORK_QUITTING;
        for (guint i = 0; i < worker->slots->len; i++)
            work_slot_quit(worker->slots->pdata[i]);

        /* So that a third signal ends even a wait for a silent server. */
        event_del(worker->terminate);
        event_del(worker->interrupt);
    }
    if (worker->is_polling && (worker->is_cut_off || worker->shop.phase == WORK_QUITTING))
        work_line_abandon(worker->line);
}

static void serve(struct worker *worker, const char *queue)
{
    worker->terminate = evsignal_new(worker->shop.loop, SIGTERM, on_signal, worker);
    worker->interrupt = evsignal_new(worker->shop.loop, SIGINT, on_signal, worker);
    event_add(worker->terminate, NULL);
    event_add(worker->interrupt, NULL);

    log_info("working", "queue", queue);
    carry_on(worker);
    event_base_dispatch(worker->shop.loop);

    event_free(worker->interrupt);
    event_free(worker->terminate);
}

/* The user chose this environment for the program, apart from what lets us in. */
static struct exec_pool *new_pool(struct event_base *loop, GError **error)
{
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "DETENT_TOKEN");
    environment = g_environ_unsetenv(environment, "DETENT_TOKEN_FILE");
    return exec_pool_new_with_environment(loop, environment, error);
}

/* The pool forks, so it comes before the lines and their threads. */
static bool open_parts(struct worker *worker, const struct work_plan *plan, GError **error)
{
    struct work_shop *shop = &worker->shop;
    if (!(shop->loop = event_base_new()))
        return error_set(error, "cannot make an event loop");
    if (!(shop->pool = new_pool(shop->loop, error)))
        return false;

    for (int i = 0; i < plan->concurrency; i++) {
        struct work_line *line = work_line_open(shop->loop, plan->server, error);
        if (!line)
            return false;
        g_ptr_array_add(worker->slots, work_slot_new(shop, line));
    }
    return (worker->line = work_line_open(shop->loop, plan->server, error)) != NULL;
}

static void close_parts(struct worker *worker)
{
    g_clear_pointer(&worker->line, work_line_close);
    g_ptr_array_unref(worker->slots);
    g_clear_pointer(&worker->shop.pool, exec_pool_free);
    g_clear_pointer(&worker->shop.loop, event_base_free);
}

bool work_loop_run(const struct work_plan *plan, GError **error)
{
    g_autofree char *queue = g_uri_escape_string(plan->queue, NULL, false);
    g_autofree char *queue_path = g_strconcat("/v1/queues/", queue, NULL);
    g_autofree char *poll_path = g_strconcat(queue_path, "/lease", NULL);
    g_autoptr(GString) poll_body = g_string_new(NULL);
    struct worker worker = {
        .shop = { .queue_path = queue_path,
                  .command = plan->command,
                  .ttl_ms = plan->ttl_ms,
                  .timeout_ms = plan->timeout_ms,
                  .on_free = on_free },
        .slots = g_ptr_array_new_with_free_func((GDestroyNotify)work_slot_free),
        .poll_path = poll_path,
        .poll_body = poll_body,
    };
    if (open_parts(&worker, plan, &worker.error))
        serve(&worker, plan->queue);
    close_parts(&worker);

    if (worker.error)
        g_propagate_error(error, worker.error);
    return !worker.error;
}
