/* Listing alerts. It reads what is committed, on a connection of its own, and not in the engine. */
#include "alerts/alert.h"
#include "base/json_write.h"
#include "base/log.h"
#include "model/uid.h"
#include "server/api.h"
#include "server/server.h"

enum {
    PAGE_ALERTS_USUAL = 100,
    PAGE_ALERTS_MAX = 1000,
    PAGE_BYTES_MAX = 4 * MIB,
};

enum {
    PARAMETER_LIMIT,
    PARAMETER_BEFORE,
};

struct listing {
    struct job job;
    struct call *call;
    struct scan scan;
};

static bool read_scan(struct call *call, struct scan *scan)
{
    const char *limit_text = call->parameters[PARAMETER_LIMIT];
    guint64 limit = PAGE_ALERTS_USUAL;
    if (limit_text && !g_ascii_string_to_unsigned(limit_text, 10, 1, PAGE_ALERTS_MAX, &limit, NULL))
        return answer_problem(&call->answer, &problem_invalid_field,
                              "Parameter 'limit' must be an integer from 1 to %d.",
                              PAGE_ALERTS_MAX);

    const char *before = call->parameters[PARAMETER_BEFORE];
    *scan = (struct scan){
        .table = &alert_table,
        .kind = SCAN_NEWEST,
        .from = before ? uid_row_number(before) : INT64_MAX,
        .rows_max = limit,
        .bytes_max = PAGE_BYTES_MAX,
    };
    return scan->from > 0 || answer_problem(&call->answer, &problem_invalid_field,
                                            "Parameter 'before' must be the id of an alert.");
}

static void write_page(GString *out, const struct page *page)
{
    const struct alert *alert = NULL;
    json_begin_object(out, NULL);
    json_begin_array(out, "alerts");
    for (guint i = 0; i < page->rows->len; i++) {
        alert = page->rows->pdata[i];
        alert_write_json(alert, out);
    }
    json_end_array(out);
    if (alert && page->is_cut)
        json_put_text(out, "next", uid_format(&alert->row, alert->nonce).text);
    json_end_object(out);
}

static void read_page(void *context)
{
    const struct listing *listing = context;
    struct call *call = listing->call;
    struct store *store = call->server->reader_store;

    g_autoptr(GPtrArray) alerts = g_ptr_array_new();
    struct page page = { .arena = &call->arena, .rows = alerts };
    g_autoptr(GError) error = NULL;
    if (store->driver->scan(store, &listing->scan, &page, &error)) {
        write_page(answer_begin(&call->answer, STATUS_OK), &page);
    } else {
        log_error("the store failed", "error", error->message);
        answer_problem(&call->answer, &problem_store_unavailable, "The store cannot be read.");
    }
    store->driver->abandon(store);
}

static void finish(void *context)
{
    call_finish(((struct listing *)context)->call);
}

void api_alerts_list(struct call *call)
{
    struct listing *listing = ARENA_NEW(&call->arena, struct listing, 1);
    listing->call = call;
    listing->job = (struct job){ .work = read_page, .finish = finish, .context = listing };
    if (read_scan(call, &listing->scan))
        workers_run(call->server->readers, &listing->job);
    else
        call_finish(call);
}
