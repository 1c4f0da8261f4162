/* The routes for monitoring: alive, serving, and metrics. */
#include "base/json_write.h"
#include "server/api.h"
#include "server/server.h"

#include <inttypes.h>

static const struct problem problem_not_ready = { STATUS_UNAVAILABLE, "NOT_READY" };

static struct engine_status status_of(const struct server *server)
{
    return engine_thread_status(gateway_thread(server->gateway));
}

static void finish_with_status(struct call *call, const char *status)
{
    GString *out = answer_begin(&call->answer, STATUS_OK);
    json_begin_object(out, NULL);
    json_put_text(out, "status", status);
    json_end_object(out);
    call_finish(call);
}

static void get_health(struct call *call)
{
    finish_with_status(call, "alive");
}

static void get_readiness(struct call *call)
{
    if (call->server->is_stopping)
        call_refuse(call, &problem_not_ready, "The server is stopping.");
    else if (!status_of(call->server).is_ready)
        call_refuse(call, &problem_not_ready, "The store is being loaded, or cannot be used.");
    else
        finish_with_status(call, "ready");
}

static void put_header(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void put_metric(GString *out, const char *name, const char *help, int64_t value)
{
    put_header(out, name, help);
    g_string_append_printf(out, "%s %" PRId64 "\n", name, value);
}

static void put_engine_metrics(GString *out, struct engine_status status)
{
    put_metric(out, "detent_ready", "Whether every shard serves.", status.is_ready);
    put_metric(out, "detent_engine_requests_total", "Requests that joined a batch.",
               status.request_count);
    put_metric(out, "detent_commits_total", "Batches that were written.", status.commit_count);
    put_metric(out, "detent_store_failures_total", "Times that the store failed.",
               status.failure_count);
}

static void put_counters(GString *out, const struct counters *counters)
{
    put_metric(out, "detent_events_total", "Events that were accepted.", counters->events);
    put_metric(out, "detent_events_ungrouped_total",
               "Matches of a rule by an event that lacks a field of its group.",
               counters->ungrouped_events);

    put_header(out, "detent_http_answers_total", "Answers of the API.");
    static const int classes[] = { 2, 4, 5 };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        g_string_append_printf(out, "detent_http_answers_total{status=\"%dxx\"} %" PRId64 "\n",
                               classes[i], counters->answers[classes[i]]);

    put_header(out, "detent_runs_total", "Attempts by handlers and channels that have ended.");
    for (size_t outcome = 0; outcome <= OUTCOME_TIMEOUT; outcome++)
        g_string_append_printf(out, "detent_runs_total{outcome=\"%s\"} %" PRId64 "\n",
                               outcome_names[outcome], counters->runs[outcome]);
}

static void get_metrics(struct call *call)
{
    const struct server *server = call->server;
    GString *out = answer_begin(&call->answer, STATUS_OK);
    put_engine_metrics(out, status_of(server));
    put_metric(out, "detent_disk_low", "Whether new work is refused for lack of disk.",
               server->is_disk_low);
    put_metric(out, "detent_long_polls", "Workers that wait for tasks.", server->load.poll_count);
    put_counters(out, &server->counters);

    call->content_type = "text/plain; version=0.0.4; charset=utf-8";
    call_finish(call);
}

const struct route health_routes[] = {
    { METHOD_GET, "/healthz", SCOPE_NONE, get_health },
    { METHOD_GET, "/readyz", SCOPE_NONE, get_readiness },
    { METHOD_GET, "/metrics", SCOPE_READ, get_metrics },
    { 0 },
};
