#include "server/runner.h"

#include "base/container.h"
#include "base/log.h"
#include "delivery/http_verdict.h"
#include "server/server.h"
#include "tasks/requests.h"

static const struct timeval report_pause = { .tv_usec = 250000 };

struct runner {
    struct server *server;
    struct http_client *http; /* NULL once aborted */
    struct link flights;
};

/* A run, from its start until its report is committed. */
struct flight {
    struct run_report report;
    struct link link;
    struct runner *runner;
    struct run *run;
    const struct config *config; /* holds the endpoint */
    struct arena arena;
    struct event *pause; /* before the report is repeated */
};

static void flight_free(struct flight *flight)
{
    list_remove(&flight->link);
    g_clear_pointer(&flight->pause, event_free);
    answer_deinit(&flight->report.request.answer);
    arena_deinit(&flight->arena);
    config_unref(flight->config);
    run_free(flight->run);
    g_free(flight);
}

static void submit_report(struct flight *flight)
{
    answer_deinit(&flight->report.request.answer);
    gateway_submit(flight->runner->server->gateway, &flight->report.request);
}

static void end_pause(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short events,
                      void *flight)
{
    submit_report(flight);
}

/* A report that the store could not take is kept, so that its task need not run again. */
static void on_answer(struct request *request)
{
    struct flight *flight = request->sender;
    if (request->answer.status == STATUS_OK) {
        flight_free(flight);
        return;
    }
    if (!flight->pause)
        flight->pause = evtimer_new(flight->runner->server->loop, end_pause, flight);
    evtimer_add(flight->pause, &report_pause);
}

static void report(struct flight *flight, struct verdict verdict)
{
    const struct run *run = flight->run;
    if (verdict.outcome != OUTCOME_SUCCESS)
        log_warning("an attempt failed", "queue", run->queue, "task", run->task_id, "outcome",
                    outcome_names[verdict.outcome], "error", verdict.error);

    flight->report = (struct run_report){
        .request = { .command = { &run_report_command, shard_of(run->queue) },
                     .on_answer = on_answer,
                     .sender = flight },
        .run = run,
        .verdict = verdict,
    };
    submit_report(flight);
}

static void on_http_done(const struct http_answer *answer, void *context)
{
    struct flight *flight = context;
    report(flight, http_verdict(answer, &flight->arena));
}

static void launch(struct flight *flight, const struct endpoint *endpoint, int64_t timeout_ms)
{
    struct http_post post = {
        .endpoint = endpoint,
        .webhook_id = flight->run->delivery_id.text,
        .body = pack_result(flight->run->body),
        .timeout_ms = timeout_ms,
    };
    http_client_post(flight->runner->http, &post, on_http_done, flight);
}

void runner_start(struct runner *runner, struct run *run)
{
    if (run->is_stop || !runner->http) {
        run_free(run);
        return;
    }
    struct flight *flight = g_new(struct flight, 1);
    *flight = (struct flight){ .runner = runner,
                               .run = run,
                               .config = config_ref(runner->server->config) };
    list_append(&runner->flights, &flight->link);

    /* The process may have been frozen since the commit, and no run may outlast its lease. */
    int64_t time_left_ms = run->deadline_ms - g_get_real_time() / 1000;
    if (time_left_ms > 0)
        launch(flight, g_hash_table_lookup(flight->config->endpoints, run->queue),
               MIN(run->timeout_ms, time_left_ms));
    else
        report(flight, (struct verdict){ OUTCOME_INTERRUPTED, "the lease ended before the start" });
}

struct runner *runner_new(struct server *server)
{
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){ .server = server, .http = http_client_new(server->loop) };
    list_init(&runner->flights);
    return runner;
}

void runner_abort(struct runner *runner)
{
    g_clear_pointer(&runner->http, http_client_free);
}

void runner_free(struct runner *runner)
{
    for (struct link *link; (link = list_pop(&runner->flights));)
        flight_free(CONTAINER_OF(link, struct flight, link));
    g_free(runner);
}

bool runner_is_idle(const struct runner *runner)
{
    return list_is_empty(&runner->flights);
}
