#include "server/reconcile_pass.h"

#include "alerts/own_alert.h"
#include "base/json_write.h"
#include "base/log.h"
#include "orders/audit.h"
#include "server/gate.h"

enum {
    PAGE_ROWS = 256,

    /* Each try is a batch, which takes in a megabyte of the messages that it waits for. */
    COMPARISON_TRIES_MAX = 1000,
};

struct repair {
    struct pass *pass;
    struct drift drift;
};

struct pass {
    struct audit_request ask;
    void (*on_step)(struct pass *pass);
    int try_count;

    struct server *server;
    const struct config *config;
    bool is_audit;
    pass_callback *on_end;
    void *context;
    struct arena arena;
    struct findings findings;

    struct job job;
    struct scan scan;
    struct arena page_arena;
    struct page page;
    GError *error;
    struct quota_reading readings[PAGE_ROWS];
    struct repair repairs[PAGE_ROWS];
    int awaited_count; /* of the repairs */
};

static const char *describe(struct arena *arena, const struct drift *drift)
{
    if (drift->is_in_redis)
        return arena_printf(arena,
                            "Redis had %" G_GINT64_FORMAT " left of quota '%s', and the store "
                            "%" G_GINT64_FORMAT ". Redis has been repaired.",
                            drift->found, drift->quota, drift->expected);
    return arena_printf(arena,
                        "Quota '%s' has %" G_GINT64_FORMAT " slots in use, but its orders account "
                        "for %" G_GINT64_FORMAT ".",
                        drift->quota, drift->found, drift->expected);
}

/* All quotas pass for one device, so that by default they share a digest. */
static void raise_alert(struct batch *batch, const struct drift *drift, const char *const *channels)
{
    g_autoptr(GString) event = g_string_new(NULL);
    json_begin_object(event, NULL);
    json_put_time(event, "@timestamp", batch->now_ms);
    json_put_text(event, "device.id", "detent/quotas");
    json_put_text(event, "quota", drift->quota);
    json_put_text(event, "message", describe(&batch->arena, drift));
    json_end_object(event);

    struct rule rule = {
        .name = drift->is_in_redis ? "gate-drifted" : "quota-unbalanced",
        .severity = drift->is_in_redis ? SEVERITY_MEDIUM : SEVERITY_HIGH,
        .notify = channels,
    };
    own_alert_raise(batch, &rule, "quota", drift->quota, event->str);
}

/* On the engine's thread. */
static void apply_report(struct batch *batch, void *command)
{
    struct pass *pass = command;
    for (size_t i = 0; i < pass->findings.listed_count; i++)
        raise_alert(batch, &pass->findings.drifts[i], pass->config->reconcile.notify);
    if (pass->is_audit)
        audit_end_command.apply(batch, command);
    else
        batch_answer(batch, command, STATUS_OK);
}

static void end(struct pass *pass)
{
    pass->on_end(&pass->findings, pass->context);
    g_ptr_array_unref(pass->page.rows);
    g_clear_error(&pass->error);
    arena_deinit(&pass->page_arena);
    arena_deinit(&pass->arena);
    config_unref(pass->config);
    g_free(pass);
}

/* Ends the pass if it gives false. A server that stops may have no threads left to send work to. */
static bool may_go_on(struct pass *pass)
{
    if (!pass->server->is_stopping)
        return true;
    pass->findings.failure = "The server is stopping.";
    end(pass);
    return false;
}

static void on_answer(struct request *request);

static void submit(struct pass *pass, const struct command_type *type,
                   void (*on_step)(struct pass *pass))
{
    if (!may_go_on(pass))
        return;
    pass->ask.request =
        (struct request){ .command.type = type, .on_answer = on_answer, .sender = pass };
    pass->on_step = on_step;
    gateway_submit(pass->server->gateway, &pass->ask.request);
}

static void report(struct pass *pass)
{
    static const struct command_type type = { .apply = apply_report };
    submit(pass, &type, end);
}

/* What has been found so far is still reported. */
static void give_up(struct pass *pass, const char *failure)
{
    pass->findings.failure = failure;
    if (pass->on_step == end)
        end(pass);
    else
        report(pass);
}

static void on_answer(struct request *request)
{
    struct pass *pass = request->sender;
    const struct problem *problem = request->answer.problem;
    answer_deinit(&request->answer);
    if (!problem) {
        pass->try_count = 0;
        pass->on_step(pass);
    } else if (problem != &problem_overloaded) {
        give_up(pass, "The store cannot be used just now.");
    } else if (++pass->try_count < COMPARISON_TRIES_MAX) {
        submit(pass, request->command.type, pass->on_step);
    } else {
        give_up(pass, "Too many messages are on their way between shards.");
    }
}

/* On the reader's thread. */
static void read_page(void *context)
{
    struct pass *pass = context;
    struct store *store = pass->server->reader_store;
    store->driver->scan(store, &pass->scan, &pass->page, &pass->error);
    store->driver->abandon(store);
}

static void on_page(void *context);

static void turn_page(struct pass *pass, const struct table *table, int64_t from)
{
    if (!may_go_on(pass))
        return;
    arena_reset(&pass->page_arena);
    g_ptr_array_set_size(pass->page.rows, 0);
    pass->page = (struct page){ .arena = &pass->page_arena, .rows = pass->page.rows };
    pass->scan =
        (struct scan){ table, SCAN_NEWEST, .from = from, .rows_max = PAGE_ROWS, .bytes_max = MIB };
    pass->job = (struct job){ .work = read_page, .finish = on_page, .context = pass };
    workers_run(pass->server->readers, &pass->job);
}

static void go_to_next_page(struct pass *pass)
{
    if (pass->page.is_cut)
        turn_page(pass, pass->scan.table, pass->page.next_from);
    else if (pass->scan.table == &order_table)
        turn_page(pass, &quota_table, INT64_MAX);
    else
        report(pass);
}

/* When the list is full, a fault that is still there takes the place of one that is repaired. */
static struct drift *find_place(struct findings *findings, const struct drift *drift)
{
    if (findings->listed_count < DRIFTS_LISTED_MAX)
        return &findings->drifts[findings->listed_count++];
    for (size_t i = 0; i < DRIFTS_LISTED_MAX && !drift->is_in_redis; i++)
        if (findings->drifts[i].is_in_redis)
            return &findings->drifts[i];
    return NULL;
}

static void note_drift(struct pass *pass, struct drift drift)
{
    log_warning("a quota has drifted", "detail", describe(&pass->page_arena, &drift));
    pass->findings.repaired_count += drift.is_in_redis;
    pass->findings.unbalanced_count += !drift.is_in_redis;

    struct drift *place = find_place(&pass->findings, &drift);
    if (place) {
        *place = drift;
        place->quota = arena_text(&pass->arena, drift.quota);
    }
}

static void on_repaired(struct redis_reply reply, void *context)
{
    struct repair *repair = context;
    struct pass *pass = repair->pass;
    pass->findings.has_missed_redis |= reply.has_failed;
    repair->drift.found = reply.integer;
    if (reply.is_integer)
        note_drift(pass, repair->drift);
    if (--pass->awaited_count == 0)
        go_to_next_page(pass);
}

static void check_quota(struct pass *pass, guint index)
{
    const char *name = ((const struct quota *)pass->page.rows->pdata[index])->name;
    const struct quota_reading *reading = &pass->readings[index];
    pass->findings.quota_count++;
    if (reading->used != reading->accounted)
        note_drift(pass, (struct drift){ name, false, reading->used, reading->accounted });

    struct gate *gate = pass->server->gate;
    struct repair *repair = &pass->repairs[index];
    *repair = (struct repair){ pass, { name, true, .expected = reading->level.remaining } };
    if (gate && gate_repair(gate, name, reading->level, on_repaired, repair))
        pass->awaited_count++;
}

static void check_quotas(struct pass *pass)
{
    pass->findings.has_missed_redis |= pass->server->gate && !gate_is_up(pass->server->gate);
    for (guint i = 0; i < pass->page.rows->len; i++)
        if (pass->readings[i].exists)
            check_quota(pass, i);
    if (pass->awaited_count == 0)
        go_to_next_page(pass);
}

static void on_page(void *context)
{
    struct pass *pass = context;
    if (pass->error) {
        log_error("the store failed", "error", pass->error->message);
        give_up(pass, "The store cannot be read.");
    } else if (pass->scan.table == &order_table) {
        pass->findings.order_count += pass->page.rows->len;
        submit(pass, &audit_count_command, go_to_next_page);
    } else {
        submit(pass, pass->is_audit ? &audit_compare_command : &audit_read_command, check_quotas);
    }
}

static void count_orders(struct pass *pass)
{
    turn_page(pass, &order_table, pass->ask.newest_end);
}

void reconcile_pass_start(struct server *server, bool is_audit, pass_callback *on_end,
                          void *context)
{
    struct pass *pass = g_new0(struct pass, 1);
    pass->server = server;
    pass->config = config_ref(server->config);
    pass->is_audit = is_audit;
    pass->on_end = on_end;
    pass->context = context;
    pass->ask.rows = pass->page.rows = g_ptr_array_new();
    pass->ask.readings = pass->readings;
    if (is_audit)
        submit(pass, &audit_begin_command, count_orders);
    else
        turn_page(pass, &quota_table, INT64_MAX);
}
